"""What came of a request, in words. Approved and paid are two things, and are told as two."""

from dataclasses import dataclass
from typing import Literal

from django.utils.text import get_text_list

from kernel.models import Order, State

Tone = Literal["wait", "good", "bad", "plain"]


@dataclass(frozen=True)
class Outcome:
    tone: Tone
    label: str
    sentence: str
    detail: str = ""
    # People said yes and it was not paid, which they would not otherwise find out.
    failed: bool = False


def outcome_of(order: Order) -> Outcome:
    answers = list(order.answers.all())
    names = get_text_list([each.by for each in answers if each.approved], "and")
    approved = f"Approved by {names}. " if names else ""
    match order.state:
        case State.AWAITING_APPROVAL:
            return Outcome("wait", "Waiting", f"{approved}Waiting for an answer.")
        case State.AUTHORIZED:
            pending = f"{approved}{order.rail.title()} has yet to confirm the payment."
            return Outcome("wait", "Approved, not yet paid", pending)
        case State.SETTLED:
            return Outcome("good", "Paid", f"{approved}Paid in full.")
        case State.DENIED:
            return Outcome("bad", "Denied", f"Denied by {answers[-1].by}.", answers[-1].reason)
    return _unpaid(order, approved)


def _unpaid(order: Order, approved: str) -> Outcome:
    decision = order.decision
    why = " ".join(each.message for each in decision.violations) or order.ending
    sentence = f"{approved}Nothing was paid."
    if approved and decision.outcome != "escalate":
        return Outcome("bad", "Approved, but not paid", sentence, why, failed=True)
    return Outcome("plain", str(State(order.state).label), sentence, why)
