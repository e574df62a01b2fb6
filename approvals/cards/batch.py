"""What cards need besides their orders, read for them all when the first one asks."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from approvals.cards.precedents import Precedents, precedents_of
from kernel.models import Order, Quote
from kernel.orders.answers import approvers_in


class Batch:
    def __init__(self, orders: Collection[Order]) -> None:
        self._orders = orders
        self._approvers: dict[str, set[str]] = {}

    @cached_property
    def precedents(self) -> dict[str, Precedents]:
        return precedents_of(self._orders)

    @cached_property
    def quotes(self) -> dict[str, list[Quote]]:
        """By errand, cheapest first."""
        quotes = Quote.objects.filter(errand__in={order.errand_id for order in self._orders})
        by_errand = defaultdict(list)
        for quote in quotes.defer("token").order_by("total", "id"):
            by_errand[quote.errand_id].append(quote)
        return by_errand

    def approvers(self, group: str) -> set[str]:
        if group not in self._approvers:
            self._approvers[group] = set(approvers_in(group).values_list("username", flat=True))
        return self._approvers[group]
