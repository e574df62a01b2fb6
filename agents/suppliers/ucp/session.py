"""Discovering a shop, and calling it over REST or MCP in the newest version that both speak."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import httpx
from pydantic_core import from_json

from agents.suppliers.calls import HEADERS, status_error
from agents.suppliers.counterparty import SellerError
from agents.suppliers.ucp.identity import SERVICE, VERSIONS, Identity
from agents.suppliers.ucp.network import INVALID_ADDRESS, Network
from agents.suppliers.ucp.shapes import Message, Outcome, Profile, read
from kernel.formats.json_size import has_more_values

Json = dict[str, Any]

WELL_KNOWN = "/.well-known/ucp"
# Of any other reply only a bounded part is checked, but a profile is checked whole.
MAX_PROFILE_VALUES = 20_000
# By MCP's name for it: the REST method and path, and the MCP argument that holds the body.
_CALLS = {
    "search_catalog": ("POST", "/catalog/search", "catalog"),
    "create_checkout": ("POST", "/checkout-sessions", "checkout"),
    "update_checkout": ("PUT", "/checkout-sessions/{id}", "checkout"),
    "get_checkout": ("GET", "/checkout-sessions/{id}", ""),
}
# Kavach's own words, since a shop's could instruct the agent or tell it the street.
REFUSALS = {
    "out_of_stock": "The shop says that the goods are out of stock.",
    "item_unavailable": "The shop says that the goods cannot be bought.",
    "address_undeliverable": "The shop does not deliver to the errand's address.",
}
_NOT_ADMITTED = (
    "The shop does not accept Kavach's request. It must be able to fetch Kavach's profile, so an "
    "owner should check KAVACH_UCP_PROFILES_URL."
)
_MCP_NOT_ADMITTED = -32001


class RefusedError(SellerError):
    """The shop understood, and said no."""


class GoneError(SellerError):
    """The shop has nothing at that address, or by that id."""


@dataclass(frozen=True)
class Session:
    network: Network
    identity: Identity
    version: str
    transport: str
    endpoint: str
    capabilities: frozenset[str]

    def require(self, capability: str, noun: str) -> None:
        if capability not in self.capabilities:
            raise SellerError(f"The shop offers no {noun} over UCP {self.version}.")

    async def call(self, name: str, body: Json | None = None, *, checkout_id: str = "") -> Json:
        method, path, argument = _CALLS[name]
        if self.transport == "rest":
            url = self.endpoint.rstrip("/") + path.format(id=quote(checkout_id, safe=""))
            reply = await self._send(method, url, body)
        else:
            arguments = {"id": checkout_id or None, argument: body}
            reply = await self._call_tool(name, {k: v for k, v in arguments.items() if v})
        outcome = read(Outcome, reply, "reply")
        if outcome.ucp.status == "error":
            raise refusal(outcome.messages)
        return reply

    async def _call_tool(self, name: str, arguments: Json) -> Json:
        """One POST with no `initialize`, as Shopify's own client sends it."""
        meta = {"ucp-agent": {"profile": self.identity.profile_url(self.version)}}
        params = {"name": name, "arguments": {"meta": meta, **arguments}}
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        match await self._send("POST", self.endpoint, call):
            case {"result": {"structuredContent": dict(reply)}}:
                return reply
            case {"error": {"code": code}} if code == _MCP_NOT_ADMITTED:
                raise SellerError(_NOT_ADMITTED)
        raise SellerError("The shop answered with an MCP error, or with no structured result.")

    async def _send(self, method: str, url: str, body: Json | None) -> Json:
        headers = HEADERS | {
            "UCP-Agent": f'profile="{self.identity.profile_url(self.version)}"',
            "Request-Id": str(uuid4()),
        }
        if method != "GET":
            headers["Idempotency-Key"] = str(uuid4())
        if self.transport == "mcp":
            headers["Accept"] = "application/json, text/event-stream"
        request = _request(method, url, headers=headers, json=body)
        self.identity.sign(request)
        response, content = await self.network.send(request)
        if response.status_code in (401, 403, 424):
            raise SellerError(f"{status_error(response)} {_NOT_ADMITTED}")
        return _json_of(response, content)


@asynccontextmanager
async def discover(url: str, identity: Identity, *, registered: bool) -> AsyncIterator[Session]:
    async with Network(registered=url if registered else "") as network:
        profile = await _profile(network, url + WELL_KNOWN)
        offered = {profile.version, *profile.supported_versions}
        version = next((each for each in VERSIONS if each in offered), None)
        if version and version != profile.version:
            profile = await _profile(network, profile.supported_versions[version])
        if version is None or version != profile.version:
            raise SellerError(f"The shop speaks neither UCP {' nor '.join(VERSIONS)}.")
        services = (
            each
            for each in profile.services.get(SERVICE, ())
            if each.transport in ("rest", "mcp") and each.version in ("", version)
        )
        if (service := next(services, None)) is None:
            raise SellerError("The shop's profile offers neither REST nor MCP.")
        active = frozenset(
            name
            for name, entries in profile.capabilities.items()
            if any(each.version == version for each in entries)
        )
        yield Session(network, identity, version, service.transport, service.endpoint, active)


def refusal(messages: list[Message]) -> SellerError:
    codes = [each.code for each in messages if each.type == "error"]
    if "not_found" in codes:
        return GoneError("The shop does not know these goods, or this checkout.")
    known = (REFUSALS[code] for code in codes if code in REFUSALS)
    return RefusedError(next(known, "The shop refused."))


async def _profile(network: Network, url: str) -> Profile:
    response, content = await network.send(_request("GET", url, headers=HEADERS))
    try:
        document = _json_of(response, content)
    except GoneError:
        raise SellerError(
            "The shop publishes no UCP profile. If its web page has the goods, make a claim."
        ) from None
    if has_more_values(content.decode(errors="replace"), than=MAX_PROFILE_VALUES):
        raise SellerError(f"The shop's profile holds over {MAX_PROFILE_VALUES:,} values.")
    # Some shops leave out the wrapper.
    return read(Profile, document.get("ucp", document), "profile")


def _request(method: str, url: str, **parts: Any) -> httpx.Request:
    try:
        return httpx.Request(method, url, **parts)
    except (httpx.InvalidURL, ValueError):
        raise SellerError(INVALID_ADDRESS) from None


def _json_of(response: httpx.Response, content: bytes) -> Json:
    if response.status_code in (404, 410):
        raise GoneError(*status_error(response).args)
    if response.is_redirect:
        raise SellerError(f"{status_error(response)} The shop may be at another host, such as www.")
    if not response.is_success:
        raise status_error(response)
    if response.headers.get("Content-Type", "").startswith("text/event-stream"):
        content = _last_event(content)
    try:
        document = from_json(content, allow_inf_nan=False)
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise SellerError("The shop's reply is not a JSON object.")
    return document


def _last_event(stream: bytes) -> bytes:
    """An MCP server may answer in events, of which the result is the last with any data."""
    for event in reversed(stream.replace(b"\r\n", b"\n").split(b"\n\n")):
        if data := re.findall(rb"^data:(.*)$", event, re.MULTILINE):
            return b"\n".join(data)
    return b""
