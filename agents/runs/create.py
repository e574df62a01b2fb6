"""Accepting a run. Nothing is done yet: queue it with `run_enqueue`, or call `run_execute`."""

import secrets

from django.conf import settings
from django.db import IntegrityError, transaction

from agents.llm import ModelConfigError, models_are_on
from agents.models.runs import Run
from agents.runs.leases import QUEUE_PATIENCE
from agents.runs.narrator import Narrator
from agents.runs.plan import Plan
from kernel import clock
from kernel.errors import ConflictError, NotFoundError
from kernel.models import Agent, Mandate
from kernel.orders.checkout import check_same_request
from kernel.text import check_text, new_id
from marketplace.models import Seller


def new_seed() -> int:
    return secrets.randbelow(1_000_000)


def run_create(
    *, mandate: Mandate, plan: Plan, idempotency_key: str = "", fingerprint: str = ""
) -> Run:
    """For the mandate's agent. A key used before gives the earlier run, with `replayed` set."""
    agent, run_id, now = mandate.agent, new_id("run"), clock.now()
    if earlier := idempotency_key and _replay(agent, idempotency_key, fingerprint):
        return earlier
    _check(mandate, plan)
    goal = Narrator(mandate.currency).goal(plan)
    try:
        with transaction.atomic():
            return Run.objects.create(
                id=run_id,
                agent=agent,
                mandate=mandate,
                idempotency_key=idempotency_key or run_id,
                request_hash=fingerprint,
                plan=plan.model_dump(mode="json"),
                opening=[goal.model_dump(mode="json", exclude_defaults=True)],
                due_at=now + QUEUE_PATIENCE,
                created_at=now,
            )
    except IntegrityError:
        if twin := _replay(agent, idempotency_key, fingerprint):
            return twin
        raise


def _replay(agent: Agent, key: str, fingerprint: str) -> Run | None:
    run = Run.objects.filter(agent=agent, idempotency_key=key).first()
    if run:
        check_same_request(run.request_hash, fingerprint)
        run.replayed = True
    return run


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
