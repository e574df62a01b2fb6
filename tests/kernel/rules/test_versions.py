import hashlib
import re
from pathlib import Path

import pytest

from kernel import rules
from kernel.rules import current, wording
from kernel.rules.policy import Policy
from kernel.rules.verdicts import Violation
from kernel.rules.versions import VERSIONS, figures
from kernel.services.audit import order_replay
from tests.kernel.rules.test_refusals import CASES
from tests.support import cast
from tests.support.facts import facts

# A released version is never edited. To change a rule, see docs/architecture.md.
FROZEN = {1: "e8d03fab39592baa"}


@pytest.mark.parametrize("version", FROZEN)
def test_a_released_version_is_as_it_was_released(version):
    files = sorted((Path(rules.__file__).parent / f"v{version}").glob("*.py"))
    text = "".join(path.read_text("utf-8") for path in files)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == FROZEN[version]
    assert set(re.findall(r"from (kernel\.\w+\.?\w*)", text)) == {f"kernel.rules.v{version}"}


def test_only_the_current_version_may_be_unfrozen():
    assert VERSIONS.keys() - FROZEN.keys() <= {current.VERSION} == {max(VERSIONS)}


@pytest.mark.parametrize(("rule", "code", "caught", "twin"), CASES)
def test_version_1_refuses_each_case_on_the_same_figures_and_each_has_a_sentence(
    rule, code, caught, twin
):
    first, policy = VERSIONS[1], Policy.default("USD")
    for today in (facts(**caught), facts(**twin)):
        then = today.model_dump()
        then["seller"]["paid_before"] = True
        then["quote"]["claimed"] = today.quote.used
        then = first.facts.model_validate(then, extra="ignore")
        was = figures(first.decide(then, first.narrowed(policy)).model_dump())
        verdict = current.decide(today, policy)
        assert was["violations"] == figures(verdict.model_dump())["violations"]
        for finding in verdict.violations:
            assert not Violation(**dict(finding)).message.startswith("The rules reported")


@pytest.mark.django_db
def test_a_refusal_is_worded_when_it_is_shown(monkeypatch):
    refused = cast.buyer(per_order=1).buy(cast.product())
    assert "allowed per order" in refused.decision.violations[0].message
    monkeypatch.setitem(wording.SENTENCES, "over_order_cap", lambda figures: "Too much.")
    assert refused.decision.violations[0].message == "Too much."
    assert order_replay(refused.id).ok


def test_a_finding_that_this_kavach_cannot_word_is_still_named():
    assert "from_the_future" in Violation(rule="GR-5", code="from_the_future").message
    assert "over_order_cap" in Violation(rule="GR-6", code="over_order_cap").message
