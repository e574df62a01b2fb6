"""An order and its inputs become the facts that the rules look at. Nothing here judges."""

from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from django.contrib.auth.models import User
from django.db.models import F, Max, QuerySet, Sum

from kernel.access import groups_of
from kernel.clock import SECOND, from_micros, to_micros
from kernel.models import Answer, Order, State
from kernel.rules.current import ApprovalTerms
from kernel.rules.policy import ReviewPolicy
from kernel.rules.v2.facts import ApprovalFacts, Facts, RelatedFacts, RelatedSpend, RequestFacts
from kernel.store.decision_inputs import DecisionInputs
from kernel.terms import Record

R = TypeVar("R", bound=Record)


def gather_facts(order: Order, standing: DecisionInputs, now: datetime) -> Facts:
    """The facts for a draft, or for a waiting order as if it held nothing yet."""
    inputs = _without(order, standing) if order.waiting else standing
    return Facts(
        now=to_micros(now),
        placed_at=to_micros(order.created_at),
        audience=inputs.ring.origin,
        kernel_keys=inputs.ring.public_keys,
        all_frozen=inputs.all_frozen,
        cart=order.cart,
        cart_token=order.cart_token,
        payment_token=order.payment_token,
        wallet=inputs.wallet,
        agent=inputs.agent,
        seller=inputs.seller,
        mandate=inputs.mandate,
        errand=inputs.errand,
        quote=inputs.quote,
        products=inputs.products,
        ship_to=inputs.ship_to,
        request=_request(order) if order.waiting else None,
    )


def with_history(facts: Facts, order: Order, review: ReviewPolicy, now: datetime) -> Facts:
    """Add the facts that matter only if a person is to be asked."""
    return facts.model_copy(update={"related": _related(order, review, now)})


def _related(order: Order, review: ReviewPolicy, now: datetime) -> RelatedFacts:
    """A product has one seller, so the seller's orders include all those for the same goods."""
    others = Order.objects.filter(wallet=order.wallet_id, seller=order.seller_id).exclude(
        pk=order.pk
    )

    def recent(window: int, *states: State) -> QuerySet[Order]:
        since = from_micros(max(0, to_micros(now) - window * SECOND))
        return others.filter(state__in=states, changed_at__gt=since) if window else others.none()

    spend = []
    if review.split_window:
        waiting = others.filter(state=State.AWAITING_APPROVAL).aggregate(total=Sum("total"))[
            "total"
        ]
        bought = recent(review.split_window, State.AUTHORIZED, State.SETTLED)
        by_tier = bought.values_list("tier").annotate(
            net=Sum(F("total") - F("uncharged") - F("refunded"))
        )
        spend = [(None, waiting), *by_tier.order_by("tier")]
    denied = recent(review.denial_window, State.DENIED).aggregate(tier=Max("tier"))
    return RelatedFacts(
        spend=tuple(
            RelatedSpend(approved_tier=tier, total=total) for tier, total in spend if total
        ),
        denied_tier=denied["tier"],
    )


def _without(order: Order, inputs: DecisionInputs) -> DecisionInputs:
    """Give back the order's own hold and waiting slot."""
    wallet, agent = inputs.wallet, inputs.agent
    mandate, errand = inputs.mandate, inputs.errand
    units = order.cart.quantities()
    return replace(
        inputs,
        wallet=_with(wallet, available=wallet.available + order.total),
        agent=_with(agent, waiting_orders=agent.waiting_orders - 1),
        mandate=_with(mandate, committed=mandate.committed - order.total),
        errand=_with(
            errand, committed=errand.committed - order.total, nth_operation=order.nth_operation
        ),
        products=tuple(
            each
            if each.available is None
            else _with(each, available=each.available + units[each.id])
            for each in inputs.products
        ),
    )


def _with(facts: R, **changes: int) -> R:
    return facts.model_copy(update=changes)


def _request(order: Order) -> RequestFacts:
    approvals = order.answers.filter(approved=True).select_related("user")
    shown = ApprovalTerms.model_validate_json(order.shown_json)
    return RequestFacts(
        digest=order.digest,
        payee=order.payee,
        account=order.bank_account_id,
        products=shown.products,
        ship_to=shown.ship_to,
        reasons=shown.reasons,
        deadline=to_micros(order.deadline) if order.deadline else 0,
        approvals=tuple(map(_approval, approvals)),
    )


def _approval(answer: Answer) -> ApprovalFacts:
    away = (
        User.objects.filter(username=answer.on_behalf_of).first() if answer.on_behalf_of else None
    )
    return ApprovalFacts(
        by=answer.by,
        digest=answer.digest,
        groups=tuple(sorted(groups_of(answer.user))),
        on_behalf_of=answer.on_behalf_of,
        their_groups=tuple(sorted(groups_of(away))) if away else (),
    )
