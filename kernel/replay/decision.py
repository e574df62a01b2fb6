"""Does the decision reproduce, and did the order do only what was decided?"""

from collections.abc import Iterator

from pydantic import BaseModel, ValidationError

from kernel.formats import jws
from kernel.formats.trust import Trust
from kernel.replay.dossier import OrderRecord
from kernel.replay.history import Decided, Happened, History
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
    first, *later = history.decisions
    if first.facts.request is not None:
        yield "The first decision counts on approvals that nobody had been asked for."
    asked = next(iter(history.of("order.awaiting_approval")), None)
    if asked is None:
        if later:
            yield "The order was decided again although it never waited."
        return
    reasons = [reason.code for reason in first.decision.reasons]
    shown = first.version.approval_terms.of(record.order.id, first.facts, reasons)
    text, digest = asked.data["shown"], asked.data["digest"]
    if shown.model_validate_json(text) != shown or jws.digest(text) != digest:
        yield "The terms shown to the approver are not those that the order was decided on."
    for decided in later:
        request, seq = decided.facts.request, decided.event.seq
        terms = request and (request.digest, request.payee, request.deadline)
        same_cart = _stated(decided.facts.cart) == _stated(shown.cart)
        if not (request and same_cart and terms == (digest, shown.payee, asked.data["deadline"])):
            yield f"The decision in event {seq} is on other terms than the approver was shown."
        elif not {(a.by, a.digest) for a in request.approvals} <= _approvals(history.events, seq):
            yield f"The decision in event {seq} counts an approval that is not among the answers."


def _stated(record: BaseModel) -> dict[str, object]:
    """Its meaning in any version, whatever optional fields that has."""
    return record.model_dump(exclude_defaults=True)


def _approvals(events: list[Happened], before: int) -> set[tuple[str, str]]:
    return {
        (event.actor, event.data["digest"])
        for event in events
        if event.action == "order.answered" and event.data["approved"] and event.seq < before
    }
