"""The shape of each tool's reply, for its output schema. A reply leaves out what is empty."""

from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, SkipJsonSchema
from pydantic_core import core_schema

from kernel.describe import MandateView, QuoteView
from kernel.models import State
from kernel.orders.describe import ProductName
from kernel.orders.fulfilment_status import FulfilmentView
from kernel.orders.payout_view import PayoutSummary
from kernel.terms import Reply


class Shape(BaseModel):
    """What any reply may hold. Some hosts check a tool error against the schema too."""

    next: str = Field(description="What to do now.")
    notice: str
    cut: str = Field(description="What was shortened or left out.")
    code: str = Field(description="With `message`, why the call failed.")
    message: str
    param: str = Field(description="The argument at fault.")


class Mandate(MandateView):
    agent_id: SkipJsonSchema[str]
    revoked: SkipJsonSchema[bool]
    remaining_text: str


class Mandates(Shape):
    mandates: list[Mandate]


class BudgetRequest(Shape):
    request_id: str
    state: str
    answer: str = Field(description="Why an owner declined it.")


class Errand(Shape):
    errand_id: str


class Product(BaseModel):
    product_id: str
    seller_id: str
    price: int
    price_text: str
    pricing: str = Field(description="Minimum order, quantity breaks, discount and tax.")
    unit: str = Field(description="What a quantity of 1 is.")
    stock: int
    quarantined: bool
    weak_match: bool = Field(description="It lacks some of the query's words.")
    title: str
    sku: str
    category: str
    attributes: str
    checked_by_staff: str
    description: str


class Products(Shape):
    products: list[Product]


class Review(BaseModel):
    rating: int
    verified: bool
    text: str
    quarantined: bool


class Reviews(Shape):
    reviews: list[Review]


class Quote(QuoteView):
    errand_id: SkipJsonSchema[str]
    mandate_id: SkipJsonSchema[str]
    total_text: str


class Heard(Shape):
    reply: Reply
    message: str = Field(description="The seller's words, or why the call failed.")
    quarantined: bool
    differences: list[str] = Field(description="How the quote differs from the offer.")
    quote: Quote
    products: list[ProductName] = Field(description="The goods that the quote is for.")


class Claimed(Shape):
    quote: Quote


class Finding(BaseModel):
    rule: str | None
    code: str
    message: str


class Goods(BaseModel):
    order_id: str
    state: State
    products: list[ProductName]
    quantities: dict[str, int] = Field(description="Units, by product id.")


class Order(Goods, Shape):
    summary: str
    total: int
    charged: int = Field(description="What an outside merchant took.")
    merchant: str
    currency: str
    decimals: int
    ship_to: str
    because: list[Finding]
    payment: dict[str, Any]
    receipt: str
    purchase_order: str
    fulfilment: FulfilmentView
    payout: PayoutSummary


class ListedOrder(Goods):
    status: str
    fulfilment: str
    seller_id: str
    total_text: str
    created_at: str


class Orders(Shape):
    orders: list[ListedOrder]


def output_schema(shape: type[Shape]) -> JsonSchemaValue:
    schema = shape.model_json_schema(schema_generator=_Open)
    return dict(_inlined(schema, schema.pop("$defs", {})))


class _Open(GenerateJsonSchema):
    """No field is promised and none is ruled out, so a host's cached copy outlives an upgrade."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return {"type": "object", "properties": super().model_schema(schema)["properties"]}


def _inlined(part: Any, definitions: JsonSchemaValue) -> Any:
    """Some hosts do not follow `$ref`."""
    if isinstance(part, list):
        return [_inlined(each, definitions) for each in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        return _inlined(definitions[part["$ref"].rpartition("/")[2]], definitions)
    return {name: _inlined(each, definitions) for name, each in part.items()}
