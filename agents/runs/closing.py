"""The last part of a run: take the cheapest deal to checkout, and tell how it ended."""

from agents.models.runs import Run, Visit
from agents.runs.comparing import compare, stall_of
from agents.runs.kernel_client import KernelClient
from agents.runs.leases import Lease
from agents.runs.narrator import Narrator
from agents.runs.notes import Notes
from agents.story import Exit, Step
from kernel.errors import ConflictError
from kernel.models import Order
from kernel.orders.checkout import OrderRequest

# Where shops ended in different ways, the first of these that occurred is the run's exit.
_EXITS: tuple[Exit, ...] = ("out_of_budget", "stopped", "failed", "walked_away")


def run_close(lease: Lease[Run]) -> None:
    """The request is stored before it is sent, so a second attempt sends the very same one."""
    run = lease.row
    if run.order_request is None:
        _prepare_order(lease)
    if run.order_request is not None:
        request = OrderRequest.model_validate(run.order_request)
        tell_order(lease, run.order or KernelClient(run).submit(request))


def tell_order(lease: Lease[Run], order: Order) -> None:
    run = lease.row
    if not run.closing or run.closing[-1].get("order_state") != order.state:
        step = Narrator(order.currency, order.seller_id).order(order)
        lease.tell("closing", step, order=order, exit="ordered", done=order.final)


def run_abandon(lease: Lease[Run], exit: Exit, reason: str, rules: tuple[str, ...] = ()) -> None:
    """End it with no order, unless it turns out to have placed one."""
    run = lease.row
    if order := run.agent.orders.filter(idempotency_key=run.order_key).first():
        tell_order(lease, order)
        return
    step = Narrator(run.mandate.currency).no_order(exit, reason, rules)
    lease.tell("closing", step, exit=exit, done=True)


def _prepare_order(lease: Lease[Run]) -> None:
    run = lease.row
    visits = {v: Notes.model_validate(v.notes) for v in run.visits.select_related("seller")}
    winner, steps = _pick(run, visits)
    deal = visits[winner].deal if winner else None
    if winner is None or deal is None:
        exit, notes = next((e, n) for e in _EXITS for n in visits.values() if n.outcome == e)
        several = len(visits) > 1 and exit == "walked_away"
        reason = "No shop closed a deal." if several else notes.reason
        ending = Narrator(run.mandate.currency).no_order(exit, reason, notes.stopped_by)
        lease.tell("closing", *steps, ending, exit=exit, done=True)
        return
    client, narrator = KernelClient(run), Narrator(run.mandate.currency, winner.seller_id)
    agreed = client.agreed(deal.quote_id)
    try:
        bill = client.bill(deal.quote_id)
    except ConflictError as error:
        if error.code != "seller_failed":
            raise
        bill = agreed  # The signed quote binds the seller, with or without a bill.
        steps += narrator.warnings([error.message])
    if bill != agreed:
        steps.append(narrator.price_switch(agreed, bill))
    request = OrderRequest.of_cart(deal.quote_id, bill).model_dump(mode="json")
    lease.tell("closing", *steps, narrator.checkout(agreed, bill), order_request=request)


def _pick(run: Run, visits: dict[Visit, Notes]) -> tuple[Visit | None, list[Step]]:
    quantity = (run.brief or {})["quantity"]
    comparison = compare(
        [stall_of(v.seller_id, v.seller.name, notes, quantity) for v, notes in visits.items()],
        partial=any(notes.outcome == "out_of_budget" for notes in visits.values()),
        wanted=next((notes.wanted for notes in visits.values() if notes.wanted), None),
    )
    winner = next((visit for visit in visits if visit.seller_id == comparison.winner), None)
    narrator = Narrator(run.mandate.currency, comparison.winner)
    return winner, [narrator.comparison(comparison)] if len(visits) > 1 else []
