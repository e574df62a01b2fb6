"""Answering a shop's request to reserve money, from the order's own rows and with no network."""

import time

from kernel.clock import SECOND, to_micros
from kernel.models import Card, CardAuthorization, RailIncident, SellerAccount
from kernel.money import format_amount
from kernel.orders.change import OrderChange
from kernel.orders.payable import why_not_payable
from kernel.rails.incidents import incident_raise
from kernel.rails.stripe.config import configured_account
from kernel.rails.stripe.entities import Authorization, Event, Merchant
from kernel.rails.stripe.records import MAX_ATTEMPTS, changing, may_be_check, merchants_pin, uses
from kernel.rules.current import VERSION, Charge, ChargeFacts, charge_faults
from kernel.rules.wording import why_declined
from kernel.store import locks

Kind = RailIncident.Kind


def charge_answer(event: Event, *, deadline: float) -> bool:
    """Whether to approve it. Past `deadline`, on the monotonic clock, it decides nothing.

    The caller declines if this raises or is late. If an approval then never reaches the shop, the
    next look at the card voids it.
    """
    remote = Authorization.model_validate(event.subject)
    asked = remote.pending_request
    card = Card.objects.filter(reference=remote.card).first()
    if card is None or asked is None or not remote.merchant_data.network_id:
        return False
    with changing(card.pk) as change:
        order, card = change.order, change.order.card
        configured_account(sandbox=order.sandbox)
        if time.monotonic() > deadline or card.attempts >= MAX_ATTEMPTS:
            return False
        earlier = order.card_authorizations.filter(pk=remote.id).first()
        if earlier and earlier.status != CardAuthorization.Status.PENDING:
            return False
        if earlier and earlier.request == event.id:
            return True
        before = max(earlier.allowed if earlier else 0, remote.amount if remote.approved else 0)
        charge = Charge(
            authorization=remote.id,
            amount=before + asked.amount,
            currency=asked.currency,
            merchant=remote.merchant_data.network_id,
            at=to_micros(change.now),
        )
        faults = _decide(change, charge, remote, request=event.id)
        card.attempts, card.last_decline = card.attempts + 1, why_declined(faults)
        card.save(update_fields=["attempts", "last_decline"])
        if "other_merchant" in faults:
            _report_other_merchant(change, remote.merchant_data)
        change.save()
    return not faults


def charge_adopt(change: OrderChange, remote: Authorization) -> None:
    """Stripe approved it with no answer from Kavach. If the rules allow it, it pays the order."""
    charge = Charge(
        authorization=remote.id,
        amount=remote.amount,
        currency=remote.currency,
        merchant=remote.merchant_data.network_id,
        at=remote.created * SECOND,
    )
    verdict = "It is within the order's terms."
    if faults := _decide(change, charge, remote, request=""):
        verdict = f"It is not allowed. {why_declined(faults)}"
        change.order.card_authorizations.create(
            id=remote.id, allowed=0, status=CardAuthorization.Status.ENDED, decided_at=change.now
        )
    detail = (
        f"Stripe approved {format_amount(remote.amount, change.order.currency)} without Kavach's "
        f"approval. {verdict} Check that Stripe can reach the webhook, and declines on a timeout."
    )
    incident_raise(change, Kind.UNASKED, detail, reference=remote.id)


def _decide(change: OrderChange, charge: Charge, remote: Authorization, request: str) -> list[str]:
    order = change.order
    # Another wallet's card may be meeting this merchant for the first time too.
    account = locks.lock(SellerAccount, order.seller_id)
    other = uses(order).exclude(pk=remote.id).first()
    facts = ChargeFacts(
        charge=charge,
        order_state=order.state,
        total=order.total,
        currency=order.currency,
        pay_by=to_micros(order.pay_by or order.created_at),
        stopped=why_not_payable(order) is not None,
        card_used=other is not None and not may_be_check(order, other),
        known_merchants=account.card_merchants,
    )
    faults = charge_faults(facts)
    change.note(
        "card.charge_decided",
        rules_version=VERSION,
        facts=facts,
        faults=faults,
        merchant_name=remote.merchant_data.name,
        asked=bool(request),
    )
    if not faults:
        if other and charge.amount:
            other.status = CardAuthorization.Status.CHECK
            other.save(update_fields=["status"])
        approved = {"allowed": charge.amount, "request": request, "decided_at": change.now}
        order.card_authorizations.update_or_create(id=remote.id, defaults=approved)
        if charge.amount and charge.merchant and not account.card_merchants:
            merchants_pin(change.actor, account, [charge.merchant], order.id)
    return faults


def _report_other_merchant(change: OrderChange, merchant: Merchant) -> None:
    detail = (
        f"A card for {change.order.payee} was declined at a shop that calls itself "
        f"{merchant.name!a}, with another id on the card network than that merchant has had."
    )
    incident_raise(change, Kind.OTHER_MERCHANT, detail, reference=merchant.network_id)
