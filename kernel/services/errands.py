"""Starting an errand, and counting what an agent does in it against GR-11."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction

from kernel import clock, lookup
from kernel.access import Actor
from kernel.audit import chains
from kernel.errors import ForbiddenError
from kernel.formats.events import canonical
from kernel.models import Agent, Errand, Mandate, Wallet
from kernel.money import check_amount
from kernel.orders.payable import authority_of
from kernel.rules.current import over_limits, stops
from kernel.rules.wording import sentence
from kernel.services.constraints import constraints_build
from kernel.store import locks
from kernel.text import check_text, new_id


def errand_get(agent: Agent, errand_id: str) -> Errand:
    """Another agent's errand does not exist."""
    return lookup.get(agent.errands.select_related("wallet", "mandate"), errand_id)


def errand_start(
    *,
    agent: Agent,
    mandate_id: str,
    goal: str,
    budget: int | None = None,
    categories: Collection[str] = (),
    require: Mapping[str, str] | None = None,
    guardrails: bool = True,
) -> Errand:
    mandate = lookup.get(agent.mandates.all(), mandate_id, param="mandate_id")
    actor = Actor.agent(agent.id)
    errand = Errand(
        id=new_id("err"),
        mandate=mandate,
        agent=agent,
        goal=check_text(goal, param="goal"),
        budget=None if budget is None else check_amount(budget, mandate.currency, param="budget"),
        constraints_json=canonical(constraints_build(categories=categories, require=require)),
        guardrails=guardrails,
    )
    with transaction.atomic():
        errand.wallet = locks.lock(Wallet, mandate.wallet_id)
        errand.created_at = clock.now()
        last_hour = agent.errands.filter(
            wallet=errand.wallet, created_at__gt=errand.created_at - timedelta(hours=1)
        )
        errand.nth_in_hour = last_hour.count() + 1
        refusal = _refusal_to_start(errand, mandate)
        if refusal is None:
            errand.save(force_insert=True)
            chains.record(
                "errand",
                errand.id,
                "errand.started",
                actor,
                mandate=mandate.id,
                goal=errand.goal,
                budget=errand.budget,
                constraints=errand.constraints,
                guardrails=guardrails,
            )
            return errand
        chains.record(
            "mandate", mandate.id, "mandate.errand_refused", actor, **_refusal_record(refusal)
        )
    raise refusal  # after the commit, so that the log keeps the attempt


@contextmanager
def operation(errand: Errand, messages: Callable[[], int] = int) -> Iterator[None]:
    """A transaction with the errand locked, for one act that GR-11 counts.

    `messages` is asked, under the lock, which message to a seller this act would be.
    """
    with transaction.atomic():
        done = locks.lock(Errand, errand.id).operations
        refusal = _limit_reached(
            errand, operations_per_errand=done + 1, messages_per_seller=messages()
        )
        if refusal is None:
            Errand.objects.filter(pk=errand.id).update(operations=done + 1)
            yield
            return
        errand_note(errand, "errand.limit_reached", **_refusal_record(refusal))
    raise refusal


def errand_note(errand: Errand, action: str, /, **data: object) -> None:
    chains.record("errand", errand.id, action, Actor.agent(errand.agent_id), **data)


def _refusal_to_start(errand: Errand, mandate: Mandate) -> ForbiddenError | None:
    if not errand.guardrails and not errand.wallet.sandbox:
        message = "Guardrails can be turned off only on a sandbox wallet; leave them on."
        return ForbiddenError("guardrails_required", message, "guardrails")
    if "GR-5" in errand.rules:
        for stop in stops(authority_of(mandate, errand.created_at)):
            if stop.code != "frozen":
                message = f"{sentence(dict(stop))} Ask its owner for a new one."
                return ForbiddenError(stop.code, message, "mandate_id")
    return _limit_reached(errand, errands_per_hour=errand.nth_in_hour)


def _limit_reached(errand: Errand, **counts: int) -> ForbiddenError | None:
    if "GR-11" in errand.rules:
        for over in over_limits(errand.policy.limits, **counts):
            return ForbiddenError("limit_reached", f"GR-11: {sentence(dict(over))}", over.code)
    return None


def _refusal_record(refusal: ForbiddenError) -> dict[str, str | None]:
    return {"code": refusal.code, "message": refusal.message, "param": refusal.param}
