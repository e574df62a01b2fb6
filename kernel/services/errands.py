"""Starting an errand, and counting what an agent does in it against GR-11."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction

from kernel import clock, lookup
from kernel.access import Actor
from kernel.audit import chains
from kernel.errors import ForbiddenError, InvalidError
from kernel.formats.events import canonical
from kernel.models import Agent, Errand, Event, Mandate, Wallet
from kernel.money import check_amount
from kernel.orders.admission import freeze_refusal, size_refusal
from kernel.orders.payable import authority_of
from kernel.rules.current import over_limits, stops
from kernel.rules.wording import sentence
from kernel.services.constraints import constraints_build
from kernel.store import counters, locks, sql
from kernel.text import check_id, check_line, check_text, new_id

_HOUR = timedelta(hours=1)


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
    ship_to: str | None = None,
    requester: str = "",
    reference: str = "",
    guardrails: bool = True,
) -> Errand:
    mandate = lookup.get(agent.mandates.all(), mandate_id, param="mandate_id")
    actor = Actor.agent(agent.id)
    errand = Errand(
        id=new_id("err"),
        mandate=mandate,
        agent=agent,
        ship_to_id=_address_chosen(mandate, ship_to),
        goal=check_text(goal, param="goal"),
        requester=check_line(requester, param="requester", required=False),
        reference=check_line(reference, param="reference", required=False),
        budget=None if budget is None else check_amount(budget, mandate.currency, param="budget"),
        constraints_json=canonical(constraints_build(categories=categories, require=require)),
        guardrails=guardrails,
    )
    with transaction.atomic():
        errand.wallet = locks.lock(Wallet, mandate.wallet_id)
        errand.created_at = clock.now()
        last_hour = agent.errands.filter(
            wallet=errand.wallet, created_at__gt=errand.created_at - _HOUR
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
                ship_to=errand.ship_to_id,
                requester=errand.requester or None,
                reference=errand.reference or None,
                guardrails=guardrails,
            )
            return errand
        _refusal_note("mandate", mandate.id, actor, refusal, since=errand.created_at - _HOUR)
    raise refusal  # after the commit, so that the log keeps the attempt


@contextmanager
def operation(errand: Errand, messages: Callable[[], int] = int) -> Iterator[None]:
    """A transaction with the errand locked, for one act that GR-11 counts.

    `messages` is asked, under the lock, which message to a seller this act would be.
    """
    with transaction.atomic():
        done = locks.lock_errand(errand.id)
        refusal = _refusal_to_go_on(errand, done, messages()) or size_refusal(errand.id)
        if refusal is None:
            sql.write([], [counters.errand_update(errand.id, committed=0, operations=1)])
            yield
            return
        _refusal_note("errand", errand.id, Actor.agent(errand.agent_id), refusal)
    raise refusal


def operation_check(errand: Errand) -> None:
    """Refuse as `operation` will, before costly work that must be done outside its lock."""
    if refusal := _refusal_to_go_on(errand, errand.operations):
        with transaction.atomic():
            locks.lock_errand(errand.id)
            _refusal_note("errand", errand.id, Actor.agent(errand.agent_id), refusal)
        raise refusal


def errand_note(errand: Errand, action: str, /, **data: object) -> None:
    chains.record("errand", errand.id, action, Actor.agent(errand.agent_id), **data)


def _address_chosen(mandate: Mandate, ship_to: str | None) -> str | None:
    """Erasing one of two addresses must not send its errands to the other, so both count here."""
    if ship_to is not None:
        return check_id(ship_to, param="ship_to")
    if len(mandate.ship_to) > 1:
        raise InvalidError("ship_to_required", _address_choices(mandate), "ship_to")
    return mandate.ship_to[0] if mandate.ship_to else None


def _address_choices(mandate: Mandate) -> str:
    if ids := ", ".join(mandate.addresses.filter(erased_at=None).values_list("id", flat=True)):
        return f"Give ship_to as the id of one of the mandate's addresses: {ids}."
    if mandate.ship_to:
        return "The mandate has no address left; ask its owner for a new one."
    return "The mandate has no addresses, so leave ship_to out."


def _address_refusal(errand: Errand, mandate: Mandate) -> ForbiddenError | None:
    """An address that the mandate lacks gets one answer, whether or not it exists."""
    chosen = errand.ship_to_id
    if chosen is None:
        return None
    if chosen not in mandate.ship_to:
        code, problem = "address_not_allowed", f"The mandate does not allow address {chosen}."
    elif errand.ship_to and errand.ship_to.erased:
        code, problem = "address_erased", f"Address {chosen} was erased."
    else:
        return None
    return ForbiddenError(code, f"{problem} {_address_choices(mandate)}", "ship_to")


def _refusal_to_start(errand: Errand, mandate: Mandate) -> ForbiddenError | None:
    if not errand.guardrails and not errand.wallet.sandbox:
        message = "Guardrails can be turned off only on a sandbox wallet; leave them on."
        return ForbiddenError("guardrails_required", message, "guardrails")
    if "GR-5" in errand.rules:
        for stop in stops(authority_of(mandate, errand.created_at)):
            if stop.code != "frozen":
                message = f"{sentence(dict(stop))} Ask its owner for a new one."
                return ForbiddenError(stop.code, message, "mandate_id")
        if refusal := freeze_refusal(mandate.id):
            return refusal
    if refusal := _address_refusal(errand, mandate):
        return refusal
    return _limit_reached(errand, errands_per_hour=errand.nth_in_hour)


def _refusal_to_go_on(errand: Errand, done: int, messages: int = 0) -> ForbiddenError | None:
    if "GR-5" in errand.rules and (refusal := freeze_refusal(errand.mandate_id)):
        return refusal
    return _limit_reached(errand, operations_per_errand=done + 1, messages_per_seller=messages)


def _limit_reached(errand: Errand, **counts: int) -> ForbiddenError | None:
    if "GR-11" in errand.rules:
        for over in over_limits(errand.policy.limits, **counts):
            return ForbiddenError("limit_reached", f"GR-11: {sentence(dict(over))}", over.code)
    return None


def _refusal_note(
    subject: chains.Subject,
    subject_id: str,
    actor: Actor,
    refusal: ForbiddenError,
    *,
    since: datetime | None = None,
) -> None:
    """Log only the first refusal of its kind, or the first `since` then."""
    action = "errand.limit_reached" if subject == "errand" else "mandate.errand_refused"
    earlier = Event.objects.filter(chain=chains.chain_name(subject, subject_id), action=action)
    if since:
        earlier = earlier.filter(at__gt=since)
    kind = {"code": refusal.code, "param": refusal.param}
    if not any(kind.items() <= event.data.items() for event in earlier.iterator()):
        chains.record(subject, subject_id, action, actor, **kind, message=refusal.message)
