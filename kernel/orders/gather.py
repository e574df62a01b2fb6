"""An order and its inputs become the facts that the rules look at. Nothing here judges."""

from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from kernel.access import groups_of
from kernel.clock import to_micros
from kernel.models import Order
from kernel.rules.v2.facts import ApprovalFacts, Facts, RequestFacts
from kernel.store.decision_inputs import DecisionInputs
from kernel.terms import Record

R = TypeVar("R", bound=Record)


def gather_facts(order: Order, standing: DecisionInputs, now: datetime) -> Facts:
    """The facts for a draft, or for a waiting order as if it held nothing yet."""
    inputs = _without(order, standing) if order.waiting else standing
    return Facts(
        now=to_micros(now),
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
        request=_request(order) if order.waiting else None,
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
    return RequestFacts(
        digest=order.digest,
        payee=order.payee,
        deadline=to_micros(order.deadline) if order.deadline else 0,
        approvals=tuple(
            ApprovalFacts(
                by=each.by, digest=each.digest, groups=tuple(sorted(groups_of(each.user)))
            )
            for each in approvals
        ),
    )
