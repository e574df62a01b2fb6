"""A payout until it is sent: what is owed, and when it falls due."""

from datetime import timedelta

from kernel import clock
from kernel.access import SYSTEM
from kernel.clock import to_micros
from kernel.errors import ConflictError
from kernel.models import LedgerEntry, Order, Payout, Refund
from kernel.models.ledger import payee_account, rail_account
from kernel.models.payouts import PAYOUT_PREFIX
from kernel.orders.change import OrderChange, changing
from kernel.orders.damage import skipping_damage
from kernel.orders.identity import purchase_id
from kernel.orders.rails import EXTERNAL, payout_rail
from kernel.rules.current import Facts

State = Payout.State


def payout_of(order: Order) -> Payout | None:
    """Costs no query for an order without one."""
    return order.payout if order.payout_state else None


def payout_open(change: OrderChange, facts: Facts) -> None:
    """For an order that has just settled, on the terms that stood when it was allowed."""
    order, seller = change.order, facts.seller
    method = facts.wallet.payouts or (EXTERNAL if seller.paid_on_receipt else "")
    if not method:
        return
    order.payout = payout = Payout(
        id=PAYOUT_PREFIX + purchase_id(order),
        order=order,
        wallet_id=order.wallet_id,
        method=method,
        amount=order.total,
        account_id=seller.account,
        account_seen_id=seller.account,
        net_days=seller.net_days,
    )
    if not seller.paid_on_receipt:
        payout.due_at = change.now + timedelta(days=payout.net_days)
    _schedule(change, payout)


def payout_goods_settled(change: OrderChange) -> None:
    """The order was received, closed or declined: no more is coming, so what is left is owed."""
    payout = payout_of(change.order)
    if payout and payout.state == State.SCHEDULED and payout.due_at is None:
        payout.due_at = change.now + timedelta(days=payout.net_days)
        _schedule(change, payout)


def money_may_have_left(order: Order) -> bool:
    """With no payout, `order.settled` has told another system to pay."""
    payout = payout_of(order)
    return payout is None or payout.state in (State.SENT, State.PAID)


def check_not_in_flight(order: Order) -> None:
    if order.payout_state == State.SENT:
        raise ConflictError(
            "payout_in_flight",
            "The payout has been sent and its result is not known, so nothing can have come back. "
            "Refund the order once it is paid or has failed.",
        )


def payout_refunded(change: OrderChange, refund: Refund) -> None:
    """A refund lowers what is still owed. Once that is paid, a person says that it came back."""
    payout = payout_of(change.order)
    if payout is None:
        return
    if payout.unsent:
        payout.amount -= refund.amount
        if payout.amount:
            payout_record(change, payout, "payout.lowered", refund=refund.id)
        else:
            payout_move(change, payout, State.CANCELLED, refund=refund.id)
    elif payout.state == State.PAID and change.actor.user:
        recovery = change.entry(
            LedgerEntry.Kind.RECOVERY,
            debit=rail_account(payout.method),
            credit=payee_account(change.order.payee),
            amount=refund.amount,
            cause=refund.id,
        )
        payout_record(change, payout, "payout.recovered", recovery, refund=refund.id)


def payout_fall_due(change: OrderChange) -> None:
    payout = change.order.payout
    if payout.state == State.SCHEDULED and payout.due_at and payout.due_at <= change.now:
        _schedule(change, payout)


def payouts_fall_due() -> None:
    ripe = Payout.objects.filter(state=State.SCHEDULED, due_at__lte=clock.now())
    for order_id in list(ripe.values_list("order_id", flat=True)):
        with skipping_damage(order_id), changing(order_id, SYSTEM) as change:
            payout_fall_due(change)
            change.save()


def payout_move(
    change: OrderChange, payout: Payout, state: State, /, *entries: LedgerEntry, **data: object
) -> None:
    payout.state = change.order.payout_state = state
    payout.changed_at = change.now
    payout_record(change, payout, f"payout.{state}", *entries, **data)
    if state == State.DUE:
        payout_rail(payout.method).send_on_commit(payout.order_id)


def payout_record(
    change: OrderChange, payout: Payout, action: str, /, *entries: LedgerEntry, **data: object
) -> None:
    """Every event states the whole payout, so that replay can hold the row against the last."""
    payout.save(force_insert=payout._state.adding)
    change.post(action, *entries, payout=payout_stated(payout), **data)


def payout_stated(payout: Payout) -> dict[str, object]:
    return {
        "id": payout.id,
        "method": payout.method,
        "state": payout.state,
        "amount": payout.amount,
        "account": payout.account_id,
        "account_seen": payout.account_seen_id,
        "net_days": payout.net_days,
        "due_at": payout.due_at and to_micros(payout.due_at),
        "reference": payout.reference,
    }


def _schedule(change: OrderChange, payout: Payout) -> None:
    is_due = payout.due_at is not None and payout.due_at <= change.now
    payout_move(change, payout, State.DUE if is_due else State.SCHEDULED)
