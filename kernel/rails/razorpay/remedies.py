"""What else an operator can do at Razorpay: refund stray money, and adopt new keys."""

from contextlib import closing

from kernel.errors import ConflictError
from kernel.models import RailIncident, RailOrder, RailPayment
from kernel.orders.change import OrderChange
from kernel.rails.failures import failing_as_unavailable
from kernel.rails.incidents import Action, Remedies
from kernel.rails.razorpay.config import configured_account
from kernel.rails.razorpay.opening import remote_order_find
from kernel.rails.razorpay.records import new_return_key


class RazorpayRemedies(Remedies):
    def offered(self, incident: RailIncident) -> set[Action]:
        actions, payment = super().offered(incident), incident.payment
        if incident.kind == RailIncident.Kind.KEYS_CHANGED:
            actions.add(Action.ADOPT_KEYS)
        if payment and _is_owed(payment):
            actions.discard(Action.DISMISS)
            if not payment.return_key:
                actions.add(Action.REFUND)
        return actions

    def whereabouts(self, incident: RailIncident) -> str:
        payment = incident.payment
        if payment is None or payment.fate == RailPayment.Fate.SETTLED:
            return ""
        if payment.fate == RailPayment.Fate.UNCAPTURED:
            return "Not captured: Razorpay releases it to the payer within five days."
        if not _is_owed(payment):
            return "Refunded to the payer."
        if payment.return_key:
            return "Being refunded to the payer."
        return "Taken, and not yet refunded."

    def check(self, incident: RailIncident, action: Action) -> None:
        """Keys made anew for the same account still see its orders; another account's do not."""
        if action != Action.ADOPT_KEYS:
            return
        from kernel.rails.razorpay.gateway import Gateway

        with failing_as_unavailable(), closing(Gateway(configured_account())) as gateway:
            found = remote_order_find(gateway, incident.order)
        if found is None:
            message = "Razorpay does not show this order to the new keys."
            raise ConflictError("other_account", message)

    def apply(self, change: OrderChange, incident: RailIncident, action: Action) -> None:
        super().apply(change, incident, action)
        rail_order = RailOrder.objects.filter(pk=incident.order_id)
        rail_order.update(ask_at=change.now)
        if action == Action.REFUND:
            payment = change.order.rail_payments.filter(pk=incident.payment_id or "")
            payment.update(return_key=new_return_key())
        elif action == Action.ADOPT_KEYS:
            key_id = configured_account().key_id
            rail_order.update(key_id=key_id)
            change.note("rail.keys_adopted", key_id=key_id)
            incident.delete()


def _is_owed(payment: RailPayment) -> bool:
    return payment.fate == RailPayment.Fate.STRAY and payment.returned < payment.amount
