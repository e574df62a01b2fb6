"""Reaching hosts that an agent or a shop chose, without letting either into our own network."""

import asyncio
import socket
from contextlib import AsyncExitStack
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from agents.suppliers.calls import read_body, tls
from agents.suppliers.counterparty import SellerError

MAX_REPLY = 2 * 1024 * 1024
INVALID_ADDRESS = "The shop's profile gives an address that is not valid."
# For each of a host's addresses, so that a dead one leaves time for the next.
_CONNECT_SECONDS = 3

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# `is_global` lets these by in some versions of Python: protocol assignments, IPv6 tunnels that
# lead to any IPv4 address, and the public number of Azure's internal host.
_NOT_PUBLIC = tuple(map(ip_network, ["192.0.0.0/24", "2001::/23", "2002::/16", "168.63.129.16"]))

Destination = tuple[str, int]


def is_public(text: str) -> bool:
    address = ip_address(text)
    if address in _NAT64:
        address = IPv4Address(address.packed[-4:])
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    special = address.is_multicast or any(address in each for each in _NOT_PUBLIC)
    return address.is_global and not special


async def resolve(host: str, port: int) -> list[Destination]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return [(str(where[0]), int(where[1])) for *_, where in found]


async def destinations(url: httpx.URL, *, registered: httpx.URL | None) -> list[Destination]:
    """Where to connect. Only the host that an owner registered may be private, or plain http."""
    trusted = registered and (url.scheme, url.raw_host) == (registered.scheme, registered.raw_host)
    port = url.port or (443 if url.scheme == "https" else 80)
    if url.userinfo or not (url.raw_host and 0 < port < 65_536):
        raise SellerError(INVALID_ADDRESS)
    if url.scheme != "https" and not trusted:
        raise SellerError("The shop's profile gives an address that is not https.")
    try:
        found = await resolve(url.raw_host.decode(), port)
    except (OSError, UnicodeError):
        raise SellerError("The shop's name was not found in the DNS.") from None
    if not trusted and not all(is_public(address) for address, _ in found):
        raise SellerError(
            "The shop is at a private address, which only a shop that an owner registered may be."
        )
    return found


class Network(AsyncExitStack):
    """The connections of one visit to a shop. It uses no proxy and follows no redirect."""

    def __init__(self, *, registered: str = "") -> None:
        super().__init__()
        self._registered = httpx.URL(registered) if registered else None
        self._pools: dict[bytes, httpx.AsyncHTTPTransport] = {}

    async def send(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        *others, last = await destinations(request.url, registered=self._registered)
        for destination in others:
            try:
                return await self._send_to(destination, request)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await self._send_to(last, request)

    async def _send_to(
        self, destination: Destination, request: httpx.Request
    ) -> tuple[httpx.Response, bytes]:
        """By number, since a second lookup could give another answer than the one checked."""
        name = request.url.raw_host
        if name not in self._pools:  # names that share a number each prove their own certificate
            pool = httpx.AsyncHTTPTransport(verify=tls())
            self._pools[name] = await self.enter_async_context(pool)
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=destination[0], port=destination[1]),
            headers=request.headers,
            content=request.content,
            extensions={"sni_hostname": name.decode(), "timeout": {"connect": _CONNECT_SECONDS}},
        )
        response = await self._pools[name].handle_async_request(pinned)
        self.push_async_callback(response.aclose)
        return response, await read_body(response, limit=MAX_REPLY)
