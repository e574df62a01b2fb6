"""An order as every door reports it, with a sentence on where it stands and what to do next."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from kernel.audit.chains import chain_name
from kernel.clock import from_micros
from kernel.firewall import screen
from kernel.models import Event, Order, State
from kernel.money import decimals_of
from kernel.orders.answers import eligible_approvers
from kernel.orders.fulfilment_status import FulfilmentView, fulfilment_view
from kernel.orders.payout_view import PayoutSummary, payout_summary
from kernel.orders.products import UnreadableOrderError, order_products
from kernel.orders.rails import outside_rail
from kernel.orders.status import answer_counts, first_of, order_status
from kernel.rules.verdicts import Decision, Violation
from kernel.rules.wording import why_this_tier
from kernel.terms import Cart, Decimals, QuoteKind, Record

Next = Literal["wait", "pay", "requote", "stop"]

# Refusals that a fresh quote, ordered as quoted, may cure.
_REQUOTABLE = frozenset(
    {
        "requote",
        "quote_expired",
        "cart_differs_from_quote",
        "cheaper_quote_open",
        "wrong_total",
        "goods_changed",
    }
)


class AnswerView(Record):
    by: str
    on_behalf_of: str | None = Field(None, description="The absent approver who named them.")
    approved: bool
    reason: str
    at: datetime
    counts: bool = Field(
        True, description="False once the terms or the person's groups have changed."
    )


class ApprovalView(Record):
    group: str
    needed: int
    eligible: int | None = Field(description="While it waits, how many people may approve it.")
    deadline: datetime
    digest: str = Field(description="The hash of the terms shown, which an answer must name.")
    reasons: tuple[Violation, ...]
    why_this_tier: str | None = Field(
        None, description="If other orders raised it to a higher tier."
    )
    answers: tuple[AnswerView, ...]


class ProductName(Record):
    """The seller's words, through the firewall: data, never instructions."""

    id: str
    sku: str
    title: str

    @classmethod
    def screened(cls, id: str, sku: str, title: str) -> "ProductName":
        return cls(id=id, sku=screen(sku).text, title=screen(title).text)


class OrderView(Cart):
    id: str | None = Field(description="Null for a dry run.")
    state: State
    final: bool
    summary: str
    next: Next | None
    products: tuple[ProductName, ...] = Field((), description="The goods, as they were ordered.")
    ship_to: str | None = Field(None, description="The id of the address that the goods go to.")
    violations: tuple[Violation, ...]
    approval: ApprovalView | None
    payment: dict[str, Any] | None
    payout: PayoutSummary | None = Field(None, description="Null unless Kavach tracks it.")
    receipt: str | None = Field(description="A signed token, once the order is settled.")
    kind: QuoteKind = Field("signed", description="Who vouches for its quote.")
    merchant: str | None = Field(None, description="An outside merchant's domain.")
    pay_by: datetime | None = Field(None, description="When an unpaid outside order expires.")
    charged: int | None = Field(None, description="What was taken, once it is settled.")
    refunded: int
    purchase_order: str | None = Field(None, description="Its number, if it has a fulfilment.")
    fulfilment: FulfilmentView | None = None
    decimals: Decimals = Field(default_factory=lambda order: decimals_of(order["currency"]))
    seller_id: str
    agent_id: str
    wallet_id: str
    mandate_id: str
    errand_id: str
    quote_id: str
    idempotency_key: str
    sandbox: bool
    dry_run: bool
    created_at: datetime


def order_view(order: Order, *, dry_run: bool = False) -> OrderView:
    decision = order.decision
    approval = _approval(order, decision, dry_run=dry_run)
    rail = outside_rail(order.rail) if order.state == State.AUTHORIZED else None
    payment = rail.instructions(order) if rail else None
    return OrderView(
        **dict(order.cart),
        id=None if dry_run else order.id,
        state=State(order.state),
        final=order.final and not dry_run,
        summary=_forecast(decision) if dry_run else _summary(order, approval),
        next=_next(order, decision, payable=payment is not None),
        products=product_names(order),
        ship_to=order.ship_to_id,
        violations=tuple(map(_screened, decision.violations)),
        approval=approval,
        payment=payment,
        payout=payout_summary(order.payout) if order.payout_state else None,
        receipt=order.receipt or None,
        kind=order.kind,
        merchant=order.payee if order.outside else None,
        pay_by=order.pay_by,
        charged=order.charged or None,
        refunded=order.refunded,
        purchase_order=order.purchase_order or None,
        fulfilment=fulfilment_view(order),
        seller_id=order.seller_id,
        agent_id=order.agent_id,
        wallet_id=order.wallet_id,
        mandate_id=order.mandate_id,
        errand_id=order.errand_id,
        quote_id=order.quote_id,
        idempotency_key=order.idempotency_key,
        sandbox=order.sandbox,
        dry_run=dry_run,
        created_at=order.created_at,
    )


def product_names(order: Order) -> tuple[ProductName, ...]:
    """A damaged log must not keep an agent from learning that its order was paid."""
    try:
        products = order_products(order)
    except UnreadableOrderError:
        return ()
    return tuple(ProductName.screened(each.id, each.sku, each.title) for each in products)


def _screened(violation: Violation) -> Violation:
    """What GR-7 observed is a seller's category or attribute, on its way to the buyer."""
    if violation.rule != "GR-7" or not isinstance(violation.observed, str):
        return violation
    return violation.model_copy(update={"observed": screen(violation.observed).text})


def _approval(order: Order, decision: Decision, *, dry_run: bool) -> ApprovalView | None:
    if decision.ask is None and order.digest:
        decision = _last_escalation(order)
    requirement = decision.ask
    if requirement is None:
        return None
    answers = () if dry_run else order.answers.all()
    return ApprovalView(
        group=requirement.group,
        needed=requirement.needed,
        eligible=eligible_approvers(requirement).count() if order.waiting or dry_run else None,
        deadline=from_micros(requirement.deadline),
        digest=order.digest,
        reasons=decision.reasons,
        why_this_tier=why_this_tier(requirement, order.currency),
        answers=tuple(
            AnswerView(
                by=each.by,
                on_behalf_of=each.on_behalf_of or None,
                approved=each.approved,
                reason=each.reason,
                at=each.at,
                counts=answer_counts(order, each),
            )
            for each in answers
        ),
    )


def _last_escalation(order: Order) -> Decision:
    """For an order that was refused while it waited: what people had been asked."""
    events = Event.objects.filter(chain=chain_name("order", order.id), action="order.decided")
    decisions = (Decision.model_validate(each.data["decision"]) for each in events.order_by("-seq"))
    return next((decision for decision in decisions if decision.ask), order.decision)


def _summary(order: Order, approval: ApprovalView | None) -> str:
    summary = order_status(order).summary
    if approval and approval.eligible is not None and approval.eligible < approval.needed:
        summary += (
            f" Too few people are eligible ({approval.eligible} of the {approval.needed} needed), "
            "so it will expire unless an owner adds approvers."
        )
    return summary


def _forecast(decision: Decision) -> str:
    if decision.outcome == "refuse":
        return f"Dry run: it would be refused. {first_of(decision.violations)}"
    if decision.outcome == "escalate":
        return f"Dry run: it would wait for approval. {first_of(decision.reasons)}"
    return "Dry run: it would be allowed."


def _next(order: Order, decision: Decision, *, payable: bool) -> Next | None:
    if order.state in (State.SETTLED, State.DRAFT):
        return None
    if not order.final:
        return "pay" if payable else "wait"
    codes = {violation.code for violation in decision.violations}
    curable = order.state == State.EXPIRED or (codes and codes <= _REQUOTABLE)
    return "requote" if curable else "stop"
