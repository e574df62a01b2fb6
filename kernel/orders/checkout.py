"""An agent submits a cart. One transaction decides it and, on the wallet rail, pays it."""

from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import F
from pydantic import Field
from pydantic_core import to_json

from kernel import clock, lookup
from kernel.access import Actor
from kernel.audit import chains
from kernel.errors import InvalidError
from kernel.formats import jws
from kernel.formats.claims import CartClaims, PaymentClaims
from kernel.formats.events import canonical
from kernel.models import Agent, Errand, Order, State
from kernel.orders.admission import check_goods_size, freeze_refusal, size_refusal
from kernel.orders.change import OrderChange
from kernel.orders.following import follow_goods_of
from kernel.orders.judge import attach, deciding, judge, weigh
from kernel.orders.rails import outside_rail
from kernel.store import locks
from kernel.store.decision_inputs import DecisionInputs, read_inputs
from kernel.terms import Cart, Id
from kernel.text import new_id


class OrderRequest(Cart):
    quote_id: Id
    cart_token: str | None = Field(None, max_length=jws.MAX_TOKEN_LENGTH, pattern=r"^[ -~]*$")
    payment_token: str | None = Field(None, max_length=jws.MAX_TOKEN_LENGTH, pattern=r"^[ -~]*$")

    @classmethod
    def of_cart(cls, quote_id: str, cart: Cart, **tokens: str) -> "OrderRequest":
        return cls(quote_id=quote_id, **dict(cart), **tokens)

    def fingerprint(self) -> str:
        """The same for the same request, however its JSON was spaced and whichever release read it.

        So a field that is left at its default counts only if the first release had it.
        """
        stated = self.model_dump(include=_REQUEST_FIELDS, exclude_defaults=True)
        return jws.digest(to_json(_FIRST_RELEASE | stated).decode())


_REQUEST_FIELDS = set(OrderRequest.model_fields)
# Its fields in their order, with their defaults.
_FIRST_RELEASE = {
    "lines": None,
    "tax": 0,
    "shipping": 0,
    "total": None,
    "currency": None,
    "quote_id": None,
    "cart_token": None,
    "payment_token": None,
}


@dataclass(frozen=True)
class Checkout:
    order: Order
    # Whether the key had been used for this same request before.
    replayed: bool
    # Whether another order for the same goods is waiting.
    has_twin: bool = False


def order_submit(*, agent: Agent, request: OrderRequest, idempotency_key: str) -> Checkout:
    """A refusal is a recorded order like any other, not an exception."""
    checkout = deciding(lambda: _submit(agent, request, idempotency_key))
    if checkout.has_twin and checkout.order.state != State.REFUSED:
        follow_goods_of(checkout.order)
    if checkout.order.state == State.AUTHORIZED:
        checkout.order.refresh_from_db()  # the rail has been called since the commit
    return checkout


def _submit(agent: Agent, request: OrderRequest, key: str) -> Checkout:
    inputs, now = _locked_inputs(agent, request, key)
    if inputs is None:
        earlier = agent.orders.filter(idempotency_key=key).first()
        if earlier is None:
            raise lookup.not_found("quote", request.quote_id, "quote_id")
        check_same_request(earlier.request_hash, request.fingerprint())
        return Checkout(earlier, replayed=True)

    order = _draft(inputs, request, key, now)
    order.placed_for = agent.acting_for
    app = {"placed_for": agent.acting_for, "connection": agent.connection_id}
    change = OrderChange(order, Actor.agent(agent.id), now)
    change.note(
        "order.drafted",
        state=State.DRAFT,
        idempotency_key=key,
        signed_by="agent" if inputs.agent.public_key or _brings_tokens(request) else "kernel",
        **(app if agent.acting_for else {}),
    )
    judge(change, inputs)
    return Checkout(order, replayed=False, has_twin=any(each.waiting for each in inputs.products))


@transaction.atomic
def order_preview(*, agent: Agent, request: OrderRequest) -> Order:
    """A dry run: the order as it would be decided, unsaved. It counts as an operation."""
    inputs, now = _locked_inputs(agent, request, key=None)
    if inputs is None:
        raise lookup.not_found("quote", request.quote_id, "quote_id")
    order = _draft(inputs, request, key="", now=now)
    decision = weigh(order, inputs, now).verdict
    attach(order, decision)
    if decision.outcome == "refuse":
        order.state = State.REFUSED
    elif rail := outside_rail(order.rail):
        rail.check(currency=order.currency, amount=order.total)
    codes = {each.code for each in decision.violations}
    if "frozen" in codes and (refusal := freeze_refusal(order.mandate_id)):
        raise refusal
    if "operations_per_errand" in codes:
        return order  # unrecorded, or there would be no end to them
    if refusal := size_refusal(order.errand_id):
        raise refusal
    Errand.objects.filter(pk=order.errand_id).update(operations=F("operations") + 1)
    chains.record(
        "errand",
        order.errand_id,
        "errand.dry_run",
        Actor.agent(agent.id),
        quote=order.quote_id,
        cart=order.cart,
        decision=decision,
    )
    return order


def check_same_request(stored_fingerprint: str, fingerprint: str) -> None:
    if stored_fingerprint != fingerprint:
        raise InvalidError(
            "idempotency_key_reused",
            "This Idempotency-Key was used for a different request; send the same body again, "
            "or use a new key for a new purchase.",
            "Idempotency-Key",
        )


def _locked_inputs(
    agent: Agent, request: OrderRequest, key: str | None
) -> tuple[DecisionInputs | None, datetime]:
    locks.lock_wallet_of_quote(request.quote_id)
    now = clock.now()  # after the lock, which may have been long in coming
    inputs = read_inputs(
        agent_id=agent.id, quote_id=request.quote_id, cart=request, now=now, key=key
    )
    return inputs, now


def _draft(inputs: DecisionInputs, request: OrderRequest, key: str, now: datetime) -> Order:
    check_goods_size(inputs.products)
    cart = request.bare()
    if inputs.agent.public_key or _brings_tokens(request):
        cart_token, payment_token = request.cart_token or "", request.payment_token or ""
    else:
        cart_token, payment_token = _sign_for_agent(inputs, cart)
    order = Order(
        id=new_id("ord"),
        agent_id=inputs.agent.id,
        wallet_id=inputs.wallet.id,
        mandate_id=inputs.mandate.terms.jti,
        errand_id=inputs.errand.id,
        seller_id=inputs.seller.id,
        quote_id=inputs.quote.id,
        ship_to_id=inputs.ship_to.id if inputs.ship_to else None,
        idempotency_key=key,
        request_hash=request.fingerprint(),
        nth_operation=inputs.errand.nth_operation,
        period=inputs.mandate.period,
        kind=inputs.quote.kind,
        cart_json=canonical(cart),
        cart_token=cart_token,
        payment_token=payment_token,
        total=cart.total,
        currency=cart.currency,
        payee=inputs.seller.payee,
        bank_account_id=inputs.seller.account,
        rail=inputs.wallet.rail,
        sandbox=inputs.wallet.sandbox,
        created_at=now,
        changed_at=now,
    )
    order.cart, order.products = cart, inputs.products
    return order


def _brings_tokens(request: OrderRequest) -> bool:
    """Tokens that an agent sends are judged as they are, never replaced with valid ones."""
    return request.cart_token is not None or request.payment_token is not None


def _sign_for_agent(inputs: DecisionInputs, cart: Cart) -> tuple[str, str]:
    ring, agent_id = inputs.ring, inputs.agent.id
    cart_token = ring.signer.sign(
        CartClaims(
            aud=ring.origin,
            sub=agent_id,
            mandate_hash=jws.digest(inputs.mandate.token),
            quote_hash=jws.digest(inputs.quote.token),
            **dict(cart),
        )
    )
    payment_token = ring.signer.sign(
        PaymentClaims(
            aud=ring.origin,
            sub=agent_id,
            cart_hash=jws.digest(cart_token),
            total=cart.total,
            currency=cart.currency,
        )
    )
    return cart_token, payment_token
