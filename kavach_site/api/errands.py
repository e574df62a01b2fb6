from typing import Annotated, Literal

from django.http import HttpResponse
from ninja import Router
from pydantic import Field, Strict, StrictBool, StrictInt

from agents import relay
from kavach_site.api.errors import respond, with_errors
from kavach_site.api.paging import Page
from kavach_site.api.requests import AgentRequest
from kernel.describe import ErrandView, errand_view
from kernel.domains import MAX_URL
from kernel.models import Agent, Errand
from kernel.services import browsing
from kernel.services.browsing import Listing, ReviewListing
from kernel.services.errands import errand_start
from kernel.terms import Amount, Id, Record
from kernel.text import MAX_LABEL, MAX_TEXT

router = Router(tags=["Errands"])

ShipTo = Annotated[
    Id | None,
    Field(description="The id of one of the mandate's `addresses`. Needed if it has several."),
]
ShopName = Annotated[
    str | None,
    Field(max_length=MAX_URL, description="A domain: search that UCP shop, not the catalog."),
]


class ErrandTerms(Record):
    mandate_id: Id
    goal: str = Field(min_length=1, max_length=MAX_TEXT)
    budget: Amount | None = Field(None, description="The most for all of this errand's orders.")
    categories: list[str] | None = None
    require: dict[str, str | StrictBool | StrictInt] | None = Field(
        None, description="Attributes that a product must have."
    )
    ship_to: ShipTo = None
    requester: str | None = Field(None, max_length=MAX_LABEL, description="Who asked for this.")
    reference: str | None = Field(None, max_length=MAX_LABEL, description="Such as a ticket.")

    def start(self, agent: Agent, *, guardrails: bool = True) -> Errand:
        return errand_start(
            agent=agent,
            mandate_id=self.mandate_id,
            goal=self.goal,
            budget=self.budget,
            categories=self.categories or (),
            # Attributes are text, and are compared without regard to case.
            require={name: str(value) for name, value in (self.require or {}).items()},
            ship_to=self.ship_to,
            requester=self.requester or "",
            reference=self.reference or "",
            guardrails=guardrails,
        )


class NewErrand(ErrandTerms):
    guardrails: Literal["on", "off"] = Field("on", description="Off only on a sandbox wallet.")


class Search(Record):
    query: str = Field("", max_length=browsing.MAX_QUERY, description="Empty lists the products.")
    seller_id: Id | None = None
    shop: ShopName = None
    limit: Annotated[int, Strict(), Field(ge=1, le=browsing.MAX_RESULTS)] = browsing.MAX_RESULTS


@router.post("/errands", response=with_errors({201: ErrandView}, 403, 404))
def start_errand(request: AgentRequest, body: NewErrand) -> HttpResponse:
    """Start one shopping job. Its limits can only narrow the mandate's."""
    errand = body.start(request.auth, guardrails=body.guardrails == "on")
    return respond(errand_view(errand), 201)


@router.post(
    "/errands/{errand_id}/search", response=with_errors({200: Page[Listing]}, 403, 404, 409)
)
def search(request: AgentRequest, errand_id: str, body: Search) -> HttpResponse:
    """The best matches that meet the constraints. Only what a search returned can be bought.

    409 `seller_failed` means that a shop gave no valid answer.
    """
    listings = relay.search(agent=request.auth, errand_id=errand_id, **dict(body))
    return respond(Page(items=listings))


@router.get(
    "/errands/{errand_id}/products/{product_id}/reviews",
    response=with_errors({200: Page[ReviewListing]}, 403, 404),
)
def read_reviews(
    request: AgentRequest, errand_id: str, product_id: str, query: str = ""
) -> HttpResponse:
    """A product's reviews, the most relevant first."""
    reviews = browsing.errand_reviews(
        agent=request.auth, errand_id=errand_id, product_id=product_id, query=query
    )
    return respond(Page(items=reviews))
