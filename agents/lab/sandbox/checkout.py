"""The wallet that the browser sandbox pays from."""

from django.conf import settings

from agents.lab.sandbox.setup import sandbox_prepare
from kernel.models import Wallet
from kernel.rails.razorpay.config import CURRENCY
from kernel.rails.razorpay.records import RAIL_NAME

RAZORPAY_WALLET = "kavach_sandbox_razorpay"


def checkout_wallet() -> Wallet:
    """Ready for use, and on KAVACH_PAYMENT_RAIL."""
    if settings.KAVACH_PAYMENT_RAIL != RAIL_NAME:
        return sandbox_prepare().wallet
    return sandbox_prepare(wallet_id=RAZORPAY_WALLET, currency=CURRENCY, rail=RAIL_NAME).wallet
