"""The first part of a run: read the goal, open the errand, and list the shops to visit."""

from collections import defaultdict

from django.db import transaction

from agents.buyers.advised import advised_brief
from agents.buyers.choosing import Listing, product_key
from agents.buyers.goal import Brief, Vocabulary, read_goal
from agents.buyers.rules import SHORTLIST, RulesBuyer
from agents.models.runs import Run, Visit
from agents.runs.advice import Advice
from agents.runs.buyer_factory import buyer_for
from agents.runs.kernel_client import KernelClient
from agents.runs.leases import Lease
from agents.runs.narrator import Narrator
from agents.runs.notes import Notes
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
        KernelClient(run).authenticate()  # before a model is paid to read the goal
        _lock_intent(lease, plan)
    seller_ids, wanted = _survey(run, plan)
    notes = Notes(wanted=wanted).model_dump(exclude_defaults=True)
    with transaction.atomic():
        lease.save()
        Visit.objects.bulk_create(
            Visit(run=run, seller_id=seller_id, position=position, notes=notes, due_at=clock.now())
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
    errand = KernelClient(lease.row).open(
        plan, brief, budget and min(budget, mandate.current.limit)
    )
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


def _survey(run: Run, plan: Plan) -> tuple[tuple[str, ...], str | None]:
    """The shops to visit, and the title of the one product on which to compare them."""
    buyer, kernel = buyer_for(run, plan, seller_id="", advisor=None), KernelClient(run)
    query, seller_ids = buyer.job.brief.query, plan.seller_ids
    if len(seller_ids) == 1 or not query:
        return seller_ids, None
    found = [
        each
        for seller_id in seller_ids or [None]
        for each in kernel.search(query, seller_id, buyer.job.brief.quantity)
    ]
    if not seller_ids:
        seller_ids = tuple(dict.fromkeys(each.seller_id for each in buyer.matches(found)))
        seller_ids = seller_ids[:MAX_SHOPS]
    found = [each for each in found if each.seller_id in seller_ids]
    return seller_ids, _common_choice(buyer, kernel, found)


def _common_choice(buyer: RulesBuyer, kernel: KernelClient, found: list[Listing]) -> str | None:
    """None unless the best product is in two shops or more.

    Each is judged at its second-lowest price, since the one cheapest shop may never close a deal.
    """
    shops: dict[str, dict[str, Listing]] = defaultdict(dict)
    for listing in sorted(found, key=lambda each: each.cost(buyer.job.brief.quantity)):
        shops[product_key(listing.title)].setdefault(listing.seller_id, listing)
    offered = [list(by_seller.values()) for by_seller in shops.values()]
    shared = [listings[1] for listings in offered if len(listings) > 1]
    if not shared:
        return None
    lone = [listings[0] for listings in offered if len(listings) == 1]
    shortlist = buyer.matches(shared + lone)[:SHORTLIST]
    choice = buyer.choose([kernel.with_reviews(each, buyer.job.brief.query) for each in shortlist])
    if choice is None or len(shops[product_key(choice.listing.title)]) == 1:
        return None
    return choice.listing.title
