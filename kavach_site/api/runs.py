from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field

from agents.llm import models_are_on
from agents.runs.create import new_seed, run_create
from agents.runs.plan import Plan
from agents.runs.queue import run_enqueue
from agents.runs.report import RunView, run_view
from kavach_site.api.errands import ShipTo
from kavach_site.api.errors import respond, with_errors
from kavach_site.api.requests import (
    NEEDS_IDEMPOTENCY_KEY,
    REPLAYED,
    AgentRequest,
    idempotency_key,
    long_poll,
)
from kernel import lookup
from kernel.formats import jws
from kernel.terms import Amount, Id, Quantity, Record
from kernel.text import MAX_TEXT

router = Router(tags=["Runs"])


class NewRun(Record):
    mandate_id: Id
    goal: str = Field(min_length=1, max_length=MAX_TEXT)
    budget: Amount | None = None
    quantity: Quantity | None = Field(None, description="By default, what the goal says.")
    seller_id: Id | None = Field(None, description="With none, it compares those with the goods.")
    ship_to: ShipTo = None

    def fingerprint(self) -> str:
        """A field that the first release lacked counts only when it is given."""
        unused = set() if self.ship_to else {"ship_to"}
        return jws.digest(self.model_dump_json(exclude=unused))


@router.post(
    "/runs",
    response=with_errors({202: RunView}, 403, 404, 409),
    openapi_extra=NEEDS_IDEMPOTENCY_KEY,
)
def start_run(request: AgentRequest, body: NewRun) -> HttpResponse:
    """Have the built-in buyer do an errand on a worker, with this agent's rights."""
    key = idempotency_key(request)
    run = run_create(
        mandate=lookup.get(request.auth.mandates.all(), body.mandate_id, param="mandate_id"),
        plan=Plan(
            goal=body.goal,
            budget=body.budget,
            quantity=body.quantity,
            seller_ids=(body.seller_id,) if body.seller_id else (),
            ship_to=body.ship_to,
            buyer="llm" if models_are_on() else "rules",
            seed=new_seed(),
        ),
        idempotency_key=key,
        fingerprint=body.fingerprint(),
        key_hash=request.auth.key_hash or "",
    )
    view = run_view(run)
    if not run.replayed:
        run_enqueue(run)
    return respond(view, 202, REPLAYED if run.replayed else None)


@router.get("/runs/{run_id}", response=with_errors({200: RunView}, 404))
def get_run(
    request: AgentRequest,
    run_id: str,
    wait: float = Query(0, ge=0, description="Seconds to wait for its exit; at most 30."),  # type: ignore[type-arg]
) -> HttpResponse:
    run = long_poll(
        lambda: lookup.get(request.auth.runs.only("agent", "exit"), run_id),
        until=lambda run: bool(run.exit),
        seconds=wait,
    )
    return respond(run_view(run))
