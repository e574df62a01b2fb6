"""What goes into a reader and what comes out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from marketplace.quantities import Break

# Called with a stage ("reading" or "saving"), the rows done and the rows in all.
Progress = Callable[[str, int, int], None]


class CatalogFileError(Exception):
    """The file cannot be read as a whole. `param` names the option that would help."""

    def __init__(
        self, code: str, message: str, param: str = "file", headers: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.param = param
        self.headers = headers


class SkipRowError(Exception):
    """One row is not a product that can be bought. The message is the reason."""


@dataclass(frozen=True)
class ReadOptions:
    currency: str = ""
    category: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # field -> header
    ignore: Sequence[str] = ()  # headers
    locale: str = ""
    encoding: str = ""


@dataclass(frozen=True)
class Column:
    """How a column was used. `name` is the field or the attribute that it fills."""

    header: str
    use: Literal["field", "attribute", "private", "ignored"]
    name: str = ""


@dataclass(frozen=True, slots=True)
class Item:
    row: int
    key: str
    sku: str
    title: str
    description: str
    category: str
    attributes: dict[str, str]
    price: int
    floor_price: int | None
    currency: str
    stock: int | None
    unit: str = ""
    min_quantity: int = 1
    order_multiple: int = 1
    breaks: list[Break] = field(default_factory=list)
    discount: Decimal = Decimal(0)
    tax_rate: Decimal | None = None
    price_includes_tax: bool | None = None


@dataclass(frozen=True, slots=True)
class Skipped:
    """`row` is the number that a spreadsheet shows beside the row."""

    row: int
    reason: str


@dataclass(frozen=True)
class Catalog:
    format: str
    columns: list[Column]
    items: list[Item]
    skipped: list[Skipped]
    notes: list[str]
    unstated: frozenset[str]  # fields of an item that the file has no column for
    families: frozenset[str]  # of every row, skipped ones too

    def mentions(self, key: str) -> bool:
        """Whether some row has the SKU, handle or title that this key was made from."""
        return key.partition(":")[0] in self.families


@dataclass(slots=True)
class Draft:
    """A row in the same terms whatever its format, with every value still text."""

    row: int
    identity: tuple[str, ...]
    fields: dict[str, str]
    attributes: dict[str, str]
    skip: str = ""
    break_of: int | None = None  # the row of the product that this one gives another price for

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")
