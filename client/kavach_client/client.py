import math
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Self
from urllib.parse import quote as escape

import httpx

from kavach_client.errors import NoQuoteError
from kavach_client.models import (
    BudgetRequest,
    Card,
    Cart,
    ClaimedLine,
    Errand,
    Mandate,
    OfferLine,
    OfferReply,
    Order,
    Outcome,
    Product,
    Quote,
    Receipt,
    Review,
    Run,
)
from kavach_client.tokens import AgentKey, verify_receipt
from kavach_client.transport import Json, Transport

_LONG_POLL = 25
_TIMEOUT = httpx.Timeout(60, connect=5)


class Kavach:
    """One agent's connection. Threads may share it.

    `url` and `api_key` default to KAVACH_URL and KAVACH_API_KEY. An agent that was registered
    with a public key must give its `signing_key`. Pass `http` for your own proxy, certificates
    or timeouts, and allow it more than 25 s for a read.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        signing_key: AgentKey | None = None,
        retries: int = 5,
        http: httpx.Client | None = None,
    ) -> None:
        url = url or os.environ.get("KAVACH_URL") or "http://127.0.0.1:8080"
        api_key = (api_key or os.environ.get("KAVACH_API_KEY", "")).strip()
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"The url {url!r} must start with http:// or https://.")
        if not re.fullmatch(r"[!-~]+", api_key):
            raise ValueError(
                "Give api_key, or set KAVACH_API_KEY, as `kavach agent add` showed it."
            )
        self._signing_key = signing_key
        self._http, self._owns_http = http or httpx.Client(timeout=_TIMEOUT), http is None
        self._api = Transport(self._http, url, api_key, retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def mandates(self, *, include_ended: bool = False) -> list[Mandate]:
        """Those that are neither revoked nor expired, newest first."""
        mandates, now = map(Mandate.model_validate, self._pages("/v1/mandates")), datetime.now(UTC)
        return [m for m in mandates if include_ended or (not m.revoked and m.expires_at > now)]

    def mandate(self, mandate_id: str) -> Mandate:
        return Mandate.model_validate(self._api.get(_path("mandates", mandate_id)))

    def request_budget(self, mandate_id: str, budget: int, *, reason: str) -> BudgetRequest:
        """Ask an owner to add `budget` to this period. Nothing is added until it is confirmed."""
        path = f"{_path('mandates', mandate_id)}/requests"
        return BudgetRequest.model_validate(
            self._api.post(path, {"budget": budget, "reason": reason})
        )

    def budget_request(self, request_id: str) -> BudgetRequest:
        return BudgetRequest.model_validate(self._api.get(_path("requests", request_id)))

    def start_errand(
        self,
        mandate_id: str,
        goal: str,
        *,
        budget: int | None = None,
        categories: list[str] | None = None,
        require: dict[str, str | bool | int] | None = None,
        ship_to: str | None = None,
        requester: str | None = None,
        reference: str | None = None,
    ) -> Errand:
        """One shopping job. Its limits can only narrow the mandate's.

        `ship_to` is the id of one of the mandate's `addresses`, needed if it has several.
        `requester` and `reference` say whom and what it is for, on cards and in exports.
        """
        limits = {"budget": budget, "categories": categories, "require": require}
        about = {"ship_to": ship_to, "requester": requester, "reference": reference}
        body = {"mandate_id": mandate_id, "goal": goal, **about, **limits}
        return Errand.model_validate(self._api.post("/v1/errands", body))

    def search(
        self,
        errand_id: str,
        query: str = "",
        *,
        seller_id: str | None = None,
        shop: str | None = None,
        limit: int | None = None,
    ) -> list[Product]:
        """Best first. Only what a search returned to the errand can be bought.

        With `shop`, a domain, it searches that UCP shop in place of the catalog.
        """
        body = {"query": query, "seller_id": seller_id, "shop": shop, "limit": limit}
        page = self._api.post(_path("errands", errand_id, "search"), body, reads=True)
        return [Product.model_validate(item) for item in page["items"]]

    def reviews(self, errand_id: str, product_id: str, query: str = "") -> list[Review]:
        path = _path("errands", errand_id, "products", product_id, "reviews")
        return [Review.model_validate(item) for item in self._api.get(path, query=query)["items"]]

    def offer(
        self, errand_id: str, seller_id: str, lines: Sequence[OfferLine], message: str = ""
    ) -> OfferReply:
        """One round of haggling. A line with no price asks for the seller's."""
        offered = [line.model_dump(exclude_none=True) for line in lines]
        body = {"seller_id": seller_id, "lines": offered, "message": message}
        return OfferReply.model_validate(
            self._api.post(_path("errands", errand_id, "offers"), body)
        )

    def quote(self, errand_id: str, product: Product, quantity: int = 1) -> Quote:
        """The seller's price for exactly this, or `NoQuoteError`."""
        line = OfferLine(product_id=product.id, quantity=quantity)
        heard = self.offer(errand_id, product.seller_id, [line])
        if heard.failed:
            raise NoQuoteError(heard.message)
        if heard.quote is None:
            raise NoQuoteError(f"Seller {product.seller_id} declined.")
        if [(each.product_id, each.quantity) for each in heard.quote.lines] != [
            (product.id, quantity)
        ]:
            raise NoQuoteError(
                f"Seller {product.seller_id} quoted other goods than those asked for."
            )
        return heard.quote

    def claim(
        self,
        errand_id: str,
        url: str,
        lines: Sequence[ClaimedLine],
        *,
        total: int,
        currency: str,
        tax: int = 0,
        shipping: int = 0,
    ) -> Quote:
        """A quote for your own find, at a shop that the mandate allows.

        `total` is the lines, tax and shipping together: the most that may be charged.
        """
        claimed = [line.model_dump(exclude_none=True) for line in lines]
        sums = {"tax": tax, "shipping": shipping, "total": total, "currency": currency}
        body = {"url": url, "lines": claimed, **sums}
        return Quote.model_validate(self._api.post(_path("errands", errand_id, "claims"), body))

    def bill(self, quote: Quote) -> Cart:
        """What the seller now asks. An order is held to the quote, whatever this says."""
        return Cart.model_validate(
            self._api.post(_path("quotes", quote.id, "bill"), {}, reads=True)
        )

    def preview(self, quote: Quote, *, cart: Cart | None = None) -> Outcome:
        """A dry run, which holds and pays nothing."""
        body = {**self._order_body(quote, cart), "dry_run": True}
        return Outcome.model_validate(self._api.post("/v1/orders", body, reads=True))

    def order(self, quote: Quote, *, idempotency_key: str, cart: Cart | None = None) -> Order:
        """Buy what is quoted. A refusal is returned, not raised: look at `paid` and `next`.

        Choose the key from your own records, such as a ticket's number. However often and from
        whichever process it is sent, one key makes one order.
        """
        body = self._order_body(quote, cart)
        return Order.model_validate(self._api.post("/v1/orders", body, key=_key(idempotency_key)))

    def find_order(self, idempotency_key: str) -> Order | None:
        """After a restart: the order made with this key, if one was."""
        found = self._api.get("/v1/orders", idempotency_key=_key(idempotency_key))["items"]
        return Order.model_validate(found[0]) if found else None

    def get_order(self, order_id: str) -> Order:
        return self.wait(order_id, timeout=0)

    def orders(self) -> Iterator[Order]:
        """Newest first, fetched a page at a time."""
        return map(Order.model_validate, self._pages("/v1/orders"))

    def wait(self, order_id: str, *, timeout: float | None = None) -> Order:
        """The order once it is final, or as it stands after `timeout` seconds."""
        order = self._poll(_path("orders", order_id), lambda order: order["final"], timeout)
        return Order.model_validate(order)

    def wait_to_pay(self, order_id: str, *, timeout: float | None = None) -> Order:
        """As `wait`, but it also returns once `next` is `pay`."""
        path = _path("orders", order_id)
        order = self._poll(path, lambda o: o["final"] or o["next"] == "pay", timeout, step=2)
        return Order.model_validate(order)

    def card(self, order_id: str) -> Card:
        """For your own code to type into the shop's page. Never show it to a model."""
        return Card.model_validate(self._api.get(_path("orders", order_id, "card")))

    def cancel(self, order_id: str) -> Order:
        """Withdraw an order that is waiting for approval."""
        return Order.model_validate(self._api.post(_path("orders", order_id, "cancel"), {}))

    def public_keys(self) -> Json:
        """Kavach's JWKS. Keep a copy to check receipts without trusting the server of the day."""
        return self._api.get("/.well-known/jwks.json")

    def verify_receipt(self, order: Order, jwks: Mapping[str, Any] | None = None) -> Receipt:
        return verify_receipt(order, self.public_keys() if jwks is None else jwks)

    def start_run(
        self,
        mandate_id: str,
        goal: str,
        *,
        idempotency_key: str,
        budget: int | None = None,
        quantity: int | None = None,
        seller_id: str | None = None,
        ship_to: str | None = None,
    ) -> Run:
        """Have Kavach's own buyer do the errand."""
        limits = {"budget": budget, "quantity": quantity, "seller_id": seller_id}
        body = {"mandate_id": mandate_id, "goal": goal, "ship_to": ship_to, **limits}
        return Run.model_validate(self._api.post("/v1/runs", body, key=_key(idempotency_key)))

    def wait_for_run(self, run_id: str, *, timeout: float | None = None) -> Run:
        return Run.model_validate(self._poll(_path("runs", run_id), lambda r: r["exit"], timeout))

    def _order_body(self, quote: Quote, cart: Cart | None) -> Json:
        cart = cart or quote
        body = {"quote_id": quote.id, **cart.terms()}
        if self._signing_key:
            body |= self._signing_key.sign_order(self.mandate(quote.mandate_id), quote, cart)
        return body

    def _pages(self, path: str) -> Iterator[Json]:
        page = self._api.get(path)
        yield from page["items"]
        while page["next"]:
            page = self._api.get(path, cursor=page["next"])
            yield from page["items"]

    def _poll(
        self,
        path: str,
        done: Callable[[Json], object],
        timeout: float | None,
        step: float = _LONG_POLL,
    ) -> Json:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            left = max(0, deadline - time.monotonic())
            found = self._api.get(path, wait=round(min(left, step), 3) or None)
            if done(found) or time.monotonic() >= deadline:
                return found


def _path(*parts: str) -> str:
    """Ids often come from a model, so none may change the route. Dots alone would be resolved."""
    if any(not part.strip(".") or "/" in part for part in parts):
        raise ValueError(f"One of these is not an id: {parts}.")
    return "/v1/" + "/".join(escape(part, safe="") for part in parts)


def _key(key: str) -> str:
    if not re.fullmatch(r"[ -~]{1,255}", key) or key != key.strip():
        raise ValueError("An idempotency key is 1 to 255 ASCII characters, with no outer spaces.")
    return key
