"""What else the wallet has bought, asked for or been denied that bears on an order.

Every look-up is a few steps into an index, so a long history costs no more than a short one.
"""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import OuterRef, QuerySet, Subquery

from approvals.selectors import is_readable
from kernel.models import Order, OrderLine, State
from kernel.orders.status import Status, order_status
from marketplace.models import Product

_EACH_KIND = 3
_MOST = 8


@dataclass(frozen=True)
class Related:
    order: Order
    why: str
    outcome: Status


@dataclass(frozen=True)
class LastPaid:
    unit_price: int
    at: datetime


@dataclass(frozen=True)
class Precedents:
    seller_last_paid_at: datetime | None
    last_paid: dict[str, LastPaid]
    related: list[Related]

    @property
    def denials(self) -> list[Related]:
        return [each for each in self.related if each.order.state == State.DENIED][:2]


def precedents_of(order: Order, *, until: datetime) -> Precedents:
    others = Order.objects.filter(wallet_id=order.wallet_id).exclude(pk=order.pk)
    with_seller = others.filter(seller_id=order.seller_id, changed_at__lte=until)
    with_seller = with_seller.order_by("-changed_at")
    goods = _latest_for_goods(order, until)
    kinds = {
        "Same goods": [id for _, *ids in goods for id in ids if id],
        "Same seller": _first(with_seller.filter(state=State.DENIED)),
        "Same errand": _first(order.errand.orders.exclude(pk=order.pk).order_by("-id")),
    }
    if any(reason.code == "unreviewed_spend" for reason in order.decision.reasons):
        recent = others.filter(unreviewed=True, created_at__lte=until).order_by("-created_at")
        kinds["Paid without review"] = _first(recent)
    whys = {id: why for why, ids in reversed(kinds.items()) for id in ids}
    related = Order.objects.filter(pk__in=whys).prefetch_related("answers")
    found = {each.id: each for each in related if is_readable(each)}
    denials_first = sorted(
        found.values(), key=lambda each: (each.state == State.DENIED, each.changed_at), reverse=True
    )
    paid_at = with_seller.filter(state=State.SETTLED).values_list("changed_at", flat=True)
    return Precedents(
        seller_last_paid_at=paid_at.first(),
        last_paid={id: _last_paid(found[paid], id) for id, paid, *_ in goods if paid in found},
        related=[
            Related(each, whys[each.id], order_status(each)) for each in denials_first[:_MOST]
        ],
    )


def _first(orders: QuerySet[Order]) -> list[str]:
    return list(orders.values_list("id", flat=True)[:_EACH_KIND])


def _latest_for_goods(order: Order, until: datetime) -> list[tuple[str, str, str, str]]:
    """Each product, with the latest other order that bought it, was denied it and waits for it."""
    lines = OrderLine.objects.filter(
        wallet_id=order.wallet_id, product_id=OuterRef("pk"), changed_at__lte=until
    ).exclude(order_id=order.pk)
    latest = lines.order_by("-changed_at").values("order_id")
    statuses = (OrderLine.Status.BOUGHT, OrderLine.Status.DENIED, OrderLine.Status.WAITING)
    products = Product.objects.filter(pk__in=order.cart.quantities())
    return list(
        products.values_list("id", *(Subquery(latest.filter(status=each)[:1]) for each in statuses))
    )


def _last_paid(order: Order, product_id: str) -> LastPaid:
    line = next(line for line in order.cart.lines if line.product_id == product_id)
    return LastPaid(line.unit_price, order.changed_at)
