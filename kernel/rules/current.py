"""The version that decides today's orders. The rest of Kavach imports it from here."""

from kernel.rules.v2.approval_terms import ApprovalTerms
from kernel.rules.v2.approvers import may_answer
from kernel.rules.v2.authority import Authority, stops
from kernel.rules.v2.cards import Charge, ChargeFacts, charge_faults
from kernel.rules.v2.decide import decide
from kernel.rules.v2.facts import Facts, Snapshot, added_tax_rates
from kernel.rules.v2.goods import attribute_key, folded, mismatches
from kernel.rules.v2.limits import over_limits
from kernel.rules.v2.merchants import merchant_allowed, merchant_holds
from kernel.rules.v2.offers import excesses, shortfalls
from kernel.rules.v2.preconditions import ACCOUNT_KINDS, address_holds, payee_holds
from kernel.rules.v2.verdicts import Finding, Verdict

__all__ = [
    "ACCOUNT_KINDS",
    "VERSION",
    "ApprovalTerms",
    "Authority",
    "Charge",
    "ChargeFacts",
    "Facts",
    "Finding",
    "Snapshot",
    "Verdict",
    "added_tax_rates",
    "address_holds",
    "attribute_key",
    "charge_faults",
    "decide",
    "excesses",
    "folded",
    "may_answer",
    "merchant_allowed",
    "merchant_holds",
    "mismatches",
    "over_limits",
    "payee_holds",
    "shortfalls",
    "stops",
]

VERSION = 2
