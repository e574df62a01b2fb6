"""Was the supplier paid only what an allowed order owed, once, and to the account that stood?"""

from collections.abc import Iterator
from itertools import pairwise

from kernel.clock import SECOND
from kernel.formats.trust import Trust
from kernel.replay.dossier import AttemptRow, OrderRecord, PayoutRow
from kernel.replay.history import Happened, History
from kernel.rules.v2.facts import Facts

PAYOUT_ENTRIES = ("payout", "payout_return", "recovery", "fee")
_DAY = 86_400 * SECOND
_UNSENT = ("scheduled", "due", "failed", "returned")
# The states from which each event may follow.
_FOLLOWS = {
    "payout.scheduled": ("scheduled",),
    "payout.due": ("scheduled", "failed", "returned"),
    "payout.lowered": _UNSENT,
    "payout.cancelled": _UNSENT,
    "payout.redirected": _UNSENT,
    "payout.sent": ("due",),
    "payout.paid": ("sent",),
    "payout.failed": ("sent",),
    "payout.returned": ("paid",),
    "payout.recovered": ("paid",),
    "payout.fee": ("sent", "paid", *_UNSENT, "cancelled"),
}


def payout_matches_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    events = history.of(*_FOLLOWS)
    if record.payout != (_payout(events[-1]) if events else None):
        yield "The payout is not what the order's events record."
    attempts = {each.key: each for event in events if (each := _attempt(event))}
    if {each.key: each for each in record.payout_attempts} != attempts:
        yield "The payout's attempts are not those that the events record."


def payout_is_as_allowed(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    events, settled = history.of(*_FOLLOWS), history.of("order.settled")
    owed = _owed(record, history, settled[0]) if settled else None
    if owed != (_payout(events[0]) if events else None):
        yield "The payout is not the one that the order's terms called for when it was allowed."
    refunds = {event.data["refund"]: event.data["amount"] for event in history.of("order.refunded")}
    for last, event in pairwise(events):
        if not _follows(_payout(last), event, refunds, history):
            yield f"Event {event.seq} changes the payout in a way that nothing before it allows."
    for event in history.events:
        booked = [each for each in event.data.get("entries", ()) if each["kind"] in PAYOUT_ENTRIES]
        moved = [
            (each["debit"], each["credit"], each["amount"]) for each in booked if _of_payee(each)
        ]
        if moved != _called_for(record, event, refunds):
            yield f"The ledger entries of event {event.seq} are not what the payout calls for."
    lowering = {event.data.get("refund") for event in events}
    for event in history.of("order.refunded"):
        before = [each for each in events if each.seq < event.seq]
        if before and _payout(before[-1]).state in _UNSENT and event.data["refund"] not in lowering:
            yield f"The refund in event {event.seq} did not lower the payout."


def _owed(record: OrderRecord, history: History, settled: Happened) -> PayoutRow | None:
    facts = history.decisions[-1].facts
    if not isinstance(facts, Facts):  # the first release had no payouts
        return None
    seller = facts.seller
    if not (facts.wallet.payouts or seller.paid_on_receipt):
        return None
    due_at = None if seller.paid_on_receipt else settled.at + seller.net_days * _DAY
    return PayoutRow(
        id=record.payout.id if record.payout else "",
        method=facts.wallet.payouts or "external",
        state="due" if due_at == settled.at else "scheduled",
        amount=facts.cart.total,
        account=seller.account,
        account_seen=seller.account,
        net_days=seller.net_days,
        due_at=due_at,
        reference="",
    )


def _follows(before: PayoutRow, event: Happened, refunds: dict[str, int], history: History) -> bool:
    after, attempt, name = _payout(event), _attempt(event), event.action.removeprefix("payout.")
    changes: dict[str, object] = {"reference": after.reference}
    if name in ("lowered", "cancelled"):
        changes["amount"] = before.amount - refunds[event.data["refund"]]
    if name not in ("lowered", "redirected", "recovered", "fee"):
        changes["state"] = name
    if name == "redirected" and ":" not in event.actor:  # only a person's name has no colon
        chosen = after.account if after.account == after.account_seen else before.account
        changes |= {"account": chosen, "account_seen": after.account_seen}
    if before.due_at is None and name in ("scheduled", "due") and _goods_settled(history, event):
        changes["due_at"] = event.at + before.net_days * _DAY
    # A debit that had already left is booked whatever the payout was waiting for.
    may_follow = _UNSENT if "found" in event.data else _FOLLOWS[event.action]
    return (
        before.state in may_follow
        and after == before.model_copy(update=changes)
        and (name != "due" or (after.due_at is not None and after.due_at <= event.at))
        and (attempt is None or (attempt.amount, attempt.account) == (after.amount, after.account))
    )


def _goods_settled(history: History, by: Happened) -> bool:
    endings = history.of("fulfilment.received", "fulfilment.closed", "fulfilment.declined")
    return any(event.seq < by.seq for event in endings)


def _called_for(
    record: OrderRecord, event: Happened, refunds: dict[str, int]
) -> list[tuple[str, str, int]]:
    if event.action not in ("payout.paid", "payout.returned", "payout.recovered"):
        return []
    payout = _payout(event)
    payee, outside = f"payee:{record.order.payee}", f"outside:{payout.method}"
    if event.action == "payout.paid":
        return [(payee, outside, payout.amount)]
    amount = refunds[event.data["refund"]] if "refund" in event.data else payout.amount
    return [(outside, payee, amount)]


def _of_payee(entry: dict[str, str]) -> bool:
    """A rail's fee is between outside accounts, and may touch neither a wallet nor a payee."""
    outside = entry["debit"].startswith("outside:") and entry["credit"].startswith("outside:")
    return entry["kind"] != "fee" or not outside


def _payout(event: Happened) -> PayoutRow:
    return PayoutRow(**event.data["payout"])


def _attempt(event: Happened) -> AttemptRow | None:
    return AttemptRow(**event.data["attempt"]) if "attempt" in event.data else None
