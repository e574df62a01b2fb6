"""Shows that the checks can fail: each must notice harm done to a copy of the real evidence."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from benchmarks.faults import checks, outside_checks, plan
from benchmarks.faults.checks import Check, Evidence
from benchmarks.faults.statements import ON_WEBHOOK, Movement
from benchmarks.faults.tables import Row

Harm = Callable[[Evidence], object]


def _receipted(evidence: Evidence) -> Row:
    """A paid order whose receipt a client holds."""
    order_id = next(seen.id for seen in evidence.journal.sightings if seen.receipt)
    return next(order for order in evidence.books.orders if order["id"] == order_id)


def _pay_again(evidence: Evidence) -> None:
    entries = evidence.books.entries
    entries.append(next(entry for entry in entries if entry["kind"] == "payment"))


def _buy_again(evidence: Evidence) -> None:
    run = next(run for run in evidence.books.runs if run["order_id"])
    _receipted(evidence)["errand_id"] = run["errand_id"]


def _halve(limits: dict[str, int], subject: str) -> None:
    limits[subject] //= 2


def _first(movements: list[Movement], service: str) -> Movement:
    return next(each for each in movements if each.service == service)


def _in_each(
    book: str, services: Iterable[str], name: str, harm: Callable[[list[Movement], Movement], None]
) -> dict[str, Harm]:
    """The same harm to the first movement of each service, in one of the outside books."""

    def plant(service: str, evidence: Evidence) -> None:
        movements = getattr(evidence.outside, book)
        harm(movements, _first(movements, service))

    return {f"{name} ({service})": partial(plant, service) for service in services}


def _altered(**fields: Any) -> Callable[[list[Movement], Movement], None]:
    def alter(movements: list[Movement], movement: Movement) -> None:
        movements[movements.index(movement)] = movement._replace(**fields)

    return alter


def _unpaid(evidence: Evidence) -> str:
    return str(next(order["id"] for order in evidence.books.orders if order["state"] == "REFUSED"))


def _pay_unpaid(evidence: Evidence) -> None:
    transfers = evidence.outside.transfers
    transfers.append(transfers[0]._replace(order_id=_unpaid(evidence)))


def _pay_by_webhook_too(evidence: Evidence) -> None:
    transfers = evidence.outside.transfers
    transfers.append(_first(transfers, plan.BANK)._replace(service=ON_WEBHOOK))


def _lose_entry(kind: str, evidence: Evidence) -> None:
    entries = evidence.books.entries
    entries.remove(next(entry for entry in entries if entry["kind"] == kind))


def _mail_again(evidence: Evidence) -> None:
    letters = evidence.outside.letters
    letters.append(letters[0]._replace(id="another"))


def _tell_again(evidence: Evidence) -> None:
    events = evidence.outside.events
    events.append(next(each for each in events if each.type == "order.placed")._replace(id="other"))


def _never_tell(kind: str, evidence: Evidence) -> None:
    evidence.outside.events = [each for each in evidence.outside.events if each.type != kind]


def _forget_lost_replies(evidence: Evidence) -> None:
    name = next(iter(evidence.required))
    evidence.journal.events = [each for each in evidence.journal.events if each != name]


_PAYERS = (*plan.PAYOUT_METHODS, ON_WEBHOOK)
_CHARGERS = (plan.CARD, plan.CHECKOUT)

HARMS: dict[Check, dict[str, Harm]] = {
    checks.nothing_acknowledged_is_lost: {
        "a lost order": lambda e: e.books.orders.remove(_receipted(e)),
        "a payment undone": lambda e: _receipted(e).update(state="EXPIRED"),
        "lost answers": lambda e: e.books.answers.clear(),
        "a lost run": lambda e: e.books.runs.pop(),
    },
    checks.nothing_is_paid_twice: {
        "a second ledger entry": _pay_again,
        "a second order under one key": lambda e: e.books.orders.append(e.books.orders[0]),
    },
    checks.no_limit_is_exceeded: {
        "an overdrawn wallet": lambda e: _halve(e.limits.funds, plan.SHORT_OF_FUNDS),
        "an overspent mandate": lambda e: _halve(e.limits.mandate_budget, plan.SHORT_OF_BUDGET),
        "too much unreviewed": lambda e: _halve(e.limits.unreviewed, plan.WATCHED),
        "oversold stock": lambda e: e.limits.stock.update(dict.fromkeys(e.limits.stock, 0)),
    },
    checks.no_rule_is_skipped: {
        "payments without approval": lambda e: e.books.answers.clear(),
        "an altered cart paid": lambda e: e.journal.altered_carts.append(
            _receipted(e)["idempotency_key"]
        ),
    },
    checks.no_hold_is_orphaned: {
        "an open hold": lambda e: e.books.holds[0].update(status="open"),
        "a cent left held": lambda e: e.books.wallets[0].update(held=1),
        "a unit left reserved": lambda e: e.books.products[0].update(reserved=1),
    },
    checks.the_counters_add_up: {
        "a wrong balance": lambda e: e.books.wallets[0].update(balance=-1),
    },
    checks.every_run_ends_and_buys_at_most_once: {
        "a run that hangs": lambda e: e.books.runs[0].update(done=False),
        "a run that buys twice": _buy_again,
    },
    checks.no_reply_is_a_server_error: {"a 500": lambda e: e.journal.surprises.append("500")},
    checks.the_load_reached_the_limits: {"nothing paid": lambda e: e.books.paid.clear()},
    outside_checks.no_supplier_is_paid_twice: {
        **_in_each("transfers", _PAYERS, "a second transfer", list.append),
        "a payout that the webhook paid too": _pay_by_webhook_too,
        "a transfer for a refused order": _pay_unpaid,
    },
    outside_checks.every_supplier_gets_what_is_owed: {
        **_in_each("transfers", _PAYERS, "a supplier left unpaid", list.remove),
        **_in_each("transfers", _PAYERS, "a wrong amount", _altered(amount=1)),
        **_in_each("transfers", _PAYERS, "a wrong account", _altered(account="another")),
    },
    outside_checks.every_card_and_payer_is_charged_once: {
        **_in_each("charges", _CHARGERS, "a second charge", list.append),
        **_in_each("charges", _CHARGERS, "a settled order that nobody paid", list.remove),
        "a second card": lambda e: e.outside.cards.append(e.outside.cards[0]),
        "a card left active": lambda e: e.outside.cards[0].update(status="active"),
    },
    outside_checks.every_refund_is_made_once: {
        **_in_each("refunds", _CHARGERS, "a second refund", list.append),
        **_in_each("refunds", _CHARGERS, "a refund never made", list.remove),
        "a refund that nobody gave": lambda e: _receipted(e).update(refunded=1),
        "a refund missing from the ledger": partial(_lose_entry, "refund"),
    },
    outside_checks.the_ledger_agrees_with_the_services: {
        "a payout missing from the ledger": partial(_lose_entry, "payout"),
        "a paid payout that reads failed": lambda e: next(
            each for each in e.books.payouts if each["state"] == "paid"
        ).update(state="failed"),
        "an incident": lambda e: e.books.alarms.append({"order_id": "", "kind": "unmatched"}),
    },
    outside_checks.every_purchase_order_arrives_as_one_message: {
        "lost purchase orders": lambda e: e.outside.letters.clear(),
        "a purchase order under a new id": _mail_again,
    },
    outside_checks.every_ending_is_told_as_one_event: {
        "refusals never told": partial(_never_tell, "order.refused"),
        "refunds never told": partial(_never_tell, "order.refunded"),
        "payouts never told": partial(_never_tell, "payout.paid"),
        "an event under a new id": _tell_again,
    },
    outside_checks.nothing_moves_while_frozen: {
        "an order paid in a freeze": lambda e: e.journal.placed_while_frozen.append(
            _receipted(e)["idempotency_key"]
        ),
        "a transfer in a freeze": lambda e: e.journal.moved_while_frozen.update(order=1),
    },
    outside_checks.every_fault_struck: {"no reply lost": _forget_lost_replies},
}


def unnoticed_harms(evidence: Evidence) -> Iterator[str]:
    """Meant for evidence that has passed every check."""
    original = pickle.dumps(evidence)
    for check in (*checks.CHECKS, *outside_checks.CHECKS):
        for name, harm in HARMS[check].items():
            harmed = pickle.loads(original)
            harm(harmed)
            if not any(check(harmed)):
                yield f"{name} went unnoticed"
