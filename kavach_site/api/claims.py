from django.http import HttpResponse
from ninja import Router

from kavach_site.api.errors import respond, with_errors
from kavach_site.api.requests import AgentRequest
from kernel.describe import QuoteView, quote_view
from kernel.services.claims import Claim, claim_record

router = Router(tags=["Errands"])


@router.post("/errands/{errand_id}/claims", response=with_errors({201: QuoteView}, 403, 404))
def make_claim(request: AgentRequest, errand_id: str, body: Claim) -> HttpResponse:
    """State what you found at any shop that the mandate allows, and get a quote to order.

    Kavach never fetches the page, and shows approvers all of this as your word.
    """
    quote = claim_record(agent=request.auth, errand_id=errand_id, claim=body)
    return respond(quote_view(quote), 201)
