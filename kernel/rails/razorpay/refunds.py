"""Money going back to a payer: an operator's refund, or stray money being returned.

What is owed is stored with its idempotency key before Razorpay is asked, and booked only when
Razorpay says it is processed. Listing comes before sending, so nothing rests on how long Razorpay
remembers a key.
"""

from typing import TYPE_CHECKING

from django.db.models import Q

from kernel.models import LedgerEntry, RailIncident, RailOrder, RailPayment, Refund
from kernel.money import format_amount
from kernel.orders.change import OrderChange
from kernel.orders.refunds import refund_complete
from kernel.rails.failures import RejectedError
from kernel.rails.incidents import incident_raise
from kernel.rails.razorpay import entries
from kernel.rails.razorpay.entities import RemoteRefund
from kernel.rails.razorpay.records import changing

if TYPE_CHECKING:
    from kernel.rails.razorpay.gateway import Gateway

Kind = RailIncident.Kind


def refunds_sync(gateway: "Gateway", payment: RailPayment) -> None:
    """Book the payment's refunds as Razorpay has them, then send those that it lacks."""
    listed = gateway.payment_refunds(payment.id)
    for remote in listed:
        _record(payment, remote)
    for key, amount in _unsent(payment, listed).items():
        try:
            remote = gateway.refund_create(payment_id=payment.id, amount=amount, key=key)
        except RejectedError as rejection:
            _after_rejection(gateway, payment, key, rejection)
        else:
            _record(payment, remote)


def refunds_send(gateway: "Gateway", rail_order: RailOrder) -> None:
    for payment in RailPayment.objects.filter(order=rail_order.pk):
        if owes_money(payment):
            refunds_sync(gateway, payment)


def owes_money(payment: RailPayment) -> bool:
    if payment.fate == RailPayment.Fate.SETTLED:
        return Refund.objects.filter(order=payment.order_id, status=Refund.Status.PENDING).exists()
    return bool(payment.return_key)


def _after_rejection(
    gateway: "Gateway", payment: RailPayment, key: str, rejection: RejectedError
) -> None:
    """A twin of the request may have got through, and giving up invites a second refund."""
    for remote in gateway.payment_refunds(payment.id):
        if remote.receipt == key:
            _record(payment, remote)
            return
    with changing(payment.order_id) as change:
        if _give_up(change, payment, key, str(rejection)):
            change.save()


def _unsent(payment: RailPayment, listed: list[RemoteRefund]) -> dict[str, int]:
    """Amounts by idempotency key."""
    if payment.fate == RailPayment.Fate.SETTLED:
        pending = Refund.objects.filter(
            order=payment.order_id, status=Refund.Status.PENDING, rail_reference=""
        )
        return dict(pending.order_by("id").values_list("id", "amount"))
    payment.refresh_from_db()
    left = payment.amount - sum(each.amount for each in listed if each.status != "failed")
    is_sent = any(each.receipt == payment.return_key for each in listed)
    return {payment.return_key: left} if payment.return_key and left and not is_sent else {}


def _record(payment: RailPayment, remote: RemoteRefund) -> None:
    with changing(payment.order_id) as change:
        payment.refresh_from_db()
        ours = Q(rail_reference=remote.id) | Q(id=remote.receipt or "", rail_reference="")
        refund = change.order.refunds.filter(ours, amount=remote.amount).first()
        is_news = False
        if refund and not refund.rail_reference:
            _adopt(change, refund, remote)
            is_news = True
        if remote.status == "processed":
            is_news |= _book(change, payment, remote, refund)
        elif remote.status == "failed":
            key = refund.id if refund else remote.receipt or ""
            is_news |= _give_up(change, payment, key, f"Razorpay could not complete {remote.id}.")
        if is_news:
            change.save()


def _adopt(change: OrderChange, refund: Refund, remote: RemoteRefund) -> None:
    """Razorpay has this refund, so it is under way even if Kavach had given up on it."""
    refund.rail_reference, refund.status = remote.id, Refund.Status.PENDING
    refund.save()
    change.order.incidents.filter(kind=Kind.REFUND_FAILED, reference=refund.id).delete()
    change.note("rail.refund_sent", refund=refund.id, rail_refund=remote.id)


def _book(
    change: OrderChange, payment: RailPayment, remote: RemoteRefund, refund: Refund | None
) -> bool:
    entry = entries.return_to_payer(change, payment, refund_id=remote.id, amount=remote.amount)
    if LedgerEntry.objects.filter(pk=entry.pk).exists():
        return False
    payment.returned += remote.amount
    if payment.returned == payment.amount:
        payment.return_key = ""
    payment.save()
    references = {"rail_payment": payment.id, "rail_refund": remote.id}
    if refund and refund.status == Refund.Status.PENDING:
        refund_complete(change, refund, entry, **references)
        return True
    change.post("rail.returned", entry, **references)
    if payment.fate == RailPayment.Fate.SETTLED:
        amount = format_amount(remote.amount, payment.currency)
        detail = f"{amount} went back to the payer outside Kavach. The wallet was not credited."
        incident_raise(change, Kind.OUTSIDE_REFUND, detail, reference=remote.id)
    return True


def _give_up(change: OrderChange, payment: RailPayment, key: str, why: str) -> bool:
    """Stop owing under this key. An operator may try again, which takes a new one."""
    pending = change.order.refunds.filter(id=key, status=Refund.Status.PENDING)
    returning = RailPayment.objects.filter(pk=payment.pk, return_key=key).exclude(return_key="")
    if not (pending.update(status=Refund.Status.FAILED) or returning.update(return_key="")):
        return False
    return incident_raise(change, Kind.REFUND_FAILED, why, reference=key, payment=payment)
