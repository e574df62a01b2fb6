"""Whether an order that was allowed earlier may still be paid. Ask under the wallet's lock."""

from datetime import datetime

from django.db.models import Exists, Q

from kernel import clock
from kernel.clock import to_micros
from kernel.models import Installation, Mandate, Order, SellerAccount
from kernel.rules.current import Authority, address_holds, merchant_holds, payee_holds, stops
from kernel.rules.wording import sentence
from kernel.store import sql


def why_not_payable(order: Order) -> str | None:
    account = order.seller.account
    findings = list(payee_holds(account.payee, agreed=order.payee))
    findings += merchant_holds(order.payee, blocked=account.blocked)
    if order.ship_to:
        findings += address_holds(order.ship_to.id, erased=order.ship_to.erased)
    if "GR-5" in order.errand.rules:
        findings += stops(authority_of(order.mandate, clock.now(), seller=account))
    return " ".join(sentence(dict(each)) for each in findings) or None


def why_frozen(order: Order) -> str | None:
    """Once it has settled the company owes the money, whatever becomes of the mandate."""
    findings = stops(authority_of(order.mandate, clock.now(), seller=order.seller.account))
    return " ".join(sentence(dict(each)) for each in findings if each.code == "frozen") or None


def frozen_orders(path: str = "") -> Q:
    """Selects those for which `why_frozen` has an answer. `path` leads to them, as `order__`."""
    parties = "wallet", "agent", "seller__account"
    conditions = ((f"{path}{party}__frozen", True) for party in parties)
    return Q(Exists(Installation.objects.filter(frozen=True)), *conditions, _connector=Q.OR)


def everything_frozen() -> bool:
    return bool(sql.fetch("SELECT 1 FROM kernel_installation WHERE frozen"))


def authority_of(
    mandate: Mandate, now: datetime, *, seller: SellerAccount | None = None
) -> Authority:
    frozen = {
        ("all", ""): everything_frozen(),
        ("wallet", mandate.wallet_id): mandate.wallet.frozen,
        ("agent", mandate.agent_id): mandate.agent.frozen,
    }
    if seller:
        frozen["seller", seller.seller_id] = seller.frozen
    return Authority(
        now=to_micros(now),
        mandate_expires_at=to_micros(mandate.expires_at),
        mandate_revoked=mandate.revoked,
        frozen=frozen,
    )
