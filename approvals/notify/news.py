"""Who is told what about an order."""

from collections.abc import Callable
from dataclasses import replace

from django.conf import settings
from django.contrib.auth.models import User
from django.template.loader import render_to_string

from approvals.cards.card import Card
from approvals.models import MAIL, Delivery, Topic, Webhook
from approvals.notify.alerts import staff_alert
from approvals.notify.messages import PAYOUT_STEPS, PLACED, REFUNDED, Message, first_time, listening
from approvals.notify.payouts import remittance, remittance_withdraw
from approvals.shapes import request_json
from approvals.wording import utc
from kernel import clock
from kernel.access import Role
from kernel.audit.chains import chain_name
from kernel.errors import UNREADABLE
from kernel.models import Answer, Delegation, Event, Notice, Refund
from kernel.money import format_amount
from kernel.orders.answers import approvers_in, eligible_approvers
from kernel.orders.fulfilment_status import fulfilment_sentence
from kernel.orders.products import UnreadableOrderError
from kernel.orders.status import PAYOUT_SENTENCES

_FULFILMENT_STEPS = {
    "fulfilment.sent": "Sent to the supplier",
    "fulfilment.accepted": "Accepted",
    "fulfilment.declined": "Declined",
    "fulfilment.shipped": "Shipped",
    "fulfilment.arrived": "Goods arrived",
    "fulfilment.received": "Received in full",
    "fulfilment.closed": "Closed short",
}


def requested(card: Card, webhooks: list[Webhook]) -> list[Delivery]:
    """Webhooks hear of each set of terms once: the first, and any that gained a reason."""
    order, hooks = card.order, []
    listeners = listening(webhooks, Topic.REQUESTS, sandbox=order.sandbox)
    if listeners and first_time(f"request:{order.id}:{order.digest}"):
        message = _asking_again(card) if _outdated_answers(card) else _asking(card)
        hooks = message.by_webhook(listeners)
    return hooks + changed(card, webhooks)


def changed(card: Card, webhooks: list[Webhook]) -> list[Delivery]:
    """A new policy may hand a request to people who have not heard of it, or to too few."""
    if card.shortfall and not card.order.sandbox:
        staff_alert(
            key=f"shortfall:{card.order.wallet_id}:{card.shortfall}:{card.order.created_at.date()}",
            subject=f"Orders on wallet {card.order.wallet_id} cannot be approved",
            text=f"{card.headline}. {card.shortfall}\n{card.url}",
        )
    if not (settings.EMAIL_HOST and card.order.waiting):
        return []
    wanted = _yet_to_answer(card)
    again = {
        answer.user.email
        for answer in _outdated_answers(card)
        if answer.user.email in wanted and first_time(f"outdated:{answer.pk}")
    }
    mail = _asking_again(card).by_mail(again, _text("request_again", card)) if again else []
    if new := wanted - again - _mailed(card):
        mail += _asking(card).by_mail(new, _text("request", card))
    return mail


def reminder(card: Card, webhooks: list[Webhook]) -> list[Delivery]:
    message = _asking(card, "approval.reminder", "Still waiting for approval")
    message = replace(message, at=clock.now())
    listeners = listening(webhooks, Topic.REQUESTS, sandbox=card.order.sandbox)
    mail = message.by_mail(_yet_to_answer(card), _text("request", card))
    return mail + message.by_webhook(listeners)


def ended(card: Card, webhooks: list[Webhook]) -> list[Delivery]:
    order, outcome = card.order, card.outcome
    event, topic = f"order.{order.state.lower()}", Topic.ANSWERS if order.digest else Topic.ORDERS
    listeners = listening(webhooks, topic, sandbox=order.sandbox)
    # A program on the usual topics might pay it as well. A chat cannot.
    if order.payout_state or (order.outside and order.charged):
        chats = [each for each in listeners if each.format == Webhook.Format.SLACK]
        followers = listening(webhooks, Topic.PAYOUTS, sandbox=order.sandbox)
        event, listeners = PLACED, list(dict.fromkeys([*chats, *followers]))
    addresses = _involved(card) if order.digest and settings.EMAIL_HOST else set()
    if not (listeners or addresses):
        return []
    brief = f"{outcome.sentence} {outcome.detail}".strip()
    message = _message(card, event, outcome.label, brief)
    mail = message.by_mail(addresses, _text("outcome", card)) if addresses else []
    return mail + message.by_webhook(listeners)


def refunded(card: Card, webhooks: list[Webhook]) -> list[Delivery]:
    """One message for each refund that is complete and has not been told."""
    order = card.order
    listeners = listening(webhooks, Topic.REFUNDS, sandbox=order.sandbox)
    deliveries = []
    for refund in order.refunds.filter(status=Refund.Status.DONE).order_by("created_at", "id"):
        if first_time(f"refund:{refund.id}") and listeners:
            brief = f"{refund.by} refunded {format_amount(refund.amount, order.currency)}."
            message = _message(card, REFUNDED, "Refunded", brief)
            about = {name: getattr(refund, name) for name in ("id", "amount", "reason", "by")}
            about |= {"lines": refund.lines} if refund.lines else {}
            message = replace(message, data=message.data | {"refund": about}, at=clock.now())
            deliveries += message.by_webhook(listeners)
    return deliveries


def fulfilment_steps(card: Card, webhooks: list[Webhook]) -> list[Delivery]:
    """One message for each step of the purchase order that has not been told."""
    order = card.order
    if not order.purchase_order:
        return []
    listeners = listening(webhooks, Topic.FULFILMENT, sandbox=order.sandbox)
    steps = Event.objects.filter(chain=chain_name("order", order.id), action__in=_FULFILMENT_STEPS)
    deliveries = []
    for seq, action, at in steps.order_by("seq").values_list("seq", "action", "at"):
        if first_time(f"fulfilment:{order.id}:{seq}") and listeners:
            message = _message(card, action, _FULFILMENT_STEPS[action], fulfilment_sentence(order))
            deliveries += replace(message, at=at).by_webhook(listeners)
    return deliveries


def payout_steps(card: Card, webhooks: list[Webhook]) -> list[Delivery]:
    """One message for each step of the payout that has not been told, and the supplier's note."""
    order = card.order
    if not order.payout_state:
        return []
    listeners = listening(webhooks, Topic.PAYOUTS, sandbox=order.sandbox)
    steps = Event.objects.filter(chain=chain_name("order", order.id), action__in=PAYOUT_STEPS)
    deliveries = []
    for step in steps.order_by("seq"):
        if not first_time(f"payout:{order.id}:{step.seq}"):
            continue
        try:
            if listeners:
                deliveries += _payout_message(card, step).by_webhook(listeners)
            if step.action == "payout.paid":
                deliveries += remittance(order, step.data["attempt"]["key"])
        except (LookupError, *UNREADABLE) as error:
            raise UnreadableOrderError from error
        if step.action == "payout.returned":
            remittance_withdraw(order)
    return deliveries


BY_KIND: dict[str, Callable[[Card, list[Webhook]], list[Delivery]]] = {
    Notice.Kind.REQUESTED: requested,
    Notice.Kind.CHANGED: changed,
    Notice.Kind.ENDED: ended,
}


def _asking(
    card: Card, event: str = "approval.requested", lead: str = "Approval needed"
) -> Message:
    order = card.order
    why = " ".join(reason.message for reason in card.reasons)
    by = f" Answer by {utc(order.deadline)}." if order.deadline else ""
    return _message(card, event, lead, f"{why}{by}")


def _asking_again(card: Card) -> Message:
    return _asking(card, lead="Approval needed again")


def _message(card: Card, event: str, lead: str, brief: str) -> Message:
    order = card.order
    link = card.url if order.digest else order.id
    return Message(
        event=event,
        subject=f"{'[Sandbox] ' if order.sandbox else ''}{lead}: {card.headline}",
        brief=f"Agent {order.agent_id}, wallet {order.wallet_id}. {brief}\n{link}",
        data=request_json(card),
        order_id=order.id,
        at=order.changed_at,
    )


def _payout_message(card: Card, step: Event) -> Message:
    """Its `payout` is as the step left it, however many have followed."""
    stated, attempt = step.data["payout"], step.data.get("attempt", {})
    state, amount = stated["state"], format_amount(stated["amount"], card.order.currency)
    message = _message(
        card, step.action, f"Payout {state}", f"{PAYOUT_SENTENCES[state]} It is for {amount}."
    )
    payout = {
        **{name: stated[name] for name in ("id", "state", "method", "amount")},
        "due_at": stated["due_at"] and clock.from_micros(stated["due_at"]),
        "reference": stated["reference"] or None,
        "reason": attempt.get("reason") or None,
        "step": step.seq,
    }
    return replace(message, data=message.data | {"payout": payout}, at=step.at)


def _text(name: str, card: Card) -> str:
    return render_to_string(f"mail/{name}.txt", {"card": card, "order": card.order})


def _yet_to_answer(card: Card) -> set[str]:
    if (requirement := card.decision.ask) is None:
        return set()
    order = card.order
    answers = [answer for answer in order.answers.all() if answer.digest == order.digest]
    answered = {name for answer in answers for name in (answer.by, answer.on_behalf_of)}
    people = eligible_approvers(requirement).exclude(username__in=answered)
    away = Delegation.current().filter(user__in=people)
    delegates = (
        approvers_in(Role.APPROVER).filter(delegations__in=away).exclude(username__in=answered)
    )
    return set(
        people.values_list("email", flat=True).union(delegates.values_list("email", flat=True))
    )


def _outdated_answers(card: Card) -> list[Answer]:
    """Those given before the terms gained a reason. They no longer count."""
    return [answer for answer in card.order.answers.all() if answer.digest != card.order.digest]


def _mailed(card: Card) -> set[str]:
    return set(Delivery.objects.filter(order=card.order, lane=MAIL).values_list("to", flat=True))


def _involved(card: Card) -> set[str]:
    """Those who were asked or who answered, as long as they are still approvers."""
    answered = {answer.user_id for answer in card.order.answers.all()}
    asked = _mailed(card) | _yet_to_answer(card)
    approvers = User.objects.filter(is_active=True, groups__name=Role.APPROVER)
    return {
        email
        for id, email in approvers.values_list("id", "email")
        if id in answered or email in asked
    }
