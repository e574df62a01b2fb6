"""For the company's own payment system, which makes the `external` payouts."""

from django.http import HttpResponse
from ninja import Router
from pydantic import Field, StrictBool, StrictInt

from kavach_site.api.errors import respond, with_errors
from kavach_site.api.paging import PAGE_SIZE, Page, check_cursor
from kavach_site.api.people import PersonRequest, PersonToken
from kernel.access import Role
from kernel.models import Payout
from kernel.orders.payout_attempts import MAX_ATTEMPTS
from kernel.orders.payout_view import PayoutView, payout_view, payout_views
from kernel.orders.rails import EXTERNAL, payout_rail
from kernel.services.bank_accounts import AccountDetails, account_details
from kernel.services.payouts import payout_claim, payout_get, payout_report, payouts_all
from kernel.terms import Record
from kernel.text import MAX_TEXT


class ClaimView(PayoutView):
    key: str = Field(description="This attempt's id. Give it to your bank as the reference.")
    name: str = Field(description="The supplier's legal name.")
    pay_to: AccountDetails | None = Field(description="In full, if staff have recorded one.")


class Result(Record):
    paid: StrictBool
    reference: str | None = Field(None, max_length=140)
    reason: str | None = Field(None, max_length=MAX_TEXT, description="Why it was not paid.")
    attempt: StrictInt | None = Field(
        None, ge=1, le=MAX_ATTEMPTS, description="The claim's, so that a late result fits no other."
    )


router = Router(tags=["Payouts"], auth=PersonToken(Role.OPERATOR))


@router.get("/payouts", response=with_errors({200: Page[PayoutView]}, 403))
def list_payouts(
    request: PersonRequest,
    state: Payout.State | None = None,
    method: str = EXTERNAL,
    cursor: str | None = None,
) -> HttpResponse:
    """Live payouts of one method, oldest order first."""
    found = payouts_all().filter(order__sandbox=False, method=payout_rail(method).name)
    if state:
        found = found.filter(state=state)
    if cursor is not None:
        found = found.filter(order__gt=check_cursor(cursor))
    page = list(found.order_by("order_id")[: PAGE_SIZE + 1])
    following = page[PAGE_SIZE - 1].order_id if page[PAGE_SIZE:] else None
    return respond(Page(items=payout_views(page[:PAGE_SIZE]), next=following))


@router.get("/payouts/{payout_id}", response=with_errors({200: PayoutView}, 403, 404))
def get_payout(request: PersonRequest, payout_id: str) -> HttpResponse:
    """A payout as it now stands."""
    return respond(payout_view(payout_get(payout_id)))


@router.post("/payouts/{payout_id}/claim", response=with_errors({200: ClaimView}, 403, 404, 409))
def claim_payout(request: PersonRequest, payout_id: str) -> HttpResponse:
    """Pay it only after a 200 from here, and for the `amount` in that reply."""
    attempt = payout_claim(actor=request.auth, payout_id=payout_id)
    return respond(
        ClaimView(
            **dict(payout_view(attempt.payout)),
            key=attempt.key,
            name=attempt.payout.order.seller.account.legal_name,
            pay_to=account_details(attempt.account) if attempt.account else None,
        )
    )


@router.post("/payouts/{payout_id}/result", response=with_errors({200: PayoutView}, 403, 404, 409))
def report_payout(request: PersonRequest, payout_id: str, body: Result) -> HttpResponse:
    """Say `paid: false` only when you know that the money did not leave."""
    payout = payout_report(
        actor=request.auth,
        payout_id=payout_id,
        paid=body.paid,
        reference=body.reference or "",
        reason=body.reason or "",
        attempt=body.attempt,
    )
    return respond(payout_view(payout))
