"""A person answers a waiting order. The last approval and its payment are one transaction."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from kernel import clock
from kernel.access import SYSTEM, Actor, Role, groups_of, require_person
from kernel.errors import ConflictError, ForbiddenError, InvalidError, KavachError
from kernel.models import Answer, Delegation, Order, State
from kernel.orders.change import OrderChange
from kernel.orders.following import follow_seller_of
from kernel.orders.judge import carry_out, deciding
from kernel.orders.waiting import expire_if_overdue, judge_again, weigh_again
from kernel.rules.current import may_answer
from kernel.rules.verdicts import ApprovalRequirement
from kernel.store import locks
from kernel.text import check_text


def order_answer(
    *, actor: Actor, order_id: str, approved: bool, digest: str | None, reason: str = ""
) -> Order:
    """An approval must name the digest of the terms shown; a denial may leave it out.

    An approved order comes back settled, still waiting for others, or refused by today's rules.
    """
    user = require_person(actor, Role.APPROVER)
    reason = check_text(reason, param="reason", required=False)
    if approved and digest is None:
        raise InvalidError("digest_required", "An approval must name the terms' digest.", "digest")

    def answer() -> Order | KavachError:
        order = locks.lock_order(order_id)
        expire_if_overdue(order)
        if order.waiting:
            _catch_up(OrderChange(order, SYSTEM, clock.now()))
        # Returned, not raised, so that an expiry or a new reason found just now is committed.
        place = _place_taken(order, user, approved)
        if objection := _objection(order, user, place, approved, digest):
            return objection
        away = "" if place == user else place.get_username()
        _record(OrderChange(order, actor, clock.now()), user, away, approved, reason)
        return order

    outcome = deciding(answer)
    if isinstance(outcome, KavachError):
        raise outcome
    if not outcome.waiting:
        follow_seller_of(outcome)
    return outcome


def _catch_up(change: OrderChange) -> None:
    """Bring the terms, and who may answer them, up to date before an answer is taken."""
    judgement = weigh_again(change)
    if judgement.verdict.outcome == "escalate" and judgement.differs_from(change.order):
        carry_out(change, judgement)


def eligible_approvers(ask: ApprovalRequirement) -> QuerySet[User]:
    return approvers_in(ask.group).exclude(username__in=ask.grantors)


def approvers_in(group: str) -> QuerySet[User]:
    people = User.objects.filter(is_active=True, groups__name=Role.APPROVER)
    return people.filter(groups__name=group)


def _place_taken(order: Order, user: User, approved: bool) -> User:
    """Their own or, if they cannot answer for the group, that of someone away who named them."""
    ask = order.decision.ask
    if ask is None or may_answer(groups_of(user), ask.group):
        return user
    eligible = eligible_approvers(ask) if approved else approvers_in(ask.group)
    away = eligible.filter(absence__in=Delegation.current().filter(delegate=user)).order_by("id")
    counted = _counted(order)
    return min(away, key=lambda each: each.get_username() in counted, default=user)


def _counted(order: Order) -> set[str]:
    """Those whose approval stands, given by themselves or by a delegate."""
    answers = order.answers.filter(digest=order.digest, by__in=order.decision.approved_by)
    return {name for answer in answers for name in (answer.by, answer.on_behalf_of)}


def _objection(
    order: Order, user: User, place: User, approved: bool, digest: str | None
) -> KavachError | None:
    answers = list(order.answers.all())
    if any((answer.user_id, answer.digest) == (user.pk, order.digest) for answer in answers):
        return ConflictError("already_answered", "You have already answered this order.")
    ask = order.decision.ask
    if not order.waiting or ask is None:
        return ConflictError("not_waiting", _why_not_waiting(order, answers))
    if not _counted(order).isdisjoint([user.get_username(), place.get_username()]):
        message = f"An approval already counts for {place}, and nobody counts twice."
        return ConflictError("already_answered", message)
    if not may_answer(groups_of(place), ask.group):
        return ForbiddenError("not_eligible", f"This order is for the {ask.group} group to answer.")
    if approved and user.get_username() in ask.grantors:
        return ForbiddenError(
            "not_eligible", "You granted this budget, so the policy has someone else approve."
        )
    if digest not in (None, order.digest):
        return ConflictError(
            "stale_terms",
            "That digest is not of the order's present terms, which may have gained a reason; "
            "read them again.",
            "digest",
        )
    return None


def _why_not_waiting(order: Order, answers: list[Answer]) -> str:
    state = State(order.state).label.lower()
    if not answers:
        return f"This order is not waiting for an answer: it is {state}."
    verb = "approved" if answers[-1].approved else "denied"
    return f"{answers[-1].by} has already {verb} this order, and it is {state}."


def _record(change: OrderChange, user: User, away: str, approved: bool, reason: str) -> None:
    order, actor = change.order, change.actor
    Answer.objects.create(
        order=order,
        user=user,
        by=actor.name,
        on_behalf_of=away,
        approved=approved,
        reason=reason,
        digest=order.digest,
        via=actor.via,
        at=change.now,
    )
    delegated = {"on_behalf_of": away} if away else {}
    change.note(
        "order.answered", approved=approved, digest=order.digest, reason=reason, **delegated
    )
    if approved:
        judge_again(change)
    else:
        change.end(State.DENIED, f"{actor.name} denied it{f': {reason}' if reason else '.'}")
        change.save()
