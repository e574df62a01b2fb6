"""The account that Kavach uses at Stripe, and what its cards can pay."""

import re
from dataclasses import dataclass, field

from django.conf import settings

from kernel.errors import ConflictError, InvalidError

CURRENCIES = ("EUR", "GBP", "USD")
# The version of the API that `entities` was written against.
API_VERSION = "2026-12-16.endive"
_TEST_KEYS = ("sk_test_", "rk_test_")
_SHAPES = {
    "STRIPE_SECRET_KEY": r"[!-~]{1,255}",
    "STRIPE_WEBHOOK_SECRET": r"[!-~]{1,255}",
    "STRIPE_CARDHOLDER": r"[!-~]{1,64}",
}


@dataclass(frozen=True)
class Account:
    secret_key: str = field(repr=False)
    cardholder: str
    base_url: str

    @property
    def live(self) -> bool:
        return not self.secret_key.startswith(_TEST_KEYS)


def configured_account(*, sandbox: bool = False) -> Account:
    unusable = [n for n, shape in _SHAPES.items() if not re.fullmatch(shape, getattr(settings, n))]
    if unusable:
        raise ConflictError(
            "rail_not_configured",
            f"The card rail is not set up; an operator must set {' and '.join(unusable)} "
            "exactly as Stripe's dashboard gives them.",
        )
    account = Account(
        secret_key=settings.STRIPE_SECRET_KEY,
        cardholder=settings.STRIPE_CARDHOLDER,
        base_url=(settings.STRIPE_BASE_URL or "https://api.stripe.com").rstrip("/"),
    )
    if account.live and sandbox:
        raise ConflictError("rail_live_key", "The sandbox never uses a live Stripe key.")
    if account.live and not settings.KAVACH_LIVE_PAYMENTS:
        message = "Kavach refuses a live Stripe key unless KAVACH_LIVE_PAYMENTS=on."
        raise ConflictError("rail_live_key", message)
    return account


def check_currency(currency: str) -> None:
    if currency not in CURRENCIES:
        message = f"Stripe issues cards in {', '.join(CURRENCIES)}, not in {currency}."
        raise InvalidError("rail_currency", message, "currency")
