"""The account that Kavach uses at Razorpay, and what that account can take."""

import re
from dataclasses import dataclass, field

from django.conf import settings

from kernel.errors import ConflictError, InvalidError
from kernel.money import format_amount

CURRENCY = "INR"
MIN_AMOUNT = 100
TEST_PREFIX = "rzp_test_"
_NO_LIVE_KEY = f"Kavach refuses a live Razorpay key; RAZORPAY_KEY_ID must start with {TEST_PREFIX}"
_KEY_SETTINGS = ("RAZORPAY_KEY_ID", "RAZORPAY_KEY_SECRET")
_KEY = re.compile(r"[!-~]{1,100}")


@dataclass(frozen=True)
class Account:
    key_id: str
    key_secret: str = field(repr=False)
    base_url: str

    @property
    def live(self) -> bool:
        return not self.key_id.startswith(TEST_PREFIX)


def configured_account() -> Account:
    """For Checkout, and so for the sandbox, which no setting lets use a live key."""
    account = _account()
    if account.live:
        raise ConflictError("rail_live_key", f"{_NO_LIVE_KEY}.")
    return account


def payout_account() -> Account:
    account = _account()
    if account.live and not settings.KAVACH_LIVE_PAYMENTS:
        message = f"{_NO_LIVE_KEY}, unless KAVACH_LIVE_PAYMENTS=on lets payouts move real money."
        raise ConflictError("rail_live_key", message)
    return account


def _account() -> Account:
    unusable = [name for name in _KEY_SETTINGS if not _KEY.fullmatch(getattr(settings, name))]
    if unusable:
        raise ConflictError(
            "rail_not_configured",
            f"The Razorpay rail lacks its keys; an operator must set {' and '.join(unusable)} "
            "exactly as Razorpay's dashboard gives them.",
        )
    return Account(
        key_id=settings.RAZORPAY_KEY_ID,
        key_secret=settings.RAZORPAY_KEY_SECRET,
        base_url=settings.RAZORPAY_BASE_URL,
    )


def check_currency(currency: str) -> None:
    if currency != CURRENCY:
        raise InvalidError(
            "rail_currency", f"The Razorpay rail takes only {CURRENCY}, not {currency}.", "currency"
        )


def check_minimum(amount: int, *, param: str) -> None:
    if amount < MIN_AMOUNT:
        raise InvalidError(
            "rail_amount",
            f"Razorpay moves no less than {format_amount(MIN_AMOUNT, CURRENCY)}, "
            f"and this is {format_amount(amount, CURRENCY)}.",
            param,
        )
