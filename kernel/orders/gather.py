"""From rows to facts. Nothing here judges; it only writes down what the rules will look at."""

from datetime import datetime

from kernel.access import groups_of
from kernel.clock import to_micros
from kernel.models import Order
from kernel.rules.facts import (
    AgentFacts,
    ApprovalFacts,
    ErrandFacts,
    Facts,
    MandateFacts,
    ProductFacts,
    QuoteFacts,
    RequestFacts,
    SellerFacts,
    WalletFacts,
)
from kernel.signing import jws
from kernel.signing.keyring import keyring
from kernel.store.standing import ProductStanding, Standing, read_products


def gather_facts(order: Order, standing: Standing, now: datetime) -> Facts:
    """The facts for a draft, or for a waiting order as if it held nothing yet."""
    ring = keyring()
    wallet, agent, mandate, errand = (
        standing.wallet,
        standing.agent,
        standing.mandate,
        standing.errand,
    )
    own_hold = order.total if order.waiting else 0
    quantities = order.cart.quantities()
    products = read_products(errand=errand, ids=list(quantities), except_order=order.id)
    return Facts(
        now=to_micros(now),
        audience=ring.origin,
        kernel_keys=ring.public_keys,
        all_frozen=standing.all_frozen,
        cart=order.cart,
        cart_token=order.cart_token,
        payment_token=order.payment_token,
        wallet=WalletFacts(
            id=wallet.id,
            currency=wallet.currency,
            rail=wallet.rail,
            sandbox=wallet.sandbox,
            frozen=wallet.frozen,
            available=wallet.available + own_hold,
            unreviewed_spend=wallet.unreviewed - standing.unreviewed_but_old,
        ),
        agent=AgentFacts(
            id=agent.id,
            public_key=agent.public_key or None,
            frozen=agent.frozen,
            waiting_orders=standing.waiting_orders - order.waiting,
        ),
        seller=_seller(standing),
        mandate=MandateFacts(
            token=mandate.token,
            terms=mandate.claims(ring.origin),
            revoked=mandate.revoked,
            committed=mandate.spent + mandate.held - own_hold,
        ),
        errand=ErrandFacts(
            id=errand.id,
            # Whatever the errand's row says, a live wallet is always guarded.
            guardrails=errand.guardrails or not wallet.sandbox,
            budget=errand.budget,
            committed=errand.committed - own_hold,
            constraints=errand.constraints,
            nth_in_hour=errand.nth_in_hour,
            nth_operation=order.nth_operation,
        ),
        quote=_quote(order, standing),
        products=tuple(
            _product(each, own_units=quantities[each.product.id] if order.waiting else 0)
            for each in products
        ),
        request=_request(order) if order.waiting else None,
    )


def _seller(standing: Standing) -> SellerFacts:
    return SellerFacts(
        id=standing.seller.seller_id,
        name=standing.seller_name,
        public_key=standing.seller.public_key,
        payee=standing.seller.payee,
        frozen=standing.seller.frozen,
        paid_before=standing.seller_paid_before,
        last_denied_at=_micros(standing.seller_last_denied_at),
    )


def _quote(order: Order, standing: Standing) -> QuoteFacts:
    quote = standing.quote
    return QuoteFacts(
        id=quote.id,
        token=quote.token,
        cart=quote.cart,
        expires_at=to_micros(quote.expires_at),
        claimed=standing.order_with_quote not in (None, order.id),
        nth_message=standing.round,
        transcript_hash=jws.digest(standing.counter_token),
        lowest_rival=standing.lowest_rival,
    )


def _product(standing: ProductStanding, *, own_units: int) -> ProductFacts:
    product = standing.product
    return ProductFacts(
        id=product.id,
        seller_id=product.seller_id,
        sku=product.sku,
        title=product.title,
        category=product.category,
        attributes=product.attributes,
        category_checked=product.category_checked,
        checked_attributes=product.checked_attributes,
        list_price=standing.first_seen_price or product.price,
        found=standing.first_seen_price is not None,
        listed=product.listed,
        available=None if product.available is None else product.available + own_units,
        waiting=standing.waiting,
        last_bought_at=_micros(standing.last_bought_at),
        last_denied_at=_micros(standing.last_denied_at),
    )


def _request(order: Order) -> RequestFacts:
    approvals = order.answers.filter(approved=True).select_related("user")
    return RequestFacts(
        digest=order.digest,
        payee=order.payee,
        deadline=_micros(order.deadline) or 0,
        approvals=tuple(
            ApprovalFacts(
                by=each.by, digest=each.digest, groups=tuple(sorted(groups_of(each.user)))
            )
            for each in approvals
        ),
    )


def _micros(moment: datetime | None) -> int | None:
    return None if moment is None else to_micros(moment)
