"""Signed posts, as Standard Webhooks describes them."""

import asyncio
import base64
import hmac
import ssl
import time
from contextlib import suppress
from functools import cache

import httpx
from django.utils.http import parse_http_date_safe

from approvals.models import Delivery, Webhook
from approvals.notify.transports import NotDeliveredError

_SMALL_REPLY = 64 * 1024
_SECONDS_FOR_BODY = 1
_WAIT_AFTER_429 = 30

_trust = cache(httpx.create_ssl_context)  # reading the certificates takes longer than a delivery


class WebhookTransport:
    def __init__(self, webhook: Webhook) -> None:
        self._webhook = webhook
        self._client = http_client()

    async def send(self, delivery: Delivery) -> None:
        if not (self._webhook.url and self._webhook.secret):
            raise NotDeliveredError("Its address or secret cannot be decrypted: set both again.")
        try:
            check_reply(await self._post(delivery))
        except (httpx.HTTPError, ssl.SSLError, UnicodeError) as error:
            raise NotDeliveredError.because(error) from None

    async def close(self) -> None:
        await self._client.aclose()

    async def _post(self, delivery: Delivery) -> httpx.Response:
        url, body, now = self._webhook.url, delivery.body.encode(), int(time.time())
        headers = {
            "webhook-id": delivery.id,
            "webhook-timestamp": str(now),
            "webhook-signature": signature(self._webhook.secret, delivery.id, now, body),
        }
        async with self._client.stream("POST", url, content=body, headers=headers) as response:
            # Only the status matters. A short reply is read so that the connection can be reused.
            with suppress(httpx.HTTPError, TimeoutError):
                async with asyncio.timeout(_SECONDS_FOR_BODY):
                    async for _ in response.aiter_raw():
                        if response.num_bytes_downloaded > _SMALL_REPLY:
                            break
            return response


def http_client() -> httpx.AsyncClient:
    headers = {"User-Agent": "Kavach", "Content-Type": "application/json"}
    return httpx.AsyncClient(timeout=None, headers=headers, verify=_trust())


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    """The `v1` scheme."""
    key = base64.b64decode(secret.removeprefix("whsec_"))
    mac = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(mac).decode()}"


def check_reply(response: httpx.Response) -> None:
    if response.is_success:
        return
    status = response.status_code
    hint = " Redirects are not followed: set the final address." if response.is_redirect else ""
    usual_wait = _WAIT_AFTER_429 if status == httpx.codes.TOO_MANY_REQUESTS else 0
    raise NotDeliveredError(
        f"It answered {status} {httpx.codes.get_reason_phrase(status)}".strip() + f".{hint}",
        wait=_seconds_in(response.headers.get("Retry-After", "")) or usual_wait,
        gone=status == httpx.codes.GONE,
    )


def _seconds_in(retry_after: str) -> int:
    if retry_after.isdecimal():
        return int(retry_after[:9])
    return max(0, (parse_http_date_safe(retry_after) or 0) - int(time.time()))
