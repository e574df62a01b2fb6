"""The parts of Razorpay's replies that Kavach relies on. Other fields are dropped unread."""

from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, Strict

from kernel.terms import Amount, Charge, Currency

# The SDK puts ids into paths unescaped, so their form is checked wherever one comes in.
OrderId = Annotated[str, Strict(), Field(pattern=r"^order_[A-Za-z0-9]{14}$")]
PaymentId = Annotated[str, Strict(), Field(pattern=r"^pay_[A-Za-z0-9]{14}$")]
PayoutId = Annotated[str, Strict(), Field(pattern=r"^pout_[A-Za-z0-9]{14}$")]
RefundId = Annotated[str, Strict(), Field(pattern=r"^rfnd_[A-Za-z0-9]{14}$")]


class Entity(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")


class RemoteOrder(Entity):
    id: OrderId
    amount: Amount
    currency: Currency
    receipt: str | None = None
    created_at: int


class RemotePayment(Entity):
    id: PaymentId
    order_id: OrderId | None = None
    amount: Amount
    currency: Currency
    status: str
    # Tells money that was taken and refunded from an authorisation that lapsed.
    captured: bool = False
    amount_refunded: Charge = 0

    @property
    def understood(self) -> bool:
        return self.status in ("created", "authorized", "captured", "refunded", "failed")

    @property
    def taken(self) -> bool:
        return self.captured or self.status == "captured"


class RemoteRefund(Entity):
    id: RefundId
    payment_id: PaymentId
    amount: Amount
    status: str  # any but `processed` and `failed` is still under way
    receipt: str | None = None


EntityT = TypeVar("EntityT", bound=Entity)


class Collection(Entity, Generic[EntityT]):
    items: list[EntityT]
