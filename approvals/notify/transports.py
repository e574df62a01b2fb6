"""Handing one message to a mail server or a webhook. A transport keeps its connection open."""

import base64
import hmac
import smtplib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

import httpx
from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.utils import DNS_NAME

from approvals.models import MAIL, Delivery, Webhook

TIMEOUT_SECONDS = 10
_SMALL_REPLY = 64 * 1024

Send = Callable[[Delivery], None]

_trust = cache(httpx.create_ssl_context)  # reading the certificates takes longer than a delivery


class NotDeliveredError(Exception):
    """`wait` is how long the receiver asked to be left alone. `hopeless` ends the retries."""

    def __init__(self, why: str, *, wait: int = 0, hopeless: bool = False) -> None:
        super().__init__(why)
        self.wait = wait
        self.hopeless = hopeless


@contextmanager
def transport(lane: str) -> Iterator[Send]:
    with _mail() if lane == MAIL else _webhook(lane) as send:
        yield send


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    """The `v1` scheme of Standard Webhooks."""
    key = base64.b64decode(secret.removeprefix("whsec_"))
    mac = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(mac).decode()}"


@contextmanager
def _mail() -> Iterator[Send]:
    connection = get_connection()

    def hang_up() -> None:
        with suppress(OSError):
            connection.close()

    def send(delivery: Delivery) -> None:
        if not settings.EMAIL_HOST:
            raise NotDeliveredError("EMAIL_HOST is not set.")
        headers = {"Message-ID": f"<{delivery.id}@{DNS_NAME}>", "Auto-Submitted": "auto-generated"}
        mail = EmailMessage(delivery.subject, delivery.body, to=[delivery.to], headers=headers)
        try:
            connection.open()
            connection.send_messages([mail])
        except (OSError, ValueError) as error:
            hang_up()
            raise NotDeliveredError(_describe(error), hopeless=_no_such_mailbox(error)) from None

    try:
        yield send
    finally:
        hang_up()


def _no_such_mailbox(error: Exception) -> bool:
    refused = error.recipients.values() if isinstance(error, smtplib.SMTPRecipientsRefused) else ()
    return any(code >= 500 for code, _ in refused)


@contextmanager
def _webhook(webhook_id: str) -> Iterator[Send]:
    webhook = Webhook.objects.filter(pk=webhook_id, active=True).first()

    def send(delivery: Delivery) -> None:
        if webhook is None:
            raise NotDeliveredError("The webhook is switched off.", hopeless=True)
        try:
            _check(_post(client, webhook, delivery))
        except (httpx.HTTPError, UnicodeError) as error:
            raise NotDeliveredError(_describe(error)) from None

    headers = {"User-Agent": "Kavach"}
    with httpx.Client(timeout=TIMEOUT_SECONDS, headers=headers, verify=_trust()) as client:
        yield send


def _post(client: httpx.Client, webhook: Webhook, delivery: Delivery) -> httpx.Response:
    body, now = delivery.body.encode(), int(time.time())
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(webhook.secret, delivery.id, now, body),
    }
    with client.stream("POST", webhook.url, content=body, headers=headers) as response:
        # Only the status matters. A short reply is read so that the connection can be reused.
        with suppress(httpx.HTTPError):
            for _ in response.iter_raw():
                late = time.time() > now + TIMEOUT_SECONDS
                if late or response.num_bytes_downloaded > _SMALL_REPLY:
                    break
        return response


def _check(response: httpx.Response) -> None:
    if response.is_success:
        return
    status, wait = response.status_code, response.headers.get("Retry-After", "")
    hint = " Redirects are not followed: set the final address." if response.is_redirect else ""
    raise NotDeliveredError(
        f"It answered {status} {httpx.codes.get_reason_phrase(status)}".strip() + f".{hint}",
        wait=int(wait[:9]) if wait.isdecimal() else 0,
        hopeless=status == httpx.codes.GONE,
    )


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:500]
