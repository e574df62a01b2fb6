"""A charge that Kavach never allowed: above the total, a second one, or after the order ended.

The money has gone, so it is booked, but to an account of its own that no wallet or mandate covers.
It is an incident until it has come back or an owner accepts the loss.
"""

from kernel.formats import jws
from kernel.models import LedgerEntry, RailIncident
from kernel.models.ledger import WRITTEN_OFF_ACCOUNT, seller_account, unallowed_account
from kernel.money import format_amount
from kernel.orders.change import IllegalMoveError, OrderChange
from kernel.rails.incidents import Action, Remedies, incident_close, incident_raise

Entry = LedgerEntry.Kind


def unallowed_charge_book(change: OrderChange, *, amount: int, reference: str, why: str) -> bool:
    """Whether it is news: each reference is booked once. `why` is a sentence of Kavach's own."""
    order = change.order
    taken = format_amount(amount, order.currency)
    detail = f"{order.payee} took {taken} that was not allowed. {why}"
    if not incident_raise(change, RailIncident.Kind.UNALLOWED, detail, reference=reference):
        return False
    entry = change.entry(
        Entry.UNALLOWED,
        debit=unallowed_account(order.wallet_id),
        credit=seller_account(order),
        amount=amount,
        cause=_cause(order.id, reference),
    )
    change.post("order.unallowed_charge", entry, reference=reference, amount=amount, why=why)
    return True


def unallowed_charge_recover(
    change: OrderChange, incident: RailIncident, *, amount: int, refund: str
) -> None:
    """The shop gave some back, under the id `refund`. Save the change before recovering more."""
    order, left = change.order, unrecovered(incident)
    if not 1 <= amount <= left:
        raise IllegalMoveError(f"{amount} cannot come back of an unallowed {left}")
    was_accepted = incident.closed_at is not None
    entry = change.entry(
        Entry.RECOVERED,
        debit=seller_account(order),
        credit=WRITTEN_OFF_ACCOUNT if was_accepted else unallowed_account(order.wallet_id),
        amount=amount,
        cause=f"{_cause(order.id, incident.reference)}:{jws.digest(refund)[:16]}",
    )
    change.post("order.unallowed_recovered", entry, reference=incident.reference, amount=amount)
    if amount == left and not was_accepted:
        incident_close(change, incident)


def unallowed_taken(incident: RailIncident) -> int:
    return _booked(incident, Entry.UNALLOWED)


def unrecovered(incident: RailIncident) -> int:
    return unallowed_taken(incident) - _booked(incident, Entry.RECOVERED)


class UnallowedRemedies(Remedies):
    def offered(self, incident: RailIncident) -> set[Action]:
        return {Action.ACCEPT, Action.RECOVERED}

    def whereabouts(self, incident: RailIncident) -> str:
        left = format_amount(unrecovered(incident), incident.order.currency)
        return f"The shop still has {left}, which is charged to no wallet or mandate."

    def apply(self, change: OrderChange, incident: RailIncident, action: Action) -> None:
        order, left = change.order, unrecovered(incident)
        if action == Action.RECOVERED:
            unallowed_charge_recover(change, incident, amount=left, refund="by hand")
            return
        entry = change.entry(
            Entry.WRITE_OFF,
            debit=WRITTEN_OFF_ACCOUNT,
            credit=unallowed_account(order.wallet_id),
            amount=left,
            cause=_cause(order.id, incident.reference),
        )
        change.post("order.unallowed_accepted", entry, reference=incident.reference, amount=left)
        incident_close(change, incident)


def _booked(incident: RailIncident, kind: str) -> int:
    prefix = f"{kind}:{_cause(incident.order_id, incident.reference)}"
    return sum(each.amount for each in incident.order.entries.all() if each.id.startswith(prefix))


def _cause(order_id: str, reference: str) -> str:
    return f"{order_id}:{jws.digest(reference)[:16]}"
