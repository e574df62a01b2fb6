"""An operator pays an outside merchant, and says what was taken or that nothing was."""

from kernel import clock
from kernel.access import Actor, Role, require_role
from kernel.audit.chains import chain_name
from kernel.errors import ConflictError, InvalidError
from kernel.models import Event, Order, RailIncident, State
from kernel.money import check_amount, format_amount
from kernel.orders.at_shop import order_settle_at_shop
from kernel.orders.change import OrderChange, changing
from kernel.orders.payable import why_not_payable
from kernel.orders.rails import WALLET_RAIL
from kernel.rails.unallowed import unallowed_charge_book, unallowed_taken
from kernel.terms import Cart
from kernel.text import check_line, check_text

MAX_REFERENCE = 64


def order_hand_over(
    *, actor: Actor, order_id: str, checkout: Cart | None = None, source: str | None = None
) -> str:
    """The address at which to pay. The log says who took it, so that two people do not both pay.

    An observed order needs its `checkout`, read again just now from the reply in `source`. If that
    costs more or holds other goods, the order ends.
    """
    require_role(actor, Role.OPERATOR)
    with changing(order_id, actor) as change:
        order = _paid_by_hand(change)
        if obstacle := why_not_to_pay(order):
            raise ConflictError("not_payable", f"Do not pay it. {obstacle}")
        if order.kind == "observed" and checkout is None:
            raise ConflictError("checkout_unread", "The shop's checkout could not be read again.")
        difference = checkout and checkout_difference(order, checkout)
        if difference:
            change.end(State.REFUSED, difference, checkout=checkout, source=source)
        else:
            change.note("order.handed_over", checkout=checkout, source=source)
        change.save()
    if difference:  # after the commit, which frees the hold
        raise ConflictError("checkout_changed", f"Do not pay it. {difference}")
    return order.quote.url


def last_hand_over(order: Order) -> Event | None:
    """Who was last sent to the shop's checkout, and with which reply of the shop's."""
    events = Event.objects.filter(chain=chain_name("order", order.id), action="order.handed_over")
    return events.order_by("seq").last()


def checkout_difference(order: Order, checkout: Cart) -> str | None:
    """Why an approval of these goods, for at most this total, does not cover the checkout."""
    if (checkout.currency, checkout.quantities()) != (order.currency, order.cart.quantities()):
        return "The shop's checkout no longer holds the goods, in the currency, that were allowed."
    if checkout.total > order.total:
        asked, most = (format_amount(each.total, order.currency) for each in (checkout, order))
        return f"The shop now asks {asked}, and at most {most} was allowed."
    return None


def order_record(
    *, actor: Actor, order_id: str, amount: int, reference: str, overcharged: bool = False
) -> Order:
    """What the shop took. Only with `overcharged` is a sum that was not allowed booked.

    Repeating a reference records nothing more.
    """
    require_role(actor, Role.OPERATOR)
    reference = check_line(reference, param="reference", limit=MAX_REFERENCE)
    with changing(order_id, actor) as change:
        order = _paid_by_hand(change)
        check_amount(amount, order.currency)
        if earlier := _recorded(order, reference):
            if earlier != amount:
                used_for = format_amount(earlier, order.currency)
                message = f"That reference is already recorded, for {used_for}."
                raise ConflictError("reference_reused", message, "reference")
            return order
        obstacle = why_not_to_pay(order)
        allowed = 0 if obstacle else min(amount, order.total)
        why = obstacle or f"At most {format_amount(order.total, order.currency)} was allowed."
        if amount > allowed and not overcharged:
            message = f"{why} If the shop took the money anyway, record it as overcharged."
            if obstacle:
                raise ConflictError("not_payable", message)
            raise InvalidError("above_total", message, "amount")
        if allowed:
            order_settle_at_shop(change, charged=allowed, reference=reference)
        elif not order.final:
            change.end(State.REFUSED, why)
        if amount > allowed:
            unallowed_charge_book(change, amount=amount - allowed, reference=reference, why=why)
        change.save()
    return order


def order_release(*, actor: Actor, order_id: str, reason: str) -> Order:
    """Nothing was paid at the shop, and nothing will be."""
    require_role(actor, Role.OPERATOR)
    reason = check_text(reason, param="reason")
    with changing(order_id, actor) as change:
        order = _paid_by_hand(change)
        if order.state != State.AUTHORIZED:
            raise ConflictError("not_payable", _not_waiting(order))
        change.end(State.CANCELLED, f"{actor.name} released it: {reason}")
        change.save()
    return order


def why_not_to_pay(order: Order) -> str | None:
    if order.state != State.AUTHORIZED:
        return _not_waiting(order)
    if order.pay_by and order.pay_by <= clock.now():
        return "The time to pay it is over."
    return why_not_payable(order)


def _not_waiting(order: Order) -> str:
    return f"The order is not waiting to be paid: it is {State(order.state).label.lower()}."


def _paid_by_hand(change: OrderChange) -> Order:
    order = change.order
    if not order.outside or order.rail != WALLET_RAIL:
        raise ConflictError("not_paid_by_hand", "This order is not one that a person pays.")
    if order.waiting:
        raise ConflictError("not_payable", "Do not pay it: it has yet to be approved.")
    return order


def _recorded(order: Order, reference: str) -> int:
    """All that was recorded under this reference, allowed or not."""
    allowed = order.charged if order.shop_reference == reference else 0
    incident = order.incidents.filter(kind=RailIncident.Kind.UNALLOWED, reference=reference).first()
    return allowed + (unallowed_taken(incident) if incident else 0)
