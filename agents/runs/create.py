"""Accepting a run. Nothing is done yet: queue it with `run_enqueue`, or call `run_execute`."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.db import transaction

from agents.llm import ModelConfigError, models_are_on
from agents.models.runs import Run
from agents.runs.leases import QUEUE_PATIENCE
from agents.runs.narrator import Narrator
from agents.runs.plan import Plan
from kernel import clock
from kernel.errors import ConflictError, ForbiddenError, NotFoundError
from kernel.models import Agent, Mandate, Wallet
from kernel.orders.admission import freeze_refusal
from kernel.orders.checkout import check_same_request
from kernel.text import check_text, new_id
from marketplace.models import Seller

MAX_UNFINISHED = 20


def new_seed() -> int:
    return secrets.randbelow(1_000_000)


def run_create(
    *,
    mandate: Mandate,
    plan: Plan,
    idempotency_key: str = "",
    fingerprint: str = "",
    key_hash: str = "",
) -> Run:
    """For the mandate's agent. A key used before gives the earlier run, with `replayed` set.

    With `key_hash`, the run stops once that is no longer the hash of the agent's API key.
    """
    agent, run_id, now = mandate.agent, new_id("run"), clock.now()
    if earlier := idempotency_key and _replay(agent, idempotency_key, fingerprint):
        return earlier
    _check(mandate, plan)
    goal = Narrator(mandate.currency).goal(plan)
    with transaction.atomic():
        Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
        if twin := idempotency_key and _replay(agent, idempotency_key, fingerprint):
            return twin
        _check_room(mandate, plan)
        return Run.objects.create(
            id=run_id,
            agent=agent,
            mandate=mandate,
            idempotency_key=idempotency_key or run_id,
            request_hash=fingerprint,
            key_hash=key_hash,
            plan=plan.model_dump(mode="json"),
            opening=[goal.model_dump(mode="json", exclude_defaults=True)],
            due_at=now + QUEUE_PATIENCE,
            created_at=now,
        )


def _replay(agent: Agent, key: str, fingerprint: str) -> Run | None:
    run = Run.objects.filter(agent=agent, idempotency_key=key).first()
    if run:
        check_same_request(run.request_hash, fingerprint)
        run.replayed = True
    return run


def _check_room(mandate: Mandate, plan: Plan) -> None:
    """Call it with the agent locked."""
    if plan.guardrails and (refusal := freeze_refusal(mandate.id)):
        raise refusal
    # An older one is stuck, or was cut short at a terminal, and must not block the agent for good.
    recent = mandate.agent.runs.filter(created_at__gt=clock.now() - timedelta(hours=1))
    if recent.filter(exit="").count() >= MAX_UNFINISHED:
        message = f"This agent has {MAX_UNFINISHED} runs at work; wait for one to end."
        raise ForbiddenError("limit_reached", message, "runs")
    # Each is an errand. Runs that stop before they open theirs must be counted too.
    limit = Wallet.objects.get(pk=mandate.wallet_id).current_policy().limits.errands_per_hour
    if plan.guardrails and recent.filter(mandate__wallet=mandate.wallet).count() >= limit:
        message = f"GR-11: This agent has started {limit} runs within an hour, which is the limit."
        raise ForbiddenError("limit_reached", message, "errands_per_hour")


def _check(mandate: Mandate, plan: Plan) -> None:
    check_text(plan.goal, param="goal")
    if mandate.agent.public_key:
        raise ConflictError(
            "agent_signs_for_itself",
            "This agent signs its own carts, so the built-in buyer cannot order for it; "
            "use errands, offers and orders.",
        )
    if plan.buyer == "llm" and settings.KAVACH_STRICT_CONFIG and not models_are_on():
        raise ModelConfigError("the llm buyer needs KAVACH_USE_LLM or KAVACH_USE_OLLAMA")
    known = Seller.objects.filter(pk__in=plan.seller_ids, sandbox=mandate.wallet.sandbox)
    if unknown := set(plan.seller_ids).difference(known.values_list("pk", flat=True)):
        raise NotFoundError(
            "unknown_seller", f"There is no seller {min(unknown)!r} for this wallet.", "seller_id"
        )
