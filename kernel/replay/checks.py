"""Every check, under the verdict that it counts towards."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from kernel.formats.trust import Trust
from kernel.replay import cards, decision, fulfilment, ledger, log, payouts, shops, signatures
from kernel.replay.dossier import Dossier, OrderRecord
from kernel.replay.history import History
from kernel.replay.verdicts import Aspect, Finding, UnverifiableError

R = TypeVar("R", bound=OrderRecord)

Check = Callable[[R, History, Trust], Iterator[str]]

_RECORD_CHECKS: dict[Aspect, list[Check[OrderRecord]]] = {
    "log": [
        log.order_matches_events,
        log.address_matches_events,
        log.answers_match_events,
        fulfilment.fulfilment_matches_events,
        fulfilment.fulfilment_is_in_order,
    ],
    "signatures": [
        signatures.tokens_verify,
        signatures.tokens_match_facts,
        signatures.receipt_verifies,
    ],
    "decision": [
        decision.decisions_reproduce,
        decision.states_follow_decisions,
        decision.approvals_are_real,
        cards.charges_reproduce,
    ],
    "ledger": [
        ledger.entries_match_events,
        ledger.money_moved_as_allowed,
        ledger.hold_matches_events,
        shops.charge_matches_events,
        shops.unallowed_is_kept_apart,
        ledger.refunds_match_events,
        fulfilment.shortfall_reproduces,
        ledger.rail_matches_events,
        cards.card_matches_events,
        cards.card_money_is_booked,
        payouts.payout_matches_events,
        payouts.payout_is_as_allowed,
    ],
}
_CONTEXT_CHECKS: dict[Aspect, list[Check[Dossier]]] = {
    "log": [
        log.chains_hold,
        log.chains_are_sealed,
        log.transcript_matches_events,
        shops.quote_matches_events,
    ],
    "signatures": [signatures.transcript_verifies],
}


def dossier_findings(dossier: Dossier, trust: Trust) -> Iterator[Finding]:
    history = History(dossier.events)
    yield from _run(_CONTEXT_CHECKS, dossier, history, trust)
    yield from _run(_RECORD_CHECKS, dossier, history, trust)


def record_findings(record: OrderRecord, trust: Trust) -> Iterator[Finding]:
    """For a caller that checks all the chains and the whole tree itself."""
    return _run(_RECORD_CHECKS, record, History(record.events), trust)


def _run(
    checks: Mapping[Aspect, Sequence[Check[R]]], record: R, history: History, trust: Trust
) -> Iterator[Finding]:
    for aspect, group in checks.items():
        for check in group:
            try:
                for problem in check(record, history, trust):
                    yield Finding(aspect, "fail", problem)
            except UnverifiableError as error:
                yield Finding(aspect, "unverifiable", str(error))
            except (LookupError, TypeError, ValueError):
                yield Finding(aspect, "fail", f"The records behind the {aspect} are malformed.")
