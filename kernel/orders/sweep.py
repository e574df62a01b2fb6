"""What time alone brings about. Every step is safe to run twice, or in two processes at once."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Sum

from kernel import clock
from kernel.models import Order, Wallet
from kernel.orders.at_shop import orders_to_pay
from kernel.orders.damage import CORRUPTION_ERRORS
from kernel.orders.following import follow_recent_changes
from kernel.orders.payouts import payouts_fall_due
from kernel.orders.waiting import expire_if_overdue, waiting_orders
from kernel.store import locks
from kernel.store.decision_inputs import UNREVIEWED_WINDOW


def orders_sweep() -> int:
    """Expire the orders that nobody answered or paid in time, and return how many there were."""
    overdue = [
        *waiting_orders().filter(deadline__lte=clock.now()).values_list("id", flat=True),
        *orders_to_pay().filter(pay_by__lte=clock.now()).values_list("id", flat=True),
    ]
    expired, faults = 0, []
    for order_id in overdue:
        try:
            with transaction.atomic():
                expired += expire_if_overdue(locks.lock_order(order_id))
        except CORRUPTION_ERRORS as fault:
            # It stays first in line, and must not keep others' holds.
            fault.add_note(f"Order {order_id} could not be expired; run `kavach audit verify`.")
            faults.append(fault)
    _retire_unreviewed_spend()
    follow_recent_changes()
    payouts_fall_due()
    if faults:
        raise faults[0]
    return expired


def _retire_unreviewed_spend() -> None:
    """Take day-old orders out of each wallet's running sum.

    A checkout subtracts whatever is still left in, so this is for its speed and not its answer.
    """
    old = Order.objects.filter(unreviewed=True, created_at__lte=clock.now() - UNREVIEWED_WINDOW)
    wallets = Wallet.objects.filter(Exists(old.filter(wallet=OuterRef("pk"))), unreviewed__gt=0)
    for wallet_id in list(wallets.values_list("id", flat=True)):
        with transaction.atomic():
            locks.lock(Wallet, wallet_id)
            orders = old.filter(wallet_id=wallet_id)
            total = orders.aggregate(total=Sum(F("total") - F("uncharged"), default=0))["total"]
            orders.update(unreviewed=False)
            Wallet.objects.filter(pk=wallet_id).update(unreviewed=F("unreviewed") - total)
