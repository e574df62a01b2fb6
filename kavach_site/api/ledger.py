"""The ledger, for the company's own books. It takes a person's token."""

from datetime import datetime

from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

from approvals.feed import START, feed_read
from kavach_site.api.errors import respond, with_errors
from kavach_site.api.paging import PAGE_SIZE, check_cursor
from kavach_site.api.people import PersonToken
from kernel.access import READERS
from kernel.models import LedgerEntry


class EntryView(BaseModel, serialize_by_alias=True):
    id: str
    kind: str
    debit: str = Field(serialization_alias="from", description="The account that the money left.")
    to: str
    amount: int
    currency: str
    order: str | None
    at: datetime


class LedgerPage(BaseModel):
    items: list[EntryView]
    next: str = Field(description="Keep it, and pass it as `cursor` now or on any later day.")


router = Router(tags=["Ledger"], auth=PersonToken(*READERS), by_alias=True)


@router.get("/ledger", response=with_errors({200: LedgerPage}, 403, 409))
def list_entries(request: HttpRequest, cursor: str = START) -> HttpResponse:
    """Live entries, oldest first. An empty page means that there are no more for now."""
    entries, following = feed_read(cursor=check_cursor(cursor), size=PAGE_SIZE)
    return respond(LedgerPage(items=list(map(_entry_view, entries)), next=following))


def _entry_view(entry: LedgerEntry) -> EntryView:
    return EntryView(
        id=entry.id,
        kind=entry.kind,
        debit=entry.debit,
        to=entry.credit,
        amount=entry.amount,
        currency=entry.currency,
        order=entry.order_id,
        at=entry.created_at,
    )
