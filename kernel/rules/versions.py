"""Every version of the rules that has decided an order. None is ever changed or removed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from kernel.rules.v1 import decide as v1_decide
from kernel.rules.v1 import records as v1_records
from kernel.rules.v1 import tokens as v1_tokens
from kernel.rules.v2 import approval_terms, decide, facts, policy, tokens

AnyFacts = v1_records.Facts | facts.Facts
AnyPolicy = v1_records.Policy | policy.Policy


@dataclass(frozen=True)
class Version:
    """The records that one version reads, and its functions of them."""

    facts: type[AnyFacts]
    policy: type[AnyPolicy]
    approval_terms: Any
    decide: Callable[[Any, Any], BaseModel]
    rules_in_force: Callable[[Any], frozenset[str]]
    token_faults: Callable[[Any], Iterator[tuple[str, str]]]

    def narrowed(self, later: BaseModel) -> AnyPolicy:
        """A later version's policy, without the keys that this one never knew."""
        return self.policy.model_validate(later.model_dump(), extra="ignore")


VERSIONS = {
    1: Version(
        facts=v1_records.Facts,
        policy=v1_records.Policy,
        approval_terms=v1_records.ApprovalTerms,
        decide=v1_decide.decide,
        rules_in_force=v1_decide.rules_in_force,
        token_faults=v1_tokens.token_faults,
    ),
    2: Version(
        facts=facts.Facts,
        policy=policy.Policy,
        approval_terms=approval_terms.ApprovalTerms,
        decide=decide.decide,
        rules_in_force=decide.rules_in_force,
        token_faults=tokens.token_faults,
    ),
}


def figures(verdict: Mapping[str, Any]) -> dict[str, Any]:
    """What replay compares of a verdict's JSON: all but what only serves its sentences."""

    def bare(findings: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
        return [(f["rule"], f["code"], f["observed"], f["allowed"]) for f in findings]

    return {
        **verdict,
        "violations": bare(verdict["violations"]),
        "reasons": bare(verdict["reasons"]),
    }
