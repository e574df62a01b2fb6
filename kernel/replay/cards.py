"""An order paid by card: each charge was judged by the rules, and all that moved is booked."""

from collections.abc import Iterator

from kernel.formats.trust import Trust
from kernel.replay.dossier import OrderRecord
from kernel.replay.history import History
from kernel.rules.v2.cards import ChargeFacts, charge_faults


def charges_reproduce(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    order = record.order
    for event in history.of("card.charge_decided"):
        facts = ChargeFacts.model_validate(event.data["facts"])
        state = [move.data["state"] for move in history.moves if move.seq < event.seq][-1]
        terms = (facts.total, facts.currency, facts.pay_by, facts.order_state)
        if terms != (order.total, order.currency, order.pay_by, state):
            yield f"The charge in event {event.seq} was judged on other terms than the order's."
        if charge_faults(facts) != event.data["faults"]:
            yield f"The answer to the charge in event {event.seq} does not follow from its facts."


def card_matches_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    if record.card != next((e.data["rail_order"] for e in history.of("card.issued")), None):
        yield "The card is not the one that the events record."
    allowed = {each.id: each.allowed for each in record.card_authorizations if each.allowed}
    if allowed != _allowed(history):
        yield "The card's authorizations are not those that the events record."
    moved = (event.data for event in history.of("card.transaction"))
    booked = sorted((each["transaction"], each["amount"], each["merchant"]) for each in moved)
    if booked != sorted((row.id, row.amount, row.merchant) for row in record.card_transactions):
        yield "The card's transactions are not those that the events record."


def card_money_is_booked(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    order = record.order
    if order.rail != "card":
        return

    def entered(kind: str) -> int:
        return sum(entry.amount for entry in record.entries if entry.kind == kind)

    moved = [event.data for event in history.of("card.transaction")]
    allowed = _allowed(history)
    if order.charged != sum(each["pays"] for each in moved if each["authorization"] in allowed):
        yield "The order did not settle for what was captured under an approved authorization."
    taken = sum(-each["amount"] for each in moved if each["amount"] < 0)
    if taken != order.charged + entered("unallowed"):
        yield "What the shop took from the card is not all in the ledger."
    # An owner may also record a recovery, such as a dispute that was won.
    returned = sum(each["amount"] for each in moved if each["amount"] > 0)
    if not 0 <= returned - order.refunded - entered("collection") <= entered("recovered"):
        yield "What came back to the card is not what the ledger has."


def _allowed(history: History) -> dict[str, int]:
    decided = (event.data for event in history.of("card.charge_decided"))
    charges = (each["facts"]["charge"] for each in decided if not each["faults"])
    return {each["authorization"]: each["amount"] for each in charges if each["amount"]}
