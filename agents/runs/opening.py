"""The first part of a run: read the goal, open the errand, and list the shops to visit."""

from django.db import transaction

from agents.buyers.advised import advised_brief
from agents.buyers.goal import Brief, Vocabulary, read_goal
from agents.models.runs import Run, Visit
from agents.runs.advice import Advice
from agents.runs.buyer_factory import buyer_for
from agents.runs.kernel_client import KernelClient
from agents.runs.leases import Lease
from agents.runs.narrator import Narrator
from agents.runs.plan import Plan
from agents.runs.sandbox_hooks import sandbox_hooks
from agents.story import Source
from kernel import clock

MAX_SHOPS = 5
_MODELS_OFF = "No model is on (see KAVACH_USE_LLM), so rules stand in for it."


def run_open(lease: Lease[Run], plan: Plan) -> bool:
    """False if no seller stocks the goods."""
    run = lease.row
    if run.errand is None:
        _lock_intent(lease, plan)
    seller_ids = plan.seller_ids or _stockists(run, plan)
    with transaction.atomic():
        lease.save()
        Visit.objects.bulk_create(
            Visit(run=run, seller_id=seller_id, position=position, due_at=clock.now())
            for position, seller_id in enumerate(seller_ids)
        )
    return bool(seller_ids)


def _lock_intent(lease: Lease[Run], plan: Plan) -> None:
    mandate, narrator = lease.row.mandate, Narrator(lease.row.mandate.currency)
    brief, source = _read(lease, plan, narrator)
    budget = min(filter(None, (plan.budget, brief.ceiling)), default=None)
    ceiling = min(
        each for each in (budget, mandate.per_order, mandate.remaining) if each is not None
    )
    errand = KernelClient(lease.row).open(plan, brief, budget and min(budget, mandate.budget))
    lease.tell(
        "opening",
        narrator.intent(brief, ceiling, guardrails=plan.guardrails, source=source),
        errand=errand,
        brief=brief.model_dump(),
        ceiling=ceiling,
    )


def _read(lease: Lease[Run], plan: Plan, narrator: Narrator) -> tuple[Brief, Source]:
    run = lease.row
    currency = run.mandate.currency
    vocabulary = sandbox_hooks.vocabulary if run.mandate.wallet.sandbox else Vocabulary()
    brief = read_goal(plan.goal, currency=currency, vocabulary=vocabulary, quantity=plan.quantity)
    advice = Advice(plan, plan.allowance.share(), run.usage)
    if advice.advisor is None:
        if plan.buyer == "llm":
            lease.tell("opening", *narrator.warnings([_MODELS_OFF]))
        return brief, "rules"
    try:
        advised = advised_brief(
            advice.advisor, plan.goal, brief, currency=currency, vocabulary=vocabulary
        )
    finally:
        lease.tell("opening", *narrator.warnings(advice.take_warnings()), usage=advice.usage())
    return (advised, "model") if advised else (brief, "rules")


def _stockists(run: Run, plan: Plan) -> tuple[str, ...]:
    """The sellers with the best matches, by one search across all of them."""
    buyer = buyer_for(run, plan, seller_id="", advisor=None)
    found = KernelClient(run).search(buyer.job.brief.query) if buyer.job.brief.query else []
    sellers = dict.fromkeys(listing.seller_id for listing in buyer.matches(found))
    return tuple(sellers)[:MAX_SHOPS]
