"""Refunds. They put money back in the wallet, and in the period of a mandate that renews.

Any other mandate gets back only what was for missing goods.
"""

from dataclasses import asdict

from kernel.access import Actor, Role, require_role
from kernel.errors import ConflictError, InvalidError
from kernel.goods import Units
from kernel.models import LedgerEntry, Order, Refund, State
from kernel.models.ledger import seller_account, wallet_account
from kernel.money import check_amount, format_amount
from kernel.orders.change import OrderChange, changing
from kernel.orders.lines import check_lines
from kernel.orders.payouts import check_not_in_flight, payout_refunded
from kernel.orders.rails import outside_rail
from kernel.orders.refund_sums import Earlier, RefundSum, sum_of_amount, sum_of_lines, sum_owed
from kernel.text import check_text, new_id


def order_refund(
    *,
    actor: Actor,
    order_id: str,
    reason: str,
    amount: int | None = None,
    lines: Units | None = None,
    owed: bool = False,
    key: str | None = None,
) -> Order:
    """Refund `amount`, these `lines`, what the supplier `owed`, or else all that is left.

    Repeating a `key` refunds nothing more.
    """
    require_role(actor, Role.OPERATOR)
    reason = check_text(reason, param="reason")
    key = None if key is None else check_text(key, param="key", limit=255)
    if [amount is not None, lines is not None, owed].count(True) > 1:
        message = "Give only one of an amount, lines, and what is owed."
        raise InvalidError("ambiguous_refund", message, "amount")
    with changing(order_id, actor) as change:
        order = change.order
        if earlier := order.refunds.filter(key=key).first():
            _check_same(earlier, amount, lines)
            return order
        check_not_in_flight(order)
        refund_start(change, _sum_asked(order, amount, lines, owed), reason=reason, key=key)
        change.save()
    order.refresh_from_db()
    return order


def refund_start(
    change: OrderChange, asked: RefundSum, *, reason: str, key: str | None = None
) -> None:
    """Complete it, or ask the rail to. If it raises, it has changed nothing."""
    order, rail = change.order, outside_rail(change.order.rail)
    check_amount(order.wallet.balance + asked.amount, order.currency)
    if rail:
        rail.check_refund()
        rail.check(currency=order.currency, amount=asked.amount)
    refund_id = new_id("ref")
    refund = Refund.objects.create(
        id=refund_id,
        order=order,
        key=key or refund_id,
        reason=reason,
        by=change.actor.name,
        created_at=change.now,
        **asdict(asked),
    )
    if rail:
        change.note("order.refund_requested", **_stated(refund))
        rail.send_on_commit(order.id)
    else:
        refund_complete(change, refund)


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
        debit=seller_account(order),
        credit=wallet_account(order.wallet_id),
        amount=refund.amount,
        cause=refund.id,
    )
    if refund.restores:
        # A rail may finish one that it had failed, after another has paid off the same debt.
        refund.restores = min(refund.restores, order.fulfilment.owed)
        refund.save(update_fields=["restores"])
        change.restore_budget(refund.restores)
        order.fulfilment.owed -= refund.restores
        order.fulfilment.save(update_fields=["owed"])
    change.post("order.refunded", back_from_payee, *entries, **_stated(refund), **data)
    payout_refunded(change, refund)


def _stated(refund: Refund) -> dict[str, object]:
    purpose = {"lines": refund.lines, "returned": refund.returned, "restores": refund.restores}
    stated = {name: value for name, value in purpose.items() if value}
    return {"refund": refund.id, "amount": refund.amount, "reason": refund.reason, **stated}


def _check_same(earlier: Refund, amount: int | None, lines: Units | None) -> None:
    order = earlier.order
    units = None if lines is None else check_lines(order, lines, done={}, verb="refunded")
    if amount not in (None, earlier.amount) or units not in (None, earlier.lines):
        used_for = format_amount(earlier.amount, order.currency)
        raise InvalidError("key_reused", f"That key was used to refund {used_for}.", "key")


def _sum_asked(order: Order, amount: int | None, lines: Units | None, owed: bool) -> RefundSum:
    if order.state != State.SETTLED:
        raise ConflictError(
            "not_settled", f"Only a settled order can be refunded; this one is {order.state}."
        )
    left = order.charged - Earlier.of(order).amount
    if left <= 0:
        raise ConflictError("fully_refunded", "This order has already been refunded in full.")
    if owed:
        asked = sum_owed(order)
    elif lines is not None:
        asked = sum_of_lines(order, lines)
    else:
        asked = sum_of_amount(
            order, left if amount is None else check_amount(amount, order.currency)
        )
    if asked.amount > left:
        most = format_amount(left, order.currency)
        raise InvalidError("refund_too_large", f"Only {most} is left to refund.", "amount")
    return asked
