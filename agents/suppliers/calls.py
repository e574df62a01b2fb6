"""Calling a seller over HTTP, within a time and a size."""

import ssl
import zlib
from collections.abc import Awaitable
from functools import cache
from typing import TypeVar

import httpx
from django.conf import settings

from agents.suppliers.counterparty import SellerError
from kernel.deadlines import TimedCalls

T = TypeVar("T")

HEADERS = {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "Kavach"}


def in_time(call: Awaitable[T]) -> T:
    """Its result, or a `SellerError` that says what went wrong on the way."""
    seconds = settings.KAVACH_SELLER_TIMEOUT
    try:
        with TimedCalls() as calls:
            return calls.run(call, seconds=seconds)
    except TimeoutError:
        raise SellerError(f"The seller did not answer within {seconds:g} s.") from None
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL):
        raise SellerError(
            "The seller's service could not be reached, or its certificate is not valid."
        ) from None
    except (httpx.HTTPError, ssl.SSLError):
        raise SellerError("The seller's reply broke off or is not HTTP.") from None


async def read_body(response: httpx.Response, *, limit: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        _check_size(body, limit)
    if response.headers.get("Content-Encoding", "").lower() != "gzip":
        return bytes(body)
    try:  # httpx would inflate a whole chunk before its size could be checked
        plain = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS).decompress(body, limit + 1)
    except zlib.error:
        raise SellerError("The seller's reply is not the gzip that it claims to be.") from None
    _check_size(plain, limit)
    return plain


def status_error(response: httpx.Response) -> SellerError:
    moved = ", a redirect, which is never followed" if response.is_redirect else ""
    return SellerError(f"The seller answered with HTTP {response.status_code}{moved}.")


@cache
def tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _check_size(body: bytes | bytearray, limit: int) -> None:
    if len(body) > limit:
        raise SellerError(f"The seller's reply is over {limit // 1024:,} KB.")
