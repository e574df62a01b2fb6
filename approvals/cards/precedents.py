"""What else the wallet has bought, asked for or been denied that bears on an order.

Five queries serve any number of orders. Every look-up is a few steps into an index, so a long
history costs no more than a short one.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Value, When

from approvals.selectors import is_readable
from kernel.models import Order, OrderLine, State
from kernel.orders.status import Status, order_status

_EACH_KIND = 3
_MOST = 8
_FOR_EVER = datetime(9999, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Related:
    order: Order
    why: str

    @cached_property
    def outcome(self) -> Status:
        return order_status(self.order)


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


@dataclass
class _Leads:
    """One order's precedents, by id."""

    seller_last_paid_at: datetime | None
    last_bought: dict[str, str]
    whys: dict[str, str]

    def add(self, why: str, order_ids: Collection[str | None]) -> None:
        for id in filter(None, order_ids):
            self.whys.setdefault(id, why)

    def follow(self, found: dict[str, Order]) -> Precedents:
        related = [Related(found[id], why) for id, why in self.whys.items() if id in found]
        related.sort(
            key=lambda each: (each.order.state == State.DENIED, each.order.changed_at), reverse=True
        )
        last_paid = {
            product_id: _last_paid(found[id], product_id)
            for product_id, id in self.last_bought.items()
            if id in found
        }
        return Precedents(self.seller_last_paid_at, last_paid, related[:_MOST])


def precedents_of(orders: Collection[Order]) -> dict[str, Precedents]:
    """For each order: as of now while it waits, and after that as of when it was decided."""
    leads = _leads(orders)
    related = Order.objects.filter(pk__in={id for each in leads.values() for id in each.whys})
    related = related.select_related("fulfilment").prefetch_related("answers")
    found = {each.id: each for each in related if is_readable(each)}
    return {id: each.follow(found) for id, each in leads.items()}


def _leads(orders: Collection[Order]) -> dict[str, _Leads]:
    ids = [order.id for order in orders]
    leads = {id: _Leads(None, {}, {}) for id in ids}
    for id, product_id, bought, *others in _latest_for_goods().filter(order__in=ids):
        leads[id].last_bought[product_id] = bought
        leads[id].add("Same goods", [bought, *others])

    by_errand = defaultdict(list)
    siblings = Order.objects.filter(errand__in={order.errand_id for order in orders})
    for errand_id, id in siblings.order_by("-id").values_list("errand", "id"):
        by_errand[errand_id].append(id)

    latest = {id: rest for id, *rest in _latest_in_wallet().filter(pk__in=ids)}
    for order in orders:
        own = leads[order.id]
        own.seller_last_paid_at, *others = latest[order.id]
        own.add("Same seller", others[:_EACH_KIND])
        in_errand = [id for id in by_errand[order.errand_id] if id != order.id]
        own.add("Same errand", in_errand[:_EACH_KIND])
        if any(reason.code == "unreviewed_spend" for reason in order.decision.reasons):
            own.add("Bought without review", others[_EACH_KIND:])
    return leads


# These two are built once, since building them costs more than running them.


@cache
def _latest_for_goods() -> QuerySet[Any, Any]:
    """Each line, with the latest other order that bought its product, was denied it and waits."""
    others = OrderLine.objects.filter(
        wallet=OuterRef("wallet"), product=OuterRef("product"), changed_at__lte=OuterRef("until")
    ).exclude(order=OuterRef("order"))
    latest = others.order_by("-changed_at").values("order")
    statuses = (OrderLine.Status.BOUGHT, OrderLine.Status.DENIED, OrderLine.Status.WAITING)
    return OrderLine.objects.alias(until=_until("order__")).values_list(
        "order", "product", *(Subquery(latest.filter(status=each)[:1]) for each in statuses)
    )


@cache
def _latest_in_wallet() -> QuerySet[Any, Any]:
    """Each order, with its seller's last payment and denials, and the last unreviewed orders."""
    others = Order.objects.filter(wallet=OuterRef("wallet")).exclude(pk=OuterRef("pk"))
    with_seller = others.filter(seller=OuterRef("seller"), changed_at__lte=OuterRef("until"))
    with_seller = with_seller.order_by("-changed_at")
    unreviewed = others.filter(unreviewed=True, created_at__lte=OuterRef("until"))
    return Order.objects.alias(until=_until()).values_list(
        "id",
        Subquery(with_seller.filter(state=State.SETTLED).values("changed_at")[:1]),
        *_first_few(with_seller.filter(state=State.DENIED)),
        *_first_few(unreviewed.order_by("-created_at")),
    )


def _until(order: str = "") -> Case:
    waits = When(**{f"{order}state": State.AWAITING_APPROVAL}, then=Value(_FOR_EVER))
    return Case(waits, default=F(f"{order}changed_at"))


def _first_few(orders: QuerySet[Order]) -> list[Subquery]:
    return [Subquery(orders.values("id")[nth : nth + 1]) for nth in range(_EACH_KIND)]


def _last_paid(order: Order, product_id: str) -> LastPaid:
    line = next(line for line in order.cart.lines if line.product_id == product_id)
    return LastPaid(line.unit_price, order.changed_at)
