"""What Kavach reads of Stripe's objects. Every other field is dropped."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    StrictInt,
)

from kernel.money import MAX_AMOUNT
from kernel.text import make_storable


def _id_of(value: Any) -> Any:
    """Stripe gives some objects whole where it gives others by id."""
    return value.get("id") if isinstance(value, dict) else value


StripeId = Annotated[str, Field(pattern=r"^[\w-]+$", max_length=64), BeforeValidator(_id_of)]
Currency = Annotated[str, Field(pattern=r"^[a-zA-Z]{3}$"), AfterValidator(str.upper)]
Amount = Annotated[StrictInt, Field(ge=0, le=MAX_AMOUNT)]
# The shop chooses these, so whatever they hold must not keep its charge from being booked.
ShopText = Annotated[str, BeforeValidator(lambda text: make_storable(str(text or ""))[:64])]


class Entity(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class Merchant(Entity):
    network_id: ShopText = ""
    name: ShopText = ""


class PendingRequest(Entity):
    amount: Amount
    currency: Currency


class Authorization(Entity):
    id: StripeId
    card: StripeId
    amount: Amount
    currency: Currency
    approved: bool
    status: str
    created: int
    merchant_data: Merchant
    pending_request: PendingRequest | None = None


class Transaction(Entity):
    """Its sign says which way the money went: a refund that is reversed is below zero too."""

    id: StripeId
    card: StripeId
    authorization: StripeId | None = None
    amount: Annotated[StrictInt, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]
    currency: Currency
    created: int
    merchant_data: Merchant


class IssuedCard(Entity):
    id: StripeId
    status: str
    last4: str = Field(pattern=r"^\d{4}$")


class CardSecrets(Entity):
    status: str
    number: SecretStr
    cvc: SecretStr
    exp_month: int
    exp_year: int
    brand: str = ""
    name: str = Field("", validation_alias=AliasPath("cardholder", "name"))
    billing_address: dict[str, str | None] = Field(
        {}, validation_alias=AliasPath("cardholder", "billing", "address")
    )


class Event(Entity):
    id: StripeId
    type: str
    subject: dict[str, Any] = Field(validation_alias=AliasPath("data", "object"))
    card: Annotated[StripeId | None, BeforeValidator(_id_of)] = Field(
        None, validation_alias=AliasPath("data", "object", "card")
    )
