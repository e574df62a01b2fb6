"""What search asks of an index, in terms that both databases can answer."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from django.db.backends.base.base import BaseDatabaseWrapper

from marketplace.fulltext.attributes import Required, plain_name, plain_value

_PLAIN_INDEXES = {
    "marketplace_product_by_title": "lower(title)",
    "marketplace_product_by_sku": "lower(sku)",
    "marketplace_product_by_category": "category",
}

# Hops along the index from one category to the next, so the number of products does not matter.
_CATEGORIES = """
    WITH RECURSIVE found(name) AS (
        SELECT min(category) FROM marketplace_product
        UNION ALL
        SELECT (SELECT min(category) FROM marketplace_product WHERE category > name)
        FROM found WHERE name IS NOT NULL
    )
    SELECT name FROM found WHERE name IS NOT NULL
"""


@dataclass(frozen=True)
class Scope:
    """The listed products that a search may return. No categories means any."""

    currency: str
    seller_ids: Sequence[str]
    categories: Sequence[str]
    required: Sequence[Required] = ()
    category_checked: bool = False


@dataclass(frozen=True)
class AtLeast:
    """So many of these words, whichever they are."""

    count: int
    words: Sequence[str]

    def written(self, quote: str, both: str, either: str) -> str:
        """In an index's syntax, as so many of the first half and the rest of the second.

        An index reads a word's matches each time it is named, which listing every choice repeats.
        """
        if self.count in (1, len(self.words)):
            joiner = either if self.count == 1 else both
            return f"({joiner.join(quote + word + quote for word in self.words)})"
        middle = len(self.words) // 2
        first, second = self.words[:middle], self.words[middle:]
        ways = []
        for count in range(max(0, self.count - len(second)), min(self.count, len(first)) + 1):
            halves = AtLeast(count, first), AtLeast(self.count - count, second)
            ways.append(
                both.join(half.written(quote, both, either) for half in halves if half.count)
            )
        return f"({either.join(ways)})"


@dataclass(frozen=True)
class Match:
    title: AtLeast | None = None
    anywhere: AtLeast | None = None


class Hit(NamedTuple):
    """Sorts best first: among equal matches, a shorter title is more about the words."""

    title_length: int
    price: int
    product_id: str


class Index(ABC):
    HIT = "length(p.title), p.price, p.id"
    # That the product may have an attribute `a` of a plain name and value, and that it is checked.
    has_attribute: ClassVar[str]
    is_checked: ClassVar[str]
    create: ClassVar[Sequence[str]]
    drop: ClassVar[Sequence[str]]

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection

    def install(self) -> None:
        for name, expression in _PLAIN_INDEXES.items():
            self.run(f"CREATE INDEX {name} ON marketplace_product ({expression})")
        for statement in self.create:
            self.run(statement)

    def remove(self) -> None:
        for statement in [*self.drop, *(f"DROP INDEX IF EXISTS {name}" for name in _PLAIN_INDEXES)]:
            self.run(statement)

    def sellers(self, sandbox: bool, among: Collection[str]) -> list[str]:
        """None named means any. What is kept of outside merchants' goods is no catalog."""
        sql = "SELECT id FROM marketplace_seller WHERE sandbox = %s AND domain = ''"
        if among:
            sql += f" AND id IN ({_marks(among)})"
        return [seller_id for (seller_id,) in self.run(sql, [sandbox, *among])]

    def categories(self) -> list[str]:
        return [name for (name,) in self.run(_CATEGORIES)]

    def where(self, scope: Scope) -> tuple[str, list[str]]:
        sql = f"p.listed AND p.currency = %s AND p.seller_id IN ({_marks(scope.seller_ids)})"
        params = [scope.currency, *scope.seller_ids, *scope.categories]
        if scope.categories:
            sql += f" AND p.category IN ({_marks(scope.categories)})"
        if scope.category_checked:
            sql += " AND p.category_checked"
        for name, value, checked in scope.required:
            sql += (
                f" AND EXISTS ({self.has_attribute} AND {self.is_checked if checked else 'TRUE'})"
            )
            params += [plain_name(name), plain_value(value)]
        return sql, params

    def named(self, text: str, scope: Scope, limit: int) -> list[Hit]:
        """Products whose whole title or SKU is this text."""
        where, params = self.where(scope)
        rows = self.run(
            "WITH p AS MATERIALIZED ("
            " SELECT id, title, price, listed, currency, seller_id, category,"
            " category_checked, attributes, checked_attributes"
            " FROM marketplace_product WHERE lower(title) = lower(%s) OR lower(sku) = lower(%s)"
            f") SELECT {self.HIT} FROM p WHERE {where} LIMIT %s",
            [text, text, *params, limit],
        )
        return [Hit(*row) for row in rows]

    def run(self, sql: str, params: Sequence[str | int] | None = None) -> list[tuple[Any, ...]]:
        with self.connection.cursor() as cursor:
            cursor.execute(sql, params)
            return list(cursor.fetchall()) if cursor.description else []

    @abstractmethod
    def is_installed(self) -> bool: ...

    @abstractmethod
    def tidy(self) -> None:
        """Make the index quick to read again after a large import."""

    @abstractmethod
    def matching(self, match: Match, scope: Scope, limit: int) -> list[Hit]:
        """The first matches that the index comes to, unranked, so that it can stop early."""

    @abstractmethod
    def reviews_with(self, word: str, product_id: str) -> list[int]: ...


def _marks(values: Collection[str]) -> str:
    return ", ".join(["%s"] * len(values))
