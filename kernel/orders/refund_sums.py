"""What a refund is for: a sum, some lines, or what the supplier owes for missing goods."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from kernel.errors import ConflictError, InvalidError
from kernel.goods import Units
from kernel.models import Order, Refund
from kernel.orders.lines import check_lines, order_goods


@dataclass(frozen=True)
class RefundSum:
    """The fields of a `Refund` that say how much it is, and what for."""

    amount: int
    lines: dict[str, int] = field(default_factory=dict)
    returned: dict[str, int] = field(default_factory=dict)
    restores: int = 0


@dataclass(frozen=True)
class Earlier:
    """An order's refunds that are done or under way, added up."""

    ids: list[str]
    amount: int
    lines: Counter[str]
    returned: Counter[str]
    # What the supplier owes, and no refund under way covers.
    owed: int

    @classmethod
    def of(cls, order: Order) -> Self:
        refunds = list(order.refunds.exclude(status=Refund.Status.FAILED).order_by("id"))
        owed = order.fulfilment.owed if order.purchase_order else 0
        covered = sum(each.restores for each in refunds if each.status == Refund.Status.PENDING)
        return cls(
            ids=[each.id for each in refunds],
            amount=sum(each.amount for each in refunds),
            lines=sum((Counter(each.lines) for each in refunds), Counter()),
            returned=sum((Counter(each.returned) for each in refunds), Counter()),
            owed=max(owed - covered, 0),
        )


def sum_of_amount(order: Order, amount: int) -> RefundSum:
    """Money that comes back pays off what the supplier owes first."""
    earlier = Earlier.of(order)
    if amount == earlier.owed:
        return sum_owed(order)
    return RefundSum(amount, restores=min(amount, earlier.owed))


def sum_owed(order: Order) -> RefundSum:
    earlier = Earlier.of(order)
    if not earlier.owed:
        raise ConflictError("nothing_owed", "The supplier owes nothing for this order.")
    lines = _not_kept(order, earlier) - earlier.lines
    return RefundSum(earlier.owed, lines=dict(lines), restores=earlier.owed)


def sum_of_lines(order: Order, lines: Units) -> RefundSum:
    """These goods with their tax, and no shipping.

    Goods that have come are returns, unless the supplier still owes for missing ones of that kind.
    """
    earlier, goods = Earlier.of(order), order_goods(order)
    received = Counter(order.fulfilment.received if order.purchase_order else {})
    has_ended = order.purchase_order and not order.fulfilment.open
    not_kept = _not_kept(order, earlier) if has_ended else Counter()
    done = earlier.lines if earlier.owed else earlier.lines | not_kept
    units = Counter(check_lines(order, lines, done=done, verb="refunded"))
    if not units:
        raise InvalidError("nothing_refunded", "Name at least one unit to refund.", "line")

    def value(more: Units) -> int:
        return sum(
            goods.value(id, done[id] + quantity) - goods.value(id, done[id])
            for id, quantity in more.items()
        )

    missing = units & (not_kept - done)
    returned = (units - missing) & (received - earlier.returned)
    amount = value(units)
    # A return never eats into what is owed for missing goods: that is paid off first.
    spare = order.charged - earlier.amount - earlier.owed
    restores = min(max(value(missing), amount - spare), earlier.owed)
    return RefundSum(amount, dict(units), dict(returned), restores)


def _not_kept(order: Order, earlier: Earlier) -> Counter[str]:
    return Counter(order_goods(order).missing(order.fulfilment.received)) + earlier.returned
