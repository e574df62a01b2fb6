"""An agent signs with an ordinary JWT library, whose standard claims mean what they say."""

import json

import pytest

from kernel.formats.jws import b64decode, b64encode
from kernel.rules.current import decide
from kernel.rules.policy import Policy
from kernel.rules.versions import VERSIONS
from tests.support.facts import AGENT, AUDIENCE, NOW, at, facts


def signed(token="payment", *, alg="EdDSA", now=0, **claims):
    """An order whose token carries these claims too."""
    order = facts(
        agent={"public_key": AGENT.public_key},
        signers={"cart": AGENT, "payment": AGENT},
        now=at(now),
    )
    header, payload = (
        json.loads(b64decode(p)) for p in getattr(order, f"{token}_token").split(".")[:2]
    )
    parts = (header | {"alg": alg}, payload | claims)
    text = ".".join(b64encode(json.dumps(part).encode()) for part in parts)
    signature = b64encode(AGENT.key.sign(text.encode()).signature)
    return order.model_copy(update={f"{token}_token": f"{text}.{signature}"})


def faults(order):
    return {
        each.code: each.details["fault"] for each in decide(order, Policy.default("USD")).violations
    }


@pytest.mark.parametrize("token", ["cart", "payment"])
@pytest.mark.parametrize(
    ("claims", "fault"),
    [
        ({"exp": NOW}, "has expired"),
        ({"exp": float("nan")}, "has expired"),
        ({"nbf": NOW + 11}, "is not valid yet"),
        ({"exp": "tomorrow"}, "lacks the claims"),
        ({"aud": ["someone", "else"]}, "another installation"),
        ({"aud": []}, "another installation"),
        ({"alg": "ES256"}, "is not a compact JWS"),
    ],
)
def test_a_token_is_refused_for_what_it_says(token, claims, fault):
    assert fault in faults(signed(token, **claims))[f"{token}_token_invalid"]


@pytest.mark.parametrize(
    "claims",
    [{"exp": NOW + 0.5, "nbf": NOW + 10}, {"aud": ["other", AUDIENCE]}, {"alg": "Ed25519"}],
)
def test_standard_spellings_are_accepted(claims):
    assert faults(signed(**claims)) == {}


def test_a_tokens_lifetime_is_held_against_the_time_of_the_order():
    assert faults(signed(exp=NOW + 60, now=3_600)) == {}


@pytest.mark.parametrize(("claims", "refused"), [({"exp": 1}, False), ({"alg": "Ed25519"}, True)])
def test_version_1_still_reads_tokens_as_it_did(claims, refused):
    recorded = signed(**claims).model_dump()
    recorded["seller"]["paid_before"] = True
    recorded["quote"]["claimed"] = recorded["quote"]["used"]
    then = VERSIONS[1].facts.model_validate(recorded, extra="ignore")
    assert any(VERSIONS[1].token_faults(then)) == refused
