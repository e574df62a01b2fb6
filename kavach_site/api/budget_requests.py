from datetime import datetime
from typing import Self

from django.http import HttpResponse
from ninja import Router
from pydantic import Field

from kavach_site.api.errors import respond, with_errors
from kavach_site.api.requests import AgentRequest
from kernel.models import ChangeRequest
from kernel.services.budget_requests import budget_request, budget_request_get
from kernel.terms import Amount, Record
from kernel.text import MAX_TEXT


class NewBudgetRequest(Record):
    budget: Amount = Field(description="How much to add, to this period alone.")
    reason: str = Field(max_length=MAX_TEXT, description="An owner reads it.")


class BudgetRequestView(Record):
    id: str
    state: str = Field(
        description="`pending`, then `confirmed`, `declined`, `expired`, or `stale` if the mandate "
        "or its period ended first. Only `confirmed` adds anything."
    )
    mandate_id: str
    budget: int
    currency: str
    reason: str
    answer: str | None = Field(description="Why an owner declined it.")
    expires_at: datetime

    @classmethod
    def of(cls, change: ChangeRequest) -> Self:
        [effect] = change.effects
        return cls(
            id=change.id,
            state=change.current_state,
            mandate_id=effect.after["mandate"],
            budget=effect.after["amount"],
            currency=effect.currency,
            reason=effect.after["reason"],
            answer=change.reason if change.state == ChangeRequest.State.DECLINED else None,
            expires_at=change.expires_at,
        )


router = Router(tags=["Mandates"])


@router.post(
    "/mandates/{mandate_id}/requests",
    response=with_errors({202: BudgetRequestView}, 403, 404, 409),
)
def request_budget(request: AgentRequest, mandate_id: str, body: NewBudgetRequest) -> HttpResponse:
    """Ask an owner for more. While it is pending, the same request again gives the same id."""
    asked = budget_request(agent=request.auth, mandate_id=mandate_id, **dict(body))
    return respond(BudgetRequestView.of(asked), 202)


@router.get("/requests/{request_id}", response=with_errors({200: BudgetRequestView}, 404))
def get_budget_request(request: AgentRequest, request_id: str) -> HttpResponse:
    found = budget_request_get(agent=request.auth, request_id=request_id)
    return respond(BudgetRequestView.of(found))
