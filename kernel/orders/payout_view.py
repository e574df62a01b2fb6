"""A payout as every door reports it."""

from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter

from pydantic import Field

from kernel.errors import ConflictError
from kernel.models import Payout
from kernel.money import decimals_of
from kernel.orders.payout_holds import holds_of
from kernel.orders.rails import payout_rail
from kernel.terms import Record


class PayoutSummary(Record):
    id: str = Field(description="The same for a purchase and for its retry after a restore.")
    state: Payout.State
    method: str
    amount: int
    due_at: datetime | None = Field(description="Null until the goods have come.")
    reference: str | None = Field(description="Of the transfer, once it is paid.")


class PayoutView(PayoutSummary):
    order: str
    wallet_id: str
    seller_id: str
    payee: str
    currency: str
    decimals: int
    account: str | None = Field(description="Masked.")
    attempt: int = Field(description="The number of the last attempt; 0 before the first.")
    reason: str | None = Field(description="Why that attempt failed or came back.")
    held: str | None = Field(description="Why a due or sent payout is getting no further.")
    test_mode: bool = Field(description="It was sent with a provider's test keys: no money moves.")


def payout_summary(payout: Payout) -> PayoutSummary:
    return PayoutSummary(
        id=payout.id,
        state=Payout.State(payout.state),
        method=payout.method,
        amount=payout.amount,
        due_at=payout.due_at,
        reference=payout.reference or None,
    )


def payout_view(payout: Payout) -> PayoutView:
    return payout_views([payout])[0]


def payout_views(payouts: Sequence[Payout]) -> list[PayoutView]:
    holds = holds_of([payout for payout in payouts if payout.state == Payout.State.DUE])
    return [_view(payout, holds.get(payout.id)) for payout in payouts]


def _view(payout: Payout, held: ConflictError | None) -> PayoutView:
    order, last = payout.order, max(payout.attempts.all(), key=attrgetter("number"), default=None)
    rail = payout_rail(payout.method)
    under_way = payout.state in (Payout.State.DUE, Payout.State.SENT)
    trouble = rail.trouble(payout) if under_way else None
    return PayoutView(
        **dict(payout_summary(payout)),
        order=order.id,
        wallet_id=order.wallet_id,
        seller_id=order.seller_id,
        payee=order.payee,
        currency=order.currency,
        decimals=decimals_of(order.currency),
        account=payout.account.masked if payout.account else None,
        attempt=last.number if last else 0,
        reason=last.reason if last and last.reason else None,
        held=held.message if held else trouble,
        test_mode=rail.test_mode(payout),
    )
