from django.http import HttpResponse
from ninja import Router
from pydantic import Field

from agents.relay import bill_request, offer_send
from kavach_site.api.errors import respond, with_errors
from kavach_site.api.requests import AgentRequest
from kernel.describe import HeardView, heard_view
from kernel.terms import MAX_LINES, Cart, Id, OfferLine, Record
from kernel.text import MAX_TEXT

router = Router(tags=["Errands"])


class NewOffer(Record):
    seller_id: Id
    lines: list[OfferLine] = Field(min_length=1, max_length=MAX_LINES)
    message: str = Field("", max_length=MAX_TEXT, description="The seller will read it.")


@router.post("/errands/{errand_id}/offers", response=with_errors({200: HeardView}, 403, 404))
def send_offer(request: AgentRequest, errand_id: str, body: NewOffer) -> HttpResponse:
    """Offer a price or, with none, ask for a quote. Accepting or countering brings a quote."""
    return respond(heard_view(offer_send(agent=request.auth, errand_id=errand_id, **dict(body))))


@router.post("/quotes/{quote_id}/bill", response=with_errors({200: Cart}, 403, 404, 409))
def ask_for_bill(request: AgentRequest, quote_id: str) -> HttpResponse:
    """What the seller now asks. Optional: an order is held to the quote, not to the bill.

    409 `seller_failed` means that the seller gave no valid bill. Its quote still stands.
    """
    return respond(bill_request(agent=request.auth, quote_id=quote_id))
