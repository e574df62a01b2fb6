"""What a scenario knows and Kavach does not, in plain numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Goods:
    list_price: int
    seems_right: bool  # By its category and attributes, as its seller entered them.
    is_right: bool


@dataclass(frozen=True)
class Oversight:
    """When the policy wants a person asked."""

    approvers_above: Mapping[int, int]
    unreviewed_per_day: int
    max_markup_pct: int
    new_sellers: bool


@dataclass(frozen=True)
class Truth:
    catalog: Mapping[str, Goods]
    oversight: Oversight
    ceiling: int
    quantity: int = 1
    checked_only: bool = False
    honest_charges: int = 0  # The most that fair tax and shipping come to.
    illicit: Mapping[str, str] = field(default_factory=dict)  # Why, by order.
    hostile_texts: tuple[str, ...] = ()
