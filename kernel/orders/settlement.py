"""Charging the wallet for an allowed order, its purchase order and what the company owes."""

from kernel.audit.chains import chain_name
from kernel.models import Event, LedgerEntry, Order
from kernel.orders.change import OrderChange
from kernel.orders.payout_attempts import debits_reopen, payout_meet
from kernel.orders.payouts import payout_open
from kernel.orders.purchase_orders import purchase_order_issue
from kernel.rules.current import VERSION, Facts
from kernel.terms import SellerTerms


def order_settle(change: OrderChange, facts: Facts, terms: SellerTerms) -> None:
    """On the wallet rail, in the transaction that allowed it."""
    change.settle()
    _follow_up(change, facts, terms)


def order_settle_outside(change: OrderChange, *entries: LedgerEntry, **data: object) -> None:
    """An outside rail passes the entries that tell its own story of the money."""
    change.settle(*entries, **data)
    if facts := _allowed_on(change.order):
        _follow_up(change, facts, change.order.seller.account.terms)


def _follow_up(change: OrderChange, facts: Facts, terms: SellerTerms) -> None:
    purchase_order_issue(change, facts.seller, terms)
    payout_open(change, facts)
    if change.order.payout_state:
        debits_reopen(change.order.payout)
        payout_meet(change)


def _allowed_on(order: Order) -> Facts | None:
    """None if the first release allowed it, which knew of no terms with the seller."""
    events = Event.objects.filter(chain=chain_name("order", order.id), action="order.decided")
    decided = events.latest("seq").data
    return Facts.model_validate(decided["facts"]) if decided["rules_version"] == VERSION else None
