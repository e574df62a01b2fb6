"""What an owner can say when a card was declined at a shop with an unfamiliar id."""

from kernel.models import RailIncident, SellerAccount
from kernel.orders.change import OrderChange
from kernel.rails.incidents import Action, Remedies, incident_close
from kernel.rails.stripe.records import merchants_pin
from kernel.store import locks


class CardRemedies(Remedies):
    def offered(self, incident: RailIncident) -> set[Action]:
        if incident.kind == RailIncident.Kind.OTHER_MERCHANT:
            return {Action.PIN_TOO, Action.PIN_INSTEAD, Action.KEEP_PIN}
        return super().offered(incident)

    def apply(self, change: OrderChange, incident: RailIncident, action: Action) -> None:
        if incident.kind != RailIncident.Kind.OTHER_MERCHANT:
            super().apply(change, incident, action)
            return
        if action != Action.KEEP_PIN:
            account = locks.lock(SellerAccount, change.order.seller_id)
            kept = account.card_merchants if action == Action.PIN_TOO else []
            network_ids = sorted({*kept, incident.reference})
            merchants_pin(change.actor, account, network_ids, change.order.id)
        incident_close(change, incident)
