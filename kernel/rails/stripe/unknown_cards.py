"""Charges on cards that Kavach does not know, such as those that a restore forgot.

No order is there to book them to, so each is kept for an operator.
"""

import logging
from contextlib import closing
from datetime import timedelta

from kernel import clock
from kernel.errors import KavachError
from kernel.models import Card, Heartbeat, Wallet
from kernel.models.cards import CARD_RAIL
from kernel.orders.payout_attempts import Movement, unmatched_record
from kernel.rails.failures import GatewayError
from kernel.rails.stripe.config import configured_account
from kernel.rails.stripe.entities import Transaction
from kernel.services.heartbeats import heartbeat_record

logger = logging.getLogger(__name__)

# A restore turns this back with everything else, so the next look covers all that was forgotten.
LAST_LOOK = "unknown_cards"
LOOK_EVERY = timedelta(hours=1)
OVERLAP = timedelta(days=1)


def unknown_cards_sweep() -> None:
    wallets = list(Wallet.objects.filter(rail=CARD_RAIL, sandbox=False).order_by("created_at"))
    if not wallets:
        return
    last = Heartbeat.objects.filter(name=LAST_LOOK).first()
    looked_at = last.at if last else wallets[0].created_at
    if clock.now() - looked_at < LOOK_EVERY:
        return

    from kernel.rails.stripe.gateway import Gateway

    try:
        with closing(Gateway(configured_account())) as gateway:
            moved = gateway.transactions_since(looked_at - OVERLAP)
    except (GatewayError, KavachError) as failure:
        logger.warning("Stripe could not be asked about unknown cards: %s", failure)
        return
    known = Card.objects.in_bulk({each.card for each in moved}, field_name="reference")
    for each in moved:
        if each.amount and each.card not in known:
            wallet = next((w for w in wallets if w.currency == each.currency), wallets[0])
            unmatched_record(wallet.id, _movement(each))
    heartbeat_record(LAST_LOOK)


def _movement(moved: Transaction) -> Movement:
    detail = (
        f"Stripe lists it as {moved.id}, at {moved.merchant_data.name!a}, on card {moved.card}. "
        "Kavach has no record of that card, which a restore may have forgotten, so no wallet or "
        "mandate has changed."
    )
    return Movement(moved.id, "", moved.amount < 0, abs(moved.amount), moved.currency, detail)
