"""The parts of a shop's replies that Kavach reads, which both versions share.

A checkout is kept as evidence by dumping it. So whatever holds or may repeat the address is
either not declared here or excluded from the dump.
"""

from typing import Annotated, Any, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, Strict, ValidationError, model_validator

from agents.suppliers.counterparty import SellerError
from kernel.money import MAX_AMOUNT
from kernel.terms import MAX_LINES, Amount, Charge, Currency, Quantity

T = TypeVar("T")

# It must fit a product's `source_key`, with a prefix.
ShopId = Annotated[str, Field(min_length=1, max_length=190, pattern=r"^[^\x00-\x1f]+$")]
Handle = Annotated[str, Field(min_length=1, max_length=2_000)]
Few = Annotated[list[T], Field(max_length=MAX_LINES, fail_fast=True)]


class Shape(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


S = TypeVar("S", bound=Shape)


def read(kind: type[S], reply: object, noun: str) -> S:
    try:
        return kind.model_validate(reply)
    except ValidationError:
        raise SellerError(f"The shop's {noun} is not in a form that UCP allows.") from None


class Entry(Shape):
    """A service or a capability."""

    version: str = ""
    transport: str = ""
    endpoint: str = ""


class Profile(Shape):
    version: str
    supported_versions: dict[str, str] = {}
    services: dict[str, Few[Entry]] = {}
    capabilities: dict[str, Few[Entry]] = {}


class Message(Shape):
    type: str = ""
    code: str = ""
    severity: str = ""
    path: str = ""


class Envelope(Shape):
    status: str = "success"


class Outcome(Shape):
    """What any reply says of how the call went."""

    ucp: Envelope = Envelope()
    messages: Few[Message] = []


class Unit(Shape):
    display_text: str = Field("", exclude=True)
    # A quantity counts steps of 10 to the minus this.
    scale: int = 0
    increment: Quantity = 1


class Description(Shape):
    plain: str = ""
    markdown: str = ""
    html: str = ""


class Category(Shape):
    value: str
    taxonomy: str = ""


class Choice(Shape):
    name: str
    label: str


class Price(Shape):
    amount: Amount
    currency: Currency


class Availability(Shape):
    available: bool = True


class Described(Shape):
    title: str
    description: Description = Description()
    categories: Few[Category] = []


class Variant(Described):
    id: ShopId
    sku: str = ""
    price: Price
    quantity_unit: Unit = Unit()
    availability: Availability = Availability()
    options: Few[Choice] = []


class Product(Described):
    # Read one by one, so that one which is free or faulty spoils no other.
    variants: list[Any]


class Pagination(Shape):
    has_next_page: bool = False
    cursor: str = ""


class Page(Shape):
    products: list[Any]
    pagination: Pagination = Pagination()


class Total(Shape):
    type: str = Field(max_length=100)
    amount: Annotated[int, Strict(), Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]


class Item(Shape):
    id: ShopId
    title: str = Field(max_length=2_000)
    price: Charge
    quantity_unit: Unit = Unit()


class LineItem(Shape):
    id: Handle
    item: Item
    quantity: Quantity


class Option(Shape):
    id: Handle
    totals: Few[Total]

    @property
    def price(self) -> int:
        stated = [each.amount for each in self.totals if each.type == "total"]
        return sum(stated or [each.amount for each in self.totals])


class Group(Shape):
    id: Handle
    options: Few[Option] = []
    selected_option_id: Handle | None = None


class Destination(Shape):
    id: str = ""
    postal_code: str = ""
    address_country: str = ""


class Method(Shape):
    id: Handle
    type: str = Field(max_length=100)
    line_item_ids: Few[Handle] = []
    groups: Few[Group] = []
    destinations: Few[Destination] = Field([], exclude=True)
    selected_destination_id: str = Field("", exclude=True)


class Fulfillment(Shape):
    methods: Few[Method] = []


class Checkout(Shape):
    id: Handle
    status: str = Field(max_length=100)
    currency: Currency
    line_items: Few[LineItem]
    totals: Few[Total]
    fulfillment: Fulfillment = Fulfillment()
    expires_at: AwareDatetime | None = None
    continue_url: str = Field("", exclude=True)
    messages: Few[Message] = Field([], exclude=True)

    @property
    def shipments(self) -> list[Method]:
        return [each for each in self.fulfillment.methods if each.type == "shipping"]
