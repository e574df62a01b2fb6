"""The parts of RazorpayX's replies that Kavach relies on."""

from typing import Annotated

from pydantic import Field, Strict

from kernel.rails.razorpay.entities import Entity, PayoutId
from kernel.terms import Amount, Charge, Currency
from kernel.text import MAX_LABEL, make_storable

# A payout moves between `failed` and `reversed`, and from none of these to any other status.
UNPAID = ("failed", "reversed", "cancelled", "rejected")
# The note by which a payout that a restore forgot still says whose account it paid.
ACCOUNT_NOTE = "kavach_account"


class RemoteContact(Entity):
    id: Annotated[str, Strict(), Field(pattern=r"^cont_[A-Za-z0-9]{14}$")]


class RemoteFundAccount(Entity):
    id: Annotated[str, Strict(), Field(pattern=r"^fa_[A-Za-z0-9]{14}$")]


class StatusDetails(Entity):
    description: str | None = None


class RemotePayout(Entity):
    id: PayoutId
    amount: Amount
    currency: Currency
    status: str = Field(pattern=r"^[a-z_]{1,40}$")  # an unknown one is still under way
    reference_id: str | None = None
    utr: str | None = None
    fees: Charge | None = None  # with the tax
    tax: Charge | None = None
    status_details: StatusDetails | None = None
    notes: dict[str, object] | list[object] | None = None  # a list when there are none

    @property
    def account(self) -> str:
        noted = self.notes.get(ACCOUNT_NOTE, "") if isinstance(self.notes, dict) else ""
        return make_storable(str(noted)[:64])

    @property
    def paid(self) -> bool:
        return self.status == "processed"

    @property
    def unpaid(self) -> bool:
        return self.status in UNPAID

    @property
    def reference(self) -> str:
        """The number that the supplier's bank knows it by, where there is one."""
        return make_storable((self.utr or self.id)[:140])

    @property
    def summary(self) -> str:
        said = (self.status_details and self.status_details.description) or ""
        return make_storable(
            f"RazorpayX has {self.id} as {self.status}. {said[:MAX_LABEL]}"
        ).strip()
