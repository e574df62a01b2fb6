"""Does the ledger agree? Money moved as the events say, for what was allowed and no more."""

from collections.abc import Iterator

from kernel.formats.trust import Trust
from kernel.replay.dossier import EntryRow, HoldRow, OrderRecord, RailPaymentRow
from kernel.replay.history import History
from kernel.replay.payouts import PAYOUT_ENTRIES
from kernel.replay.shops import UNALLOWED_ENTRIES

_WALLET_RAIL = "wallet"
_HOLD_STATUS = {"AWAITING_APPROVAL": "open", "AUTHORIZED": "open", "SETTLED": "captured"}


def entries_match_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    stated: dict[str, EntryRow] = {}
    for event in history.events:
        for entry in event.data.get("entries", ()):
            if entry["id"] in stated:
                yield f"Ledger entry {entry['id']} is stated twice in the events."
            stated[entry["id"]] = EntryRow(**entry, wallet=record.order.wallet, at=event.at)
    for entry in record.entries:
        expected = stated.pop(entry.id, None)
        if expected is None:
            yield f"Ledger entry {entry.id} is in no event."
        elif entry != expected:
            yield f"Ledger entry {entry.id} is not what its event states."
    for entry_id in stated:
        yield f"Ledger entry {entry_id} is stated in an event but missing from the ledger."


def money_moved_as_allowed(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    order = record.order
    paid = order.charged - order.refunded if order.state == "SETTLED" else 0
    seller = f"payee:{order.payee}" if order.kind == "signed" else f"merchant:{order.payee}"
    due = {f"wallet:{order.wallet}": -paid, seller: paid}
    moved = dict.fromkeys(due, 0)
    for entry in record.entries:
        if entry.kind in (*PAYOUT_ENTRIES, *UNALLOWED_ENTRIES):  # these have checks of their own
            continue
        for account, amount in ((entry.debit, -entry.amount), (entry.credit, entry.amount)):
            # A rail's own accounts tell its story of the money, in whatever currency it took.
            if order.rail == _WALLET_RAIL or account.startswith(("wallet:", "payee:", "merchant:")):
                moved[account] = moved.get(account, 0) + amount
                if entry.currency != order.currency:
                    yield f"Ledger entry {entry.id} is not in the order's currency."
    for account, amount in moved.items():
        if amount != due.get(account, 0):
            yield (
                f"The ledger entries change {account} by {amount} minor units, where the order "
                f"calls for {due.get(account, 0)}."
            )
    if any(moved.values()) and history.decisions[-1].event.data["decision"]["outcome"] != "allow":
        yield "The ledger entries move money for an order that was not allowed."


def hold_matches_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    status = _HOLD_STATUS.get(history.moves[-1].data["state"], "released")
    reserved = [event.data["amount"] for event in history.of("order.reserved")]
    expected = HoldRow(amount=record.order.total, status=status) if reserved else None
    if record.hold != expected or reserved not in ([], [record.order.total]):
        yield "The hold is not what the order's total and events call for."


def refunds_match_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    asked = history.of("order.refund_requested", "order.refunded")
    done = {event.data["refund"]: event.data["amount"] for event in history.of("order.refunded")}
    sent = {e.data["refund"]: e.data["rail_refund"] for e in history.of("rail.refund_sent")}
    recorded = {
        (key, e.data["amount"], e.data["reason"], key in done, sent.get(key, ""))
        for e in asked
        for key in [e.data["refund"]]
    }
    kept = [
        (r.id, r.amount, r.reason, r.status == "done", r.rail_reference) for r in record.refunds
    ]
    if sorted(kept) != sorted(recorded):
        yield "The refunds are not those that the events record."
    if not record.order.refunded == sum(done.values()) <= record.order.charged:
        yield "The order's refunded amount is not the sum of the refunds in its events."


def rail_matches_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    order = record.order
    references = {event.data.get("rail_order") for event in history.events} - {None}
    if references != {order.rail_reference} - {""}:
        yield "The order's rail_reference is not what its events record."
    taken = _rail_payments(history)
    if sorted(record.rail_payments, key=lambda payment: payment.id) != taken:
        yield "The rail payments are not those that the events record."
    settling = [(each.amount, each.currency) for each in taken if each.settles]
    is_due = order.state == "SETTLED" and order.rail not in (_WALLET_RAIL, "card")
    if settling != ([(order.charged, order.currency)] if is_due else []):
        yield "The rail payments do not collect exactly what the order was settled for."


def _rail_payments(history: History) -> list[RailPaymentRow]:
    booked = [
        (event.data["rail_payment"], event.action, entry)
        for event in history.events
        if "rail_payment" in event.data
        for entry in event.data.get("entries", ())
    ]
    taken = [
        RailPaymentRow(
            id=payment,
            amount=entry["amount"],
            currency=entry["currency"],
            settles=action == "order.settled",
            returned=sum(
                e["amount"] for p, _, e in booked if p == payment and e["kind"] == "return"
            ),
        )
        for payment, action, entry in booked
        if entry["kind"] == "collection"
    ]
    return sorted(taken, key=lambda payment: payment.id)
