"""Calls to Stripe. Import this only where one is made, since it imports the SDK.

Each raises `RejectedError` if Stripe read the request and did nothing, and `UnclearError` if it
may or may not have taken effect. Neither quotes a reply's body.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, TypeVar

import requests
import stripe
from django.views.decorators.debug import sensitive_variables
from pydantic import ValidationError
from stripe import SignatureVerificationError, WebhookSignature

from kernel.rails.failures import OutageError, RejectedError, UnclearError
from kernel.rails.stripe.config import API_VERSION, Account
from kernel.rails.stripe.entities import (
    Authorization,
    CardSecrets,
    Entity,
    IssuedCard,
    Transaction,
)
from kernel.text import make_storable

E = TypeVar("E", bound=Entity)

TIMEOUT_SECONDS = 5
PAGE = 100
MAX_PAGES = 50
OLDEST_EVENT_SECONDS = 300

stripe.enable_telemetry = False


class Gateway:
    def __init__(self, account: Account) -> None:
        self.account = account
        self._session = requests.Session()
        self._http = stripe.RequestsClient(timeout=TIMEOUT_SECONDS, session=self._session)
        self._issuing = stripe.StripeClient(
            account.secret_key,
            stripe_version=API_VERSION,
            base_addresses={"api": account.base_url},
            max_network_retries=0,
            http_client=self._http,
        ).v1.issuing

    def close(self) -> None:
        self._session.close()

    def card_create(self, *, key: str, cardholder: str, limit: int, currency: str) -> IssuedCard:
        with _translating_errors():
            card = self._issuing.cards.create(
                {
                    "cardholder": cardholder,
                    "currency": currency.lower(),
                    "type": "virtual",
                    "status": "active",
                    "metadata": {"kavach_key": key},
                    "spending_controls": {
                        "spending_limits": [{"amount": limit, "interval": "all_time"}]
                    },
                    "lifecycle_controls": {"cancel_after": {"payment_count": 1}},
                },
                {"idempotency_key": key},
            )
            return IssuedCard.model_validate(card.to_dict())

    def card_cancel(self, reference: str) -> None:
        """It looks first, since Stripe itself cancels a card that has paid."""
        cards = self._issuing.cards
        with _translating_errors():
            if IssuedCard.model_validate(cards.retrieve(reference).to_dict()).status != "canceled":
                cards.update(reference, {"status": "canceled"})

    @sensitive_variables()
    def card_secrets(self, reference: str) -> CardSecrets:
        """Below the SDK's requestor, which logs replies when debugging and quotes broken ones."""
        url = f"{self.account.base_url}/v1/issuing/cards/{reference}?expand[]=number&expand[]=cvc"
        key = self.account.secret_key
        headers = {"Authorization": f"Bearer {key}", "Stripe-Version": API_VERSION}
        with suppress(stripe.StripeError, ValidationError):
            body, _, _ = self._http.request("get", url, headers)
            return CardSecrets.model_validate_json(body)
        raise UnclearError("Stripe did not give the card's number.")

    def authorizations(self, card: str) -> list[Authorization]:
        return _oldest_first(self._issuing.authorizations, Authorization, card=card)

    def transactions(self, card: str) -> list[Transaction]:
        return _oldest_first(self._issuing.transactions, Transaction, card=card)

    def transactions_since(self, moment: datetime) -> list[Transaction]:
        """On any card of the account."""
        created = {"gte": int(moment.timestamp())}
        return _oldest_first(self._issuing.transactions, Transaction, created=created)


def event_is_signed(body: bytes, signature: str, secret: str) -> bool:
    try:
        WebhookSignature.verify_header(body, signature, secret, OLDEST_EVENT_SECONDS)
    except (SignatureVerificationError, TypeError, UnicodeError):
        return False
    return True


def _oldest_first(service: Any, entity: type[E], **filters: object) -> list[E]:
    query = {**filters, "limit": PAGE}
    found: list[dict[str, Any]] = []
    with _translating_errors():
        for _ in range(MAX_PAGES):
            page = service.list(query).to_dict()
            found += page["data"]
            if not page["has_more"]:
                return [entity.model_validate(each) for each in reversed(found)]
            query["starting_after"] = found[-1]["id"]
    raise UnclearError(f"Stripe lists more than {PAGE * MAX_PAGES:,} charges.")


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except stripe.StripeError as error:
        status = error.http_status
        if status in (400, 402, 404) and error.error:
            said = make_storable(error.error.message or "")[:200]
            raise RejectedError(f"Stripe refused: {said}") from None
        if status in (401, 403):
            raise OutageError("Stripe does not accept STRIPE_SECRET_KEY for Issuing.") from None
        what = f"answered with status {status}" if status else "could not be reached"
        raise OutageError(f"Stripe {what}.") from None
    except (AttributeError, LookupError, TypeError, ValidationError):
        raise UnclearError("Stripe's reply could not be read.") from None
