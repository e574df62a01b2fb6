"""The promises about money that leaves, counted in the books of the services that moved it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from benchmarks.faults import plan
from benchmarks.faults.checks import Check, Evidence, repeated
from benchmarks.faults.statements import ON_WEBHOOK, Movement
from benchmarks.faults.tables import Books

_CHARGED_OUTSIDE = (plan.CARD, plan.CHECKOUT)


def _differences(first: Counter[str], second: Counter[str]) -> list[str]:
    return sorted(key for key in first.keys() | second.keys() if first[key] != second[key])


def _sums(amounts: Iterable[tuple[str, int]]) -> Counter[str]:
    sums = Counter[str]()
    for order_id, amount in amounts:
        sums[order_id] += amount
    return sums


def _entered(books: Books, kind: str) -> Counter[str]:
    return _sums((e["order_id"], e["amount"]) for e in books.entries if e["kind"] == kind)


def _given_back(evidence: Evidence) -> Counter[str]:
    return _sums((refund.order_id, refund.amount) for refund in evidence.journal.refunds)


def _mismatched(made: list[Movement], owed: list[Movement]) -> Iterator[str]:
    found, due = Counter(made), Counter(owed)
    for each in found - due:
        yield f"{each.service} has {each.amount} for {each.order_id} {each.account} that is not due"
    for each in due - found:
        yield f"{each.service} lacks {each.amount} for {each.order_id} {each.account}"


def no_supplier_is_paid_twice(evidence: Evidence) -> Iterator[str]:
    paid = [transfer.order_id for transfer in evidence.outside.transfers]
    for order_id in repeated(paid):
        yield f"{order_id} has several transfers"
    for order_id in set(paid) - {order["id"] for order in evidence.books.paid}:
        yield f"{order_id} has a transfer, and is no settled order"


def every_supplier_gets_what_is_owed(evidence: Evidence) -> Iterator[str]:
    """A refund that came after the transfer is the operator's word that it was paid back."""
    back, recovered = _given_back(evidence), _entered(evidence.books, "recovery")
    due = []
    for order in evidence.books.paid:
        order_id, wallet = order["id"], order["wallet_id"]
        owed = order["total"] - back[order_id] + min(recovered[order_id], back[order_id])
        if owed and wallet != plan.CARD:
            payer = wallet if wallet in plan.PAYOUT_METHODS else ON_WEBHOOK
            due.append(Movement(payer, order_id, owed, plan.account_of(order["seller_id"])))
    yield from _mismatched(evidence.outside.transfers, due)


def every_card_and_payer_is_charged_once(evidence: Evidence) -> Iterator[str]:
    outside = evidence.outside
    due = [
        Movement(order["wallet_id"], order["id"], order["charged"])
        for order in evidence.books.paid
        if order["wallet_id"] in _CHARGED_OUTSIDE
    ]
    yield from _mismatched(outside.charges, due)
    for order_id in repeated(card["order_id"] for card in outside.cards):
        yield f"{order_id} has several cards"
    for card in outside.cards:
        if card["status"] != "canceled":
            yield f"the card of {card['order_id']} is left {card['status']}"


def every_refund_is_made_once(evidence: Evidence) -> Iterator[str]:
    books, back = evidence.books, _given_back(evidence)
    due = [
        Movement(order["wallet_id"], order["id"], back[order["id"]])
        for order in books.paid
        if back[order["id"]] and order["wallet_id"] in _CHARGED_OUTSIDE
    ]
    yield from _mismatched(evidence.outside.refunds, due)
    stated = _sums((order["id"], order["refunded"]) for order in books.orders)
    for order_id in {*_differences(back, stated), *_differences(back, _entered(books, "refund"))}:
        yield f"the wallet did not get back exactly {back[order_id]} for {order_id}"


def the_ledger_agrees_with_the_services(evidence: Evidence) -> Iterator[str]:
    books, transfers = evidence.books, evidence.outside.transfers
    left = _sums((each.order_id, each.amount) for each in transfers if each.service != ON_WEBHOOK)
    booked = _entered(books, "payout")
    booked.subtract(_entered(books, "payout_return"))
    for order_id in _differences(left, booked):
        yield f"{left[order_id]} left for {order_id}, and the ledger has {booked[order_id]}"
    for payout in books.payouts:
        if payout["state"] != ("paid" if left[payout["order_id"]] else "cancelled"):
            yield f"the payout of {payout['order_id']} is left {payout['state']}"
    for alarm in books.alarms:
        paid_in_a_freeze = alarm["order_id"] in evidence.journal.moved_while_frozen
        if not (alarm["kind"] == "late" and paid_in_a_freeze):
            yield f"no service erred, and yet there is an incident: {alarm}"


def every_purchase_order_arrives_as_one_message(evidence: Evidence) -> Iterator[str]:
    """Copies under one message id are one message."""
    got = Counter(f"{number} to {to}" for _, number, to, _ in set(evidence.outside.letters))
    due = Counter(
        f"{order['purchase_order']} to {order['seller_id']}@example.com"
        for order in evidence.books.paid
        if order["wallet_id"] in (*plan.PAYOUT_METHODS, plan.CHECKOUT)
    )
    for letter in _differences(got, due):
        yield f"{letter} came as {got[letter]} messages"


def every_ending_is_told_as_one_event(evidence: Evidence) -> Iterator[str]:
    """Of each order, refund and payout. Copies under one id are one event."""
    books = evidence.books
    due = Counter(f"order.refunded {refund.order_id}" for refund in evidence.journal.refunds)
    due.update(f"payout.paid {e['order_id']}" for e in books.entries if e["kind"] == "payout")
    due.update(
        f"payout.cancelled {each['order_id']}"
        for each in books.payouts
        if each["state"] == "cancelled"
    )
    for order in books.orders:
        is_placed = order["wallet_id"] in (*plan.PAYOUT_METHODS, plan.CARD)
        ending = "placed" if is_placed and order["state"] == "SETTLED" else order["state"].lower()
        due[f"order.{ending} {order['id']}"] += 1
    told = Counter(
        f"{event.type} {event.order_id}"
        for event in set(evidence.outside.events)
        if event.type.startswith(("order.", "payout.paid", "payout.cancelled"))
    )
    for news in _differences(told, due):
        yield f"{news} came as {told[news]} events, not {due[news]}"


def nothing_moves_while_frozen(evidence: Evidence) -> Iterator[str]:
    journal = evidence.journal
    paid = {order["idempotency_key"] for order in evidence.books.paid}
    for key in paid.intersection(journal.placed_while_frozen):
        yield f"{key} was paid from a frozen wallet"
    for order_id, amount in journal.moved_while_frozen.items():
        if amount:
            yield f"{amount} moved for {order_id} while its seller was frozen"
    if not (journal.placed_while_frozen and journal.moved_while_frozen):
        yield "no order met a freeze"


def every_fault_struck(evidence: Evidence) -> Iterator[str]:
    """A run in which no reply was lost would pass the rest."""
    happened = Counter(evidence.journal.events)
    for name, least in evidence.required.items():
        if happened[name] < least:
            yield f"{name}: {happened[name]}, and it takes {least}"


CHECKS: tuple[Check, ...] = (
    no_supplier_is_paid_twice,
    every_supplier_gets_what_is_owed,
    every_card_and_payer_is_charged_once,
    every_refund_is_made_once,
    the_ledger_agrees_with_the_services,
    every_purchase_order_arrives_as_one_message,
    every_ending_is_told_as_one_event,
    nothing_moves_while_frozen,
    every_fault_struck,
)
