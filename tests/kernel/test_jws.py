import json

import pytest

from kernel.formats import jws
from kernel.formats.claims import CartClaims, PaymentClaims
from tests.support.facts import AGENT, AUDIENCE

CLAIMS = PaymentClaims(aud=AUDIENCE, sub="bot", cart_hash="h", total=5, currency="USD")
HEADER = {"alg": "EdDSA", "typ": PaymentClaims.typ, "kid": "bot"}


def verify(token, kind=PaymentClaims):
    return jws.verify(token, kind, keys={"bot": AGENT.public_key}, audience=AUDIENCE)


def signed(header=HEADER, **changes):
    parts = (header, CLAIMS.model_dump() | changes)
    text = ".".join(jws.b64encode(json.dumps(part, indent=1).encode()) for part in parts)
    return f"{text}.{jws.b64encode(AGENT.key.sign(text.encode()).signature)}"


def test_a_token_from_another_library_verifies_with_its_own_spacing_and_extra_claims():
    assert verify(signed(iat=1, jti="x")) == verify(AGENT.sign(CLAIMS)) == CLAIMS


@pytest.mark.parametrize(
    "token",
    [
        "",
        "a.b",
        "é.é.é",
        signed({**HEADER, "alg": "none"}),
        signed({**HEADER, "kid": "other"}),
        signed({**HEADER, "crit": ["b64"]}),
        signed(aud="kavach/elsewhere"),
        signed(total=5.0),
        signed(total=True),
        signed() + "=",
        signed()[:-4],
        signed(total=6).rpartition(".")[0] + "." + signed().rpartition(".")[2],
    ],
)
def test_anything_else_is_refused(token):
    with pytest.raises(jws.TokenError):
        verify(token)


def test_one_kind_of_token_cannot_stand_in_for_another():
    with pytest.raises(jws.TokenError, match="type"):
        verify(AGENT.sign(CLAIMS), CartClaims)
