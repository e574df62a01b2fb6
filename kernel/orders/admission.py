"""Bounds on what an agent can make the kernel write, even by being refused.

These are not rules. What they turn away is an error, and never becomes an order.
"""

from collections.abc import Sequence
from datetime import timedelta

from kernel import clock
from kernel.audit.chains import chain_name
from kernel.errors import ForbiddenError, InvalidError
from kernel.formats.events import canonical
from kernel.models import Mandate, Order, State
from kernel.orders.payable import authority_of
from kernel.rules.current import stops
from kernel.rules.wording import sentence
from kernel.store.errands import any_frozen, chain_size
from kernel.terms import Record

# Evidence holds an errand's events escaped, and its transcript again: at most three times this.
MAX_ERRAND_BYTES = 24_000_000
# Each decision records the products' titles and attributes.
MAX_GOODS_BYTES = 1_000_000
# The tokens of the largest valid cart and its payment come to less than 19,000.
MAX_REFUSED_TOKENS = 24_000
MAX_STOPPED_ORDERS_AN_HOUR = 50

# Refusals that every further order will meet too, and the code of the error for each.
_STOPPED = {"frozen": "frozen", "operations_per_errand": "limit_reached"}


def freeze_refusal(mandate_id: str) -> ForbiddenError | None:
    """If its agent, its wallet or everything is frozen. The caller's rows may predate that."""
    if not any_frozen(mandate_id):
        return None
    mandate = Mandate.objects.select_related("wallet", "agent").get(pk=mandate_id)
    for stop in stops(authority_of(mandate, clock.now())):
        if stop.code == "frozen":
            return ForbiddenError("frozen", f"GR-5: {sentence(dict(stop))}")
    return None


def size_refusal(errand_id: str) -> ForbiddenError | None:
    if chain_size(chain_name("errand", errand_id)) < MAX_ERRAND_BYTES:
        return None
    message = (
        f"This errand's record has reached {MAX_ERRAND_BYTES // 10**6} MB; order a quote that "
        "you hold, or start a new errand."
    )
    return ForbiddenError("limit_reached", message, "errand_size")


def check_goods_size(products: Sequence[Record]) -> None:
    if len(canonical(products)) > MAX_GOODS_BYTES:
        raise InvalidError(
            "order_too_large",
            f"These products' details are over {MAX_GOODS_BYTES // 10**6} MB; order fewer at once.",
            "lines",
        )


def check_refused_draft(order: Order) -> None:
    """Raise if a draft that the rules have refused is too large, or one too many, to record."""
    oversized = len(order.cart_token) + len(order.payment_token) > MAX_REFUSED_TOKENS
    stop = next((each for each in order.decision.violations if each.code in _STOPPED), None)
    if stop and (oversized or _stopped_lately(order) >= MAX_STOPPED_ORDERS_AN_HOUR):
        message = f"{stop.rule}: {stop.message} No order was recorded."
        raise ForbiddenError(_STOPPED[stop.code], message)
    if oversized:
        raise InvalidError(
            "tokens_too_large",
            f"The tokens are over {MAX_REFUSED_TOKENS:,} characters together, which no cart needs.",
            "cart_token",
        )


def _stopped_lately(order: Order) -> int:
    return Order.objects.filter(
        wallet_id=order.wallet_id,
        agent_id=order.agent_id,
        state=State.REFUSED,
        rules__regex=r"\|GR-(5|11)\|",
        created_at__gt=order.created_at - timedelta(hours=1),
    ).count()
