"""A settled order's purchase order: its number, its link, and the record that it was sent."""

import hmac

from kernel.access import SYSTEM, Actor, Role, require_role
from kernel.errors import ConflictError, NotFoundError
from kernel.formats import jws
from kernel.keys import keyring
from kernel.models import Fulfilment, Order, State
from kernel.orders.change import OrderChange, changing
from kernel.orders.identity import purchase_id
from kernel.orders.lines import order_goods
from kernel.rules.v2.facts import SellerFacts
from kernel.terms import SellerTerms

MAX_ISSUES = 20

_ENDINGS = {
    Fulfilment.State.RECEIVED: "has been received in full",
    Fulfilment.State.DECLINED: "has been declined",
    Fulfilment.State.CLOSED: "has been closed",
}


def purchase_order_issue(change: OrderChange, seller: SellerFacts, terms: SellerTerms) -> None:
    """As the order settles. It costs nothing where the seller's terms call for none."""
    if not (terms.email or terms.order_messages or seller.paid_on_receipt):
        return
    order = change.order
    fulfilment = Fulfilment(
        order=order,
        pay="on-receipt" if seller.paid_on_receipt else "on-order",
        net_days=seller.net_days,
        created_at=change.now,
        changed_at=change.now,
    )
    fulfilment.link_hash = jws.digest(link_token(fulfilment))
    fulfilment.save(force_insert=True)
    # A restore takes the count back, so the last part keeps two purchases from sharing a number.
    order.purchase_order = f"PO-{fulfilment.pk:05d}-{purchase_id(order)[:4].upper()}"
    stated = {"number": fulfilment.number, "pay": fulfilment.pay, "net_days": fulfilment.net_days}
    change.note("fulfilment.issued", **stated, goods=order_goods(order))


def purchase_order_reissue(*, actor: Actor, order_id: str) -> Order:
    """Send it again, to where the seller is now reached, with a link that ends the last one."""
    require_role(actor, Role.OPERATOR)
    with changing(order_id, actor) as change:
        fulfilment = open_fulfilment(change.order)
        if fulfilment.issue >= MAX_ISSUES:
            raise ConflictError("too_many_issues", f"It has been issued {MAX_ISSUES} times.")
        fulfilment.issue += 1
        fulfilment.link_hash = jws.digest(link_token(fulfilment))
        fulfilment.queued, fulfilment.sent_at = False, None
        fulfilment_record(change, "fulfilment.reissued")
        change.save()
    return change.order


def purchase_order_queued(fulfilment: Fulfilment) -> bool:
    """True once for each issue. Call it in the transaction that puts it in the outbox."""
    unqueued = Fulfilment.objects.filter(pk=fulfilment.pk, issue=fulfilment.issue, queued=False)
    return bool(unqueued.update(queued=True))


def purchase_order_sent(*, order_id: str, issue: int, to: str) -> None:
    """A mail server or the seller's service has taken it."""
    with changing(order_id, SYSTEM) as change:
        fulfilment = change.order.fulfilment
        if fulfilment.issue == issue and fulfilment.sent_at is None:
            fulfilment.sent_at = change.now
            fulfilment_record(change, "fulfilment.sent", to=to)
            change.save()


def link_token(fulfilment: Fulfilment) -> str:
    """Derived, so that the database holds nothing that opens the supplier's page."""
    subject = f"{fulfilment.order_id} {fulfilment.issue}".encode()
    return hmac.digest(keyring().subkey("supplier links"), subject, "sha256")[:20].hex()


def fulfilment_by_link(token: str) -> Fulfilment:
    """Whatever its state. A sandbox order has no supplier, so its link leads nowhere."""
    linked = Fulfilment.objects.filter(link_hash=jws.digest(token), order__sandbox=False)
    if fulfilment := linked.select_related("order").first():
        return fulfilment
    raise NotFoundError("unknown_link", "This link is not valid, or a newer one has replaced it.")


def open_fulfilment(order: Order) -> Fulfilment:
    if order.state != State.SETTLED:
        message = f"Only a settled order has goods to expect; this one is {order.state}."
        raise ConflictError("not_settled", message)
    if not order.purchase_order:
        raise ConflictError(
            "no_fulfilment",
            "This order has no purchase order: its seller had no email address, took no order "
            "messages and was not paid on receipt.",
        )
    fulfilment = order.fulfilment
    if not fulfilment.open:
        ending = _ENDINGS[Fulfilment.State(fulfilment.state)]
        raise ConflictError("fulfilment_ended", f"Purchase order {fulfilment.number} {ending}.")
    return fulfilment


def fulfilment_record(change: OrderChange, action: str, /, **data: object) -> None:
    """Store the order's fulfilment as it now stands, with the event that says why."""
    fulfilment = change.order.fulfilment
    fulfilment.changed_at = change.now
    fulfilment.save()
    change.note(action, **data)
