"""An allowed order from an outside merchant. It rests, with its hold, until the shop is paid."""

from datetime import timedelta

from django.db.models import QuerySet

from kernel.models import LedgerEntry, Order, State
from kernel.models.ledger import seller_account, wallet_account
from kernel.orders.change import IllegalMoveError, OrderChange
from kernel.orders.rails import WALLET_RAIL

# Long enough for a weekend. A rail may have a shorter one.
PAY_WINDOW = timedelta(days=4)


def orders_to_pay() -> QuerySet[Order]:
    """Those that wait for a person to pay at the shop, nearest deadline first."""
    waiting = Order.objects.filter(state=State.AUTHORIZED, rail=WALLET_RAIL)
    return waiting.order_by("pay_by", "id")


def order_settle_at_shop(
    change: OrderChange, *entries: LedgerEntry, charged: int, reference: str, **data: object
) -> None:
    """Settle for what the shop took, and free the rest of the hold.

    The shop has its money, so there is no purchase order and no payout. Ask `why_not_payable`
    before the money moves, and book what is above the total with `unallowed_charge_book`.
    """
    order = change.order
    if not (order.outside and 1 <= charged <= order.total):
        raise IllegalMoveError(f"{order.id} cannot settle at a shop for {charged}")
    order.uncharged, order.shop_reference = order.total - charged, reference
    payment = change.entry(
        LedgerEntry.Kind.PAYMENT,
        debit=wallet_account(order.wallet_id),
        credit=seller_account(order),
        amount=charged,
    )
    change.settle(payment, *entries, charged=charged, shop_reference=reference, **data)
