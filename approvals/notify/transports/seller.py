"""Posts to a seller's own service. The message carries its signature; only the status is read."""

import ssl

import httpx

from approvals.models import Delivery
from approvals.notify.transports import NotDeliveredError
from approvals.notify.transports.webhook import check_reply, http_client


class SellerTransport:
    def __init__(self) -> None:
        self._client = http_client()

    async def send(self, delivery: Delivery) -> None:
        try:
            async with self._client.stream("POST", delivery.to, content=delivery.body) as response:
                check_reply(response)
        except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError, UnicodeError) as error:
            raise NotDeliveredError.because(error) from None

    async def close(self) -> None:
        await self._client.aclose()
