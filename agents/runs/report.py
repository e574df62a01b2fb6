"""A run as it is shown: to its agent, in the sandbox, and to the evals."""

from collections.abc import Sequence

from pydantic import Field

from agents.llm import Usage
from agents.models.runs import Run, Visit
from agents.runs.execute import run_follow_order
from agents.runs.notes import Notes
from agents.runs.plan import BuyerName, Plan
from agents.story import Exit, Step
from kernel.orders.describe import OrderView, order_view
from kernel.terms import Record


class RunUsage(Usage):
    steps: int = Field(description="Searches and offers.")


class RunView(Record):
    id: str
    exit: Exit | None = Field(description="Null while it works.")
    done: bool = Field(description="The story is complete. Not so while the order waits.")
    story: tuple[Step, ...]
    order: OrderView | None
    usage: RunUsage
    errand_id: str | None
    buyer: BuyerName
    seed: int
    currency: str


def run_view(run: Run) -> RunView:
    """As it is stored now, however old `run` is."""
    return view_of(*run_load(run.pk))


def run_story(run_id: str) -> tuple[Step, ...]:
    return _story(*run_load(run_id))


def run_received(run: Run) -> list[str]:
    """Every seller text that reached the buyer in a shop, exactly as it arrived."""
    notes = (Notes.model_validate(visit.notes) for visit in run.visits.all())
    return [text for each in notes for text in each.received]


def run_load(run_id: str) -> tuple[Run, list[Visit]]:
    """The run is read first, so that its closing is never ahead of the visits."""
    runs = Run.objects.select_related("mandate", "order")
    run = runs.get(pk=run_id)
    if run.order and run.closing[-1].get("order_state") != run.order.state:
        run_follow_order(run_id=run_id)
        run = runs.get(pk=run_id)
    return run, list(run.visits.select_related("seller")) if run.errand_id else []


def view_of(run: Run, visits: Sequence[Visit]) -> RunView:
    plan = Plan.model_validate(run.plan)
    usage = sum((Usage.model_validate(each.usage) for each in (run, *visits)), Usage())
    steps = sum(visit.notes.get("steps", 0) for visit in visits)
    return RunView.model_validate(
        {
            "id": run.id,
            "exit": run.exit or None,
            "done": run.done,
            "story": _story(run, visits),
            "order": order_view(run.order) if run.order else None,
            "usage": RunUsage(**dict(usage), steps=steps),
            "errand_id": run.errand_id,
            "buyer": plan.buyer,
            "seed": plan.seed,
            "currency": run.mandate.currency,
        }
    )


def _story(run: Run, visits: Sequence[Visit]) -> tuple[Step, ...]:
    """Visits are made at once but told in turn, so what has been told never changes."""
    told = list(run.opening)
    for visit in visits:
        told += visit.story
        if not visit.done:
            break
    return tuple(map(Step.model_validate, told + run.closing))
