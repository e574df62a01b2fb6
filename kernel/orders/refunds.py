"""Refunds. They put money back in the wallet, and restore no mandate's budget."""

from django.db.models import Sum

from kernel.access import Actor, Role, require_role
from kernel.errors import ConflictError, InvalidError
from kernel.models import LedgerEntry, Order, Refund, State
from kernel.models.ledger import payee_account, wallet_account
from kernel.money import check_amount, format_amount
from kernel.orders.change import OrderChange, changing
from kernel.orders.payouts import check_not_in_flight, payout_refunded
from kernel.orders.rails import outside_rail
from kernel.text import check_text, new_id


def order_refund(
    *, actor: Actor, order_id: str, reason: str, amount: int | None = None, key: str | None = None
) -> Order:
    """Refund `amount`, or all that is left. Repeating a `key` refunds nothing more."""
    require_role(actor, Role.OPERATOR)
    reason = check_text(reason, param="reason")
    refund_id = new_id("ref")
    key = refund_id if key is None else check_text(key, param="key", limit=255)
    with changing(order_id, actor) as change:
        order = change.order
        if earlier := order.refunds.filter(key=key).first():
            if amount not in (None, earlier.amount):
                used_for = format_amount(earlier.amount, order.currency)
                raise InvalidError("key_reused", f"That key was used to refund {used_for}.", "key")
            return order
        check_not_in_flight(order)
        refund = Refund.objects.create(
            id=refund_id,
            order=order,
            key=key,
            amount=_refundable(order, amount),
            reason=reason,
            by=actor.name,
            created_at=change.now,
        )
        _start(change, refund)
        change.save()
    order.refresh_from_db()
    return order


def refund_complete(
    change: OrderChange, refund: Refund, *entries: LedgerEntry, **data: object
) -> None:
    """The money is back. An outside rail adds the entries for its own side of it."""
    order = change.order
    refund.status = Refund.Status.DONE
    refund.save()
    order.refunded += refund.amount
    back_from_payee = change.entry(
        LedgerEntry.Kind.REFUND,
        debit=payee_account(order.payee),
        credit=wallet_account(order.wallet_id),
        amount=refund.amount,
        cause=refund.id,
    )
    change.post(
        "order.refunded",
        back_from_payee,
        *entries,
        refund=refund.id,
        amount=refund.amount,
        reason=refund.reason,
        **data,
    )
    payout_refunded(change, refund)


def _start(change: OrderChange, refund: Refund) -> None:
    rail = outside_rail(change.order.rail)
    if rail is None:
        refund_complete(change, refund)
        return
    rail.check(currency=change.order.currency, amount=refund.amount)
    change.note(
        "order.refund_requested", refund=refund.id, amount=refund.amount, reason=refund.reason
    )
    rail.send_on_commit(change.order.id)


def _refundable(order: Order, amount: int | None) -> int:
    if order.state != State.SETTLED:
        raise ConflictError(
            "not_settled", f"Only a settled order can be refunded; this one is {order.state}."
        )
    promised = order.refunds.exclude(status=Refund.Status.FAILED)
    left: int = order.total - promised.aggregate(total=Sum("amount", default=0))["total"]
    if left <= 0:
        raise ConflictError("fully_refunded", "This order has already been refunded in full.")
    amount = left if amount is None else check_amount(amount, order.currency)
    if amount > left:
        most = format_amount(left, order.currency)
        raise InvalidError("refund_too_large", f"Only {most} is left to refund.", "amount")
    check_amount(order.wallet.balance + amount, order.currency)
    return amount
