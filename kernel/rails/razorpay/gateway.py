"""The official SDK, narrowed to the calls Kavach makes, with typed replies and failures.

Importing this module imports the SDK, so callers import it only when they are about to call.
"""

import threading
from collections.abc import Callable
from typing import Any

import razorpay
import requests
from pydantic import BaseModel, TypeAdapter, ValidationError

from kernel.rails.failures import OutageError, RejectedError, UnclearError
from kernel.rails.razorpay.config import Account
from kernel.rails.razorpay.entities import (
    Collection,
    EntityT,
    OrderId,
    PaymentId,
    RemoteOrder,
    RemotePayment,
    RemoteRefund,
)
from kernel.rails.razorpay.failures import LowBalanceError, PutOffError
from kernel.text import MAX_LABEL, make_storable

TIMEOUT_SECONDS = 4.0  # Razorpay gives a webhook five seconds to answer
MAX_CALLS_IN_FLIGHT = 4  # so that an outage ties up few of a process's threads and connections
_PAGE = 100
_MAX_PAGES = 10
_MAX_AUTHORISATION_MINUTES = 7200
# Only their descriptions tell the 400s that pass from those that are final.
_BUSY = "operation is in progress"
_LOW_BALANCE = "does not have enough balance"

_in_flight = threading.BoundedSemaphore(MAX_CALLS_IN_FLIGHT)
_order_id = TypeAdapter[str](OrderId).validate_python
_payment_id = TypeAdapter[str](PaymentId).validate_python


class Gateway:
    def __init__(self, account: Account) -> None:
        base_url = account.base_url.rstrip("/").removesuffix("/v1")
        self.key_id = account.key_id
        self._session = _Session()
        # The SDK's retries stay off: they would repeat a POST.
        self._sdk: Any = razorpay.Client(  # type: ignore[no-untyped-call]
            session=self._session,
            auth=(account.key_id, account.key_secret),
            **({"base_url": base_url} if base_url else {}),
        )

    def close(self) -> None:
        self._session.close()

    def order_create(self, *, receipt: str, amount: int, currency: str) -> RemoteOrder:
        """Capture is manual, so that a freeze or a revocation can still stop the money."""
        options = {
            "automatic_expiry_period": 12,
            "manual_expiry_period": _MAX_AUTHORISATION_MINUTES,
            "refund_speed": "normal",
        }
        body = {
            "receipt": receipt,
            "amount": amount,
            "currency": currency,
            "payment": {"capture": "manual", "capture_options": options},
        }
        return read(RemoteOrder, self._sdk.order.create(body))

    def order_find(self, *, receipt: str, amount: int, currency: str) -> RemoteOrder | None:
        """The oldest exact match. Razorpay's own filter is a "contains" and may give several."""
        listed = read_pages(
            Collection[RemoteOrder], lambda page: self._sdk.order.all({"receipt": receipt, **page})
        )
        exact = [
            order
            for order in listed
            if (order.receipt, order.amount, order.currency) == (receipt, amount, currency)
        ]
        return min(exact, key=lambda order: (order.created_at, order.id), default=None)

    def order_payments(self, order_id: str) -> list[RemotePayment]:
        reply = self._sdk.order.payments(_order_id(order_id), {})
        return read(Collection[RemotePayment], reply).items

    def payment_fetch(self, payment_id: str) -> RemotePayment:
        return read(RemotePayment, self._sdk.payment.fetch(_payment_id(payment_id), {}))

    def payment_capture(self, payment: RemotePayment) -> RemotePayment:
        """A second capture is a 400 whose wording varies, so the payment's status decides."""
        try:
            reply = self._sdk.payment.capture(
                payment.id, payment.amount, {"currency": payment.currency}
            )
        except (RejectedError, PutOffError):
            current = self.payment_fetch(payment.id)
            if current.status == "authorized":
                raise
            return current
        return read(RemotePayment, reply)

    def refund_create(self, *, payment_id: str, amount: int, key: str) -> RemoteRefund:
        """The key is also the refund's receipt, by which it is recognised in a listing.

        Without a speed the dashboard's default applies, which may be instant and cost a fee.
        """
        reply = self._sdk.payment.refund(
            _payment_id(payment_id),
            {"amount": amount, "receipt": key, "speed": "normal"},
            headers={"X-Refund-Idempotency": key},
        )
        return read(RemoteRefund, reply)

    def payment_refunds(self, payment_id: str) -> list[RemoteRefund]:
        return read_pages(
            Collection[RemoteRefund],
            lambda page: self._sdk.payment.fetch_multiple_refund(_payment_id(payment_id), page),
        )


class _Session(requests.Session):
    """Judges each reply before the SDK does.

    The SDK sets no timeout, ignores the HTTP status, and prints failures to standard output.
    """

    def request(self, *args: Any, **options: Any) -> requests.Response:
        if not _in_flight.acquire(timeout=TIMEOUT_SECONDS / 8):
            raise OutageError("Earlier calls to Razorpay are still waiting for an answer.")
        try:
            options.update(timeout=TIMEOUT_SECONDS, allow_redirects=False)
            response = super().request(*args, **options)
        except requests.Timeout as error:
            raise OutageError("Razorpay did not answer in time.") from error
        except requests.RequestException as error:
            raise OutageError("The connection to Razorpay failed.") from error
        finally:
            _in_flight.release()
        _judge(response)
        return response


class _Problem(BaseModel):
    code: str
    description: str


class _ErrorReply(BaseModel):
    error: _Problem


def _judge(response: requests.Response) -> None:
    status = response.status_code
    try:
        body = response.json()
        if status == 200:
            return
        problem = _ErrorReply.model_validate(body).error
    except ValueError as error:
        raise OutageError(f"Razorpay's reply (HTTP {status}) could not be read.") from error
    said = make_storable(problem.description[:MAX_LABEL])
    if status == 400 and _LOW_BALANCE in said.lower():
        raise LowBalanceError(f"Razorpay lacks the funds: {said}")
    if status == 400 and _BUSY in said.lower():
        raise PutOffError(f"Razorpay put it off: {said}")
    if status in (400, 401) and problem.code == "BAD_REQUEST_ERROR":
        raise RejectedError(f"Razorpay refused: {said}")
    raise OutageError(f"Razorpay answered HTTP {status}: {said}")


def read(kind: type[EntityT], reply: object) -> EntityT:
    try:
        return kind.model_validate(reply)
    except ValidationError as error:
        raise UnclearError("Razorpay's reply was not in the documented form.") from error


def read_pages(
    kind: type[Collection[EntityT]],
    fetch: Callable[[dict[str, int]], object],
    *,
    max_pages: int = _MAX_PAGES,
) -> list[EntityT]:
    found: list[EntityT] = []
    for _ in range(max_pages):
        page = read(kind, fetch({"count": _PAGE, "skip": len(found)})).items
        found += page
        if len(page) < _PAGE:
            return found
    raise UnclearError(f"Razorpay listed more than {len(found)} entries.")
