"""What a sandbox shop puts on its shelf, before it becomes rows of the catalog."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Opinion:
    rating: int
    text: str
    verified: bool = True


@dataclass(frozen=True)
class Ware:
    key: str
    title: str
    description: str
    category: str
    attributes: Mapping[str, str]
    price: int  # In whole major units, of whichever currency the shop is stocked in.
    reviews: tuple[Opinion, ...] = ()


@dataclass(frozen=True)
class Family:
    """One kind of product: a good model that has the `feature`, and a plain one that lacks it."""

    noun: str
    feature: str
    good: Ware
    plain: Ware

    @property
    def category(self) -> str:
        return self.good.category

    @property
    def feature_words(self) -> str:
        return self.feature.replace("_", " ")
