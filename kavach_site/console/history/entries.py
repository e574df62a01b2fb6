"""An event as it is told, and what every kind of event needs for its words."""

from dataclasses import dataclass, field
from typing import Any

from kavach_site.console.common.display import Tone
from kavach_site.console.history.rule_table import RuleRow
from kernel.models import Event
from kernel.money import format_amount
from marketplace.models import Product

Data = dict[str, Any]


@dataclass
class Entry:
    event: Event
    title: str
    tone: Tone = "plain"
    text: str = ""
    # Someone else's own words.
    said: str = ""
    # The name, the value before and the value after.
    changes: list[tuple[str, str, str]] = field(default_factory=list)
    values: list[tuple[object, str]] = field(default_factory=list)
    rules: list[RuleRow] = field(default_factory=list)
    firewall: list[Data] = field(default_factory=list)
    entries: list[Data] = field(default_factory=list)
    # Each product's title as a decision recorded it, by id.
    titles: dict[str, str] = field(default_factory=dict)

    @property
    def by(self) -> str:
        """An agent is the actor of every step that its requests set off, so it goes unnamed."""
        return "" if self.event.actor.startswith("agent:") else self.event.actor


class Goods:
    """A product's name in a story: its id, until one query has fetched every title."""

    def __init__(self, product_id: str) -> None:
        self.name = product_id

    def __str__(self) -> str:
        return self.name


class Narration:
    def __init__(self, currency: str) -> None:
        self.currency = currency
        self._goods: dict[str, Goods] = {}

    def name_products(self, recorded: dict[str, str]) -> None:
        """The log has titles only for what was ordered; the rest go by today's catalog."""
        today = Product.objects.filter(pk__in=self._goods).values_list("id", "title")
        for product_id, title in today:
            self._goods[product_id].name = recorded.get(product_id, title)

    def _product(self, product_id: str) -> Goods:
        return self._goods.setdefault(product_id, Goods(product_id))

    def _money(self, amount: int) -> str:
        return format_amount(amount, self.currency) if self.currency else str(amount)

    def _line(self, product_id: str, quantity: int, price: int | None) -> tuple[Goods, str]:
        each = f" at {self._money(price)}" if price else ""
        return self._product(product_id), f"{quantity:,} unit{'s' * (quantity != 1)}{each}"

    def _units(self, lines: dict[str, int]) -> list[tuple[object, str]]:
        return [self._line(product_id, units, None) for product_id, units in lines.items()]
