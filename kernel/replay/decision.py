"""Does the decision reproduce, and did the order do only what was decided?"""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from kernel.formats import jws
from kernel.formats.trust import Trust
from kernel.replay.dossier import OrderRecord
from kernel.replay.history import TERMS_EVENTS, Decided, Happened, History
from kernel.rules.versions import AnyPolicy, figures

# Each move that an order may make, and the outcomes of its latest decision that permit it.
MOVES: dict[tuple[str | None, str], set[str | None]] = {
    (None, "DRAFT"): {None},
    ("DRAFT", "REFUSED"): {"refuse"},
    ("DRAFT", "RESERVED"): {"allow", "escalate"},
    ("RESERVED", "AUTHORIZED"): {"allow"},
    ("RESERVED", "AWAITING_APPROVAL"): {"escalate"},
    ("AWAITING_APPROVAL", "AUTHORIZED"): {"allow"},
    ("AWAITING_APPROVAL", "REFUSED"): {"refuse"},
    ("AWAITING_APPROVAL", "DENIED"): {"escalate"},
    ("AWAITING_APPROVAL", "EXPIRED"): {"escalate"},
    ("AWAITING_APPROVAL", "CANCELLED"): {"escalate"},
    ("AUTHORIZED", "SETTLED"): {"allow"},
    ("AUTHORIZED", "REFUSED"): {"allow"},
    ("AUTHORIZED", "EXPIRED"): {"allow"},
    ("AUTHORIZED", "CANCELLED"): {"allow"},
}


def decisions_reproduce(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    for decided in history.decisions:
        event, recorded = decided.event, figures(decided.event.data["decision"])
        verdict = decided.version.decide(decided.facts, decided.policy)
        again = figures(verdict.model_dump(mode="json"))
        if again != recorded:
            outcome = recorded["outcome"]
            result = "other grounds" if again["outcome"] == outcome else again["outcome"]
            yield (
                f"The decision in event {event.seq} ({outcome}) does not follow "
                f"from its facts and policy: running the rules again gives {result}."
            )
        if decided.facts.now != event.at:
            yield f"The facts in event {event.seq} are of another time than the event."
        if _stored_policy(record, decided) != decided.policy:
            yield f"The policy in event {event.seq} is not the wallet's policy of that revision."


def _stored_policy(record: OrderRecord, decided: Decided) -> AnyPolicy | None:
    """As that version reads it: a key that is younger than the revision takes its default."""
    try:
        stored = record.policy.get(str(decided.event.data["policy_revision"]))
        return decided.version.policy.model_validate(stored)
    except ValidationError:
        return None


def states_follow_decisions(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    state: str | None = None
    outcome, denied = None, False
    for event in history.events:
        if event.action == "order.decided":
            outcome = event.data["decision"]["outcome"]
        elif event.action == "order.answered":
            denied |= not event.data["approved"]
        elif "state" in event.data:
            before, state = state, event.data["state"]
            if outcome not in MOVES.get((before, state), ()) or denied != (state == "DENIED"):
                yield (
                    f"Event {event.seq} takes the order from {before} to {state}, which no "
                    "decision or answer before it allows."
                )
                return
    if state in (None, "DRAFT", "RESERVED"):
        yield "The order's events stop before its decision is carried out."


def approvals_are_real(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    """People saw the terms that were judged, and a decision counted only answers that they gave."""
    decisions = {decided.event.seq: decided for decided in history.decisions}
    latest, asked = None, None
    for event in history.of("order.decided", *TERMS_EVENTS):
        if event.action in TERMS_EVENTS:
            asked = event.data
            if latest is None or not _shows(asked, latest, record.order.id):
                yield "The terms shown to the approver are not those that the order was decided on."
            continue
        is_first, latest = latest is None, decisions[event.seq]
        if asked is not None:
            yield from _request_faults(latest, asked, history)
        elif not is_first:
            yield "The order was decided again although it never waited."
        elif latest.facts.request is not None:
            yield "The first decision counts on approvals that nobody had been asked for."


def _shows(asked: dict[str, Any], decided: Decided, order_id: str) -> bool:
    reasons = [reason.code for reason in decided.decision.reasons]
    terms = decided.version.approval_terms.of(order_id, decided.facts, reasons)
    request = decided.facts.request
    return (
        terms.model_validate_json(asked["shown"]) == terms
        and jws.digest(asked["shown"]) == asked["digest"]
        and (request is None or request.deadline == asked["deadline"])
    )


def _request_faults(decided: Decided, asked: dict[str, Any], history: History) -> Iterator[str]:
    request, seq = decided.facts.request, decided.event.seq
    # An order may have been shown under an earlier version than the one that decides it now.
    shown = decided.version.approval_terms.model_validate_json(asked["shown"])
    stated = {**dict(shown), "digest": asked["digest"], "deadline": asked["deadline"]}
    judged = {**dict(request or ()), "cart": decided.facts.cart}
    if request is None or any(judged[name] != stated[name] for name in judged.keys() & stated):
        yield f"The decision in event {seq} is on other terms than the approver was shown."
    elif not set(map(_given, request.approvals)) <= _approvals(history.events, seq):
        yield f"The decision in event {seq} counts an approval that is not among the answers."


def _given(approval: Any) -> tuple[str, str, str]:
    """Version 1 had no delegates."""
    return approval.by, getattr(approval, "on_behalf_of", ""), approval.digest


def _approvals(events: list[Happened], before: int) -> set[tuple[str, str, str]]:
    return {
        (event.actor, event.data.get("on_behalf_of", ""), event.data["digest"])
        for event in events
        if event.action == "order.answered" and event.data["approved"] and event.seq < before
    }
