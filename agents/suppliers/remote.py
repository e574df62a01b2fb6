"""A supplier's own service, reached over HTTP. docs/sellers.md gives the protocol."""

import ssl
import zlib
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import httpx
from django.conf import settings
from pydantic import BaseModel, ValidationError

from agents.suppliers.counterparty import SellerError, SignedAnswer
from kernel.deadlines import TimedCalls
from kernel.models import Exchange
from kernel.services.bills import BillRequest

MAX_REPLY = 256 * 1024
_TOO_LARGE = f"The seller's reply is over {MAX_REPLY // 1024} KB."

Envelope = TypeVar("Envelope", bound=BaseModel)


class _SignedBill(BaseModel):
    bill: str


@dataclass(frozen=True)
class RemoteSeller:
    endpoint: str

    def answer(self, exchange: Exchange) -> SignedAnswer:
        return self._call({"offer": exchange.offer_token}, SignedAnswer, "counter")

    def bill(self, request: BillRequest) -> str:
        return self._call({"bill_request": request.token}, _SignedBill, "bill").bill

    def _call(self, envelope: dict[str, str], kind: type[Envelope], noun: str) -> Envelope:
        body = self._post_in_time(envelope)
        try:
            return kind.model_validate_json(body)
        except ValidationError:
            raise SellerError(f"The seller's reply is not JSON with a `{noun}` token.") from None

    def _post_in_time(self, envelope: dict[str, str]) -> bytes:
        seconds = settings.KAVACH_SELLER_TIMEOUT
        try:
            with TimedCalls() as calls:
                return calls.run(self._post(envelope), seconds=seconds)
        except TimeoutError:
            raise SellerError(f"The seller did not answer within {seconds:g} s.") from None
        except (httpx.ConnectError, httpx.ProxyError, httpx.InvalidURL):
            raise SellerError(
                "The seller's service could not be reached, or its certificate is not valid."
            ) from None
        except (httpx.HTTPError, ssl.SSLError):
            raise SellerError("The seller's reply broke off or is not HTTP.") from None

    async def _post(self, envelope: dict[str, str]) -> bytes:
        headers = {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "Kavach"}
        async with (
            httpx.AsyncClient(verify=_tls(), timeout=None, follow_redirects=False) as client,
            client.stream("POST", self.endpoint, json=envelope, headers=headers) as response,
        ):
            if not response.is_success:
                moved = ", a redirect, which is never followed" if response.is_redirect else ""
                raise SellerError(f"The seller answered with HTTP {response.status_code}{moved}.")
            body = bytearray()
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > MAX_REPLY:
                    raise SellerError(_TOO_LARGE)
        zipped = response.headers.get("Content-Encoding", "").lower() == "gzip"
        return _unzipped(body) if zipped else bytes(body)


def _unzipped(body: bytearray) -> bytes:
    """httpx would inflate a whole chunk before its size could be checked."""
    try:
        plain = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS).decompress(body, MAX_REPLY + 1)
    except zlib.error:
        raise SellerError("The seller's reply is not the gzip that it claims to be.") from None
    if len(plain) > MAX_REPLY:
        raise SellerError(_TOO_LARGE)
    return plain


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
