"""How an order stands, in the words that every door uses.

To tell of a new stage, give it a `Badge` in `order_badge` and its sentences in `order_status`.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from django.utils.text import get_text_list

from kernel.clock import rfc3339, to_micros
from kernel.models import Answer, CardAuthorization, Order, Payout, RailIncident, RailPayment, State
from kernel.models.cards import CARD_RAIL
from kernel.models.payouts import UNSENT
from kernel.money import format_amount
from kernel.orders.fulfilment_status import fulfilment_sentence
from kernel.rules.verdicts import Violation

Tone = Literal["good", "bad", "wait", "plain"]


class Badge(NamedTuple):
    label: str
    tone: Tone


STATE_BADGES: dict[str, Badge] = {
    State.DRAFT: Badge("Draft", "plain"),
    State.RESERVED: Badge("Reserved", "plain"),
    State.AWAITING_APPROVAL: Badge("Waiting for approval", "wait"),
    State.AUTHORIZED: Badge("Waiting for the payment", "wait"),
    State.SETTLED: Badge("Charged", "good"),
    State.REFUSED: Badge("Refused", "bad"),
    State.DENIED: Badge("Denied", "bad"),
    State.EXPIRED: Badge("Expired", "plain"),
    State.CANCELLED: Badge("Cancelled", "plain"),
}


PAYOUT_BADGES: dict[str, Badge] = {
    Payout.State.SCHEDULED: Badge("Payout scheduled", "wait"),
    Payout.State.DUE: Badge("Payout due", "wait"),
    Payout.State.SENT: Badge("Payout sent", "wait"),
    Payout.State.PAID: Badge("Paid", "good"),
    Payout.State.FAILED: Badge("Payout failed", "bad"),
    Payout.State.RETURNED: Badge("Payout returned", "bad"),
}
PAYOUT_SENTENCES: dict[str, str] = {
    Payout.State.SCHEDULED: "The supplier's payout is not yet due.",
    Payout.State.DUE: "The supplier's payout is due, and has not been sent.",
    Payout.State.SENT: "The supplier's payout was sent, and is not yet confirmed.",
    Payout.State.PAID: "The supplier has been paid.",
    Payout.State.FAILED: "The supplier's payout failed, and is still owed.",
    Payout.State.RETURNED: "The supplier's payout came back, and is still owed.",
    Payout.State.CANCELLED: "The supplier's payout was cancelled.",
}


@dataclass(frozen=True)
class Status:
    label: str
    tone: Tone
    # Stands alone: for the agent, the payer, the console and the terminal.
    summary: str
    # For approvers, who have the total and the seller in sight. It names those who answered.
    sentence: str
    # Why nothing was paid. It may hold a person's own words.
    detail: str = ""
    # People said yes and it was not paid, which they would not otherwise find out.
    failed: bool = False


def order_badge(order: Order) -> Badge:
    """Costs no query and parses nothing, so it suits lists and orders that are damaged."""
    # What a supplier is still owed matters more than a refund.
    if order.payout_state in UNSENT or order.payout_state == Payout.State.SENT:
        return PAYOUT_BADGES[order.payout_state]
    if order.refunded:
        return Badge("Refunded" if order.refunded == order.charged else "Partly refunded", "plain")
    if order.state == State.SETTLED and (order.sandbox or order.payout_state or order.outside):
        return PAYOUT_BADGES[Payout.State.PAID]
    return STATE_BADGES.get(order.state, Badge(order.state, "bad"))


def answer_counts(order: Order, answer: Answer) -> bool:
    """An approval stops counting when the terms change, or its giver may no longer give it."""
    if not answer.approved:
        return True
    decision = order.decision
    # A refusal comes before the rules count approvals.
    counted = decision.outcome == "refuse" or answer.by in decision.approved_by
    return counted and answer.digest == order.digest


def order_status(order: Order) -> Status:
    answers = list(order.answers.all()) if order.digest else []
    approvers = [each.by for each in answers if each.approved and answer_counts(order, each)]
    names = get_text_list([*approvers], "and")
    approved = f"Approved by {names}. " if names else ""
    badge = order_badge(order)
    total = format_amount(order.total, order.currency)

    if order.state == State.SETTLED:
        summary, sentence = _settled(order, format_amount(order.charged, order.currency))
        if order.outside and (excess := stray_money(order)):
            summary = f"{summary} {excess}"
        return Status(*badge, summary, f"{approved}{sentence}")
    if order.waiting:
        return Status(*badge, _waiting(order, total), f"{approved}Waiting for an answer.")
    if not order.final:
        summary, sentence = _authorized(order, total)
        label = "Approved, not yet paid" if approved else badge.label
        return Status(label, badge.tone, summary, f"{approved}{sentence}")
    unpaid = Status(*badge, _unpaid(order), f"{approved}Nothing was paid.", why_unpaid(order))
    if order.state == State.DENIED and answers:
        return replace(unpaid, sentence=f"Denied by {answers[-1].by}.", detail=answers[-1].reason)
    if order.outside and (taken := stray_money(order)):
        return replace(unpaid, sentence=f"{approved}{taken}", tone="bad", failed=True)
    if approved and order.decision.outcome != "escalate":
        return replace(unpaid, label="Approved, but not paid", tone="bad", failed=True)
    return unpaid


def settled_verb(order: Order) -> str:
    """Only a payout pays a supplier, but for a shop's own till and the sandbox's play money."""
    return "Paid" if order.outside or (order.sandbox and not order.payout_state) else "Charged"


def why_unpaid(order: Order) -> str:
    return " ".join(each.message for each in order.decision.violations) or order.ending


def stray_money(order: Order) -> str:
    """What became of money that a rail took although it pays for nothing, if there is any."""
    if order.outside and order.incidents.filter(kind=RailIncident.Kind.UNALLOWED).exists():
        return "The shop took money that was not allowed, which is booked apart."
    if not order.rail_reference:
        return ""
    sentences = []
    for payment in order.rail_payments.filter(fate=RailPayment.Fate.STRAY).order_by("created_at"):
        fate = "has been" if payment.returned == payment.amount else "has yet to be"
        amount = format_amount(payment.amount, payment.currency)
        sentences.append(f"{amount} was taken from the payer, and {fate} refunded.")
    return " ".join(sentences)


def first_of(violations: tuple[Violation, ...]) -> str:
    first, others = violations[0], len(violations) - 1
    rule = f"{first.rule}: " if first.rule else ""
    return f"{rule}{first.message}{f' ({others} more listed.)' if others else ''}"


def _authorized(order: Order, total: str) -> tuple[str, str]:
    if order.pay_by is None:
        return (
            f"{total} is allowed and held until {order.rail} confirms the payment.",
            f"{order.rail.title()} has yet to confirm the payment.",
        )
    by = f"by {rfc3339(to_micros(order.pay_by))} at the latest"
    if order.rail != CARD_RAIL:
        return (
            f"Up to {total} is allowed and held until an operator pays {order.payee}, {by}.",
            "An operator has yet to pay at the shop.",
        )
    pending = order.card_authorizations.filter(status=CardAuthorization.Status.PENDING)
    if use := pending.filter(allowed__gt=0).first():
        amount = format_amount(use.allowed, order.currency)
        sentence = f"A charge of {amount} was approved, and the shop has yet to complete it."
        return f"{sentence} {total} stays on hold until it does.", sentence
    return (
        f"Up to {total} is allowed and held until the agent pays {order.payee} by card, {by}.",
        "The agent has yet to pay by card.",
    )


def _settled(order: Order, total: str) -> tuple[str, str]:
    verb = settled_verb(order)
    if order.rail_reference and not order.outside:
        where = f"through {order.rail} for an order from"
    else:
        where = "to" if verb == "Paid" else f"to wallet {order.wallet_id} for an order from"
    start = f"{verb} {total} {where} {order.payee if order.outside else order.seller_id}"
    part = format_amount(order.refunded, order.currency)
    if not order.refunded:
        summary, sentence = f"{start}.", f"{verb} {total if order.uncharged else 'in full'}."
    elif order.refunded == order.charged:
        summary, sentence = f"{start}, then refunded in full.", f"{verb}, then refunded in full."
    else:
        summary = f"{start}, of which {part} was refunded."
        sentence = f"{verb}, then {part} was refunded."
    since = f"{PAYOUT_SENTENCES.get(order.payout_state, '')} {fulfilment_sentence(order)}".strip()
    return f"{summary} {since}".strip(), f"{sentence} {since}".strip()


def _waiting(order: Order, total: str) -> str:
    decision = order.decision
    if (requirement := decision.ask) is None:
        return f"{total} is held until it is answered."
    approvals = len(decision.approved_by)
    missing = requirement.needed - approvals
    people = f"{missing}{' more' if approvals else ''} {'person' if missing == 1 else 'people'}"
    return (
        f"{total} is held until {people} in the {requirement.group} group "
        f"{'approves' if missing == 1 else 'approve'}, "
        f"by {rfc3339(requirement.deadline)} at the latest."
    )


def _unpaid(order: Order) -> str:
    if stray := stray_money(order):
        return f"The order was not paid. {order.ending} {stray}"
    if order.ending:
        return f"Nothing was paid. {order.ending}"
    return f"Refused, and nothing was paid. {first_of(order.decision.violations)}"
