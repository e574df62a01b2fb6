"""Deciding by version 1 of the rules, whose known holes show whether the search can find any.

The kernel has no setting for this. It is a patch of the scratch process's own memory.
"""

from contextlib import AbstractContextManager
from unittest.mock import patch

from kernel.orders import judge
from kernel.rules.current import Facts, Verdict
from kernel.rules.policy import Policy
from kernel.rules.versions import VERSIONS


def first_rules() -> AbstractContextManager[object]:
    return patch.object(judge, "decide", _decide)


def _decide(facts: Facts, policy: Policy) -> Verdict:
    first, known = VERSIONS[1], facts.model_dump()
    known["seller"]["paid_before"] = facts.seller.last_payee is not None
    known["quote"]["claimed"] = facts.quote.used
    verdict = first.decide(
        first.facts.model_validate(known, extra="ignore"), first.narrowed(policy)
    )
    return Verdict.model_validate(verdict.model_dump())
