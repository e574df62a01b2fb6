"""A UCP shop as the relay sees it. Each method is one visit, with one deadline."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from datetime import timedelta

from agents.suppliers.calls import in_time
from agents.suppliers.counterparty import SellerError
from agents.suppliers.ucp import catalog
from agents.suppliers.ucp.checkout import OPEN, check_shipping, checkout_build, checkout_read
from agents.suppliers.ucp.identity import FULFILLMENT, Identity
from agents.suppliers.ucp.links import checked_link, without_address
from agents.suppliers.ucp.session import GoneError, Session, discover
from agents.suppliers.ucp.shapes import Checkout, Item
from agents.suppliers.ucp.totals import cart_of, notes_on
from kernel import clock
from kernel.formats.events import canonical
from kernel.services.shop_visits import Observation, Shop, ShopGoods
from kernel.terms import PostalAddress

# UCP's, for a checkout that states none.
USUAL_LIFETIME = timedelta(hours=6)
MAX_LIFETIME = timedelta(days=7)
MAX_SOURCE = 256 * 1024
_NO_ADDRESS_TAKEN = (
    "The shop takes no address from Kavach, so whoever pays must enter it, and any shipping or "
    "tax that the shop then adds is not allowed."
)


@dataclass(frozen=True)
class UcpShop:
    shop: Shop
    identity: Identity
    address: PostalAddress | None

    def search(self, query: str, *, currency: str, limit: int) -> Iterator[ShopGoods]:
        """Of the address, a search tells the shop only the country."""
        country = self.address.country if self.address else ""

        async def visit() -> Iterator[ShopGoods]:
            async with self._discover() as session:
                return await catalog.search(
                    session, query, currency=currency, country=country, limit=limit
                )

        return in_time(visit())

    def quote(self, quantities: Mapping[str, int], product_id: Callable[[str], str]) -> Observation:
        async def visit() -> tuple[Session, Checkout]:
            async with self._discover() as session:
                return session, await checkout_build(session, quantities, self.address)

        session, checkout = in_time(visit())
        if any(line.item.id not in quantities for line in checkout.line_items):
            raise SellerError("The shop's checkout holds goods that were not asked for.")
        seen = self._observe(session, checkout, lambda item: product_id(item.id))
        return replace(seen, url=without_address(seen.url, self.address))

    def read_again(
        self, quoted: str, handed_over: str | None, product_id: Callable[[str], str]
    ) -> Observation:
        """The checkout of an earlier `source`. One that has lapsed is built anew, unless it may
        have been paid: the shop has forgotten it, and somebody had its link."""
        first, last = _checkout_in(quoted), _checkout_in(handed_over or quoted)
        quantities: dict[str, int] = {}
        for line in first.line_items:
            quantities[line.item.id] = quantities.get(line.item.id, 0) + line.quantity

        async def visit() -> tuple[Session, Checkout]:
            async with self._discover() as session:
                try:
                    checkout = await checkout_read(session, last.id)
                    if checkout.status != "canceled":
                        return session, checkout
                except GoneError:
                    if handed_over:
                        raise
                return session, await checkout_build(session, quantities, self.address)

        session, checkout = in_time(visit())
        if checkout.status not in OPEN:
            raise SellerError("The shop says that it has been paid already; record that payment.")
        if self.address:
            check_shipping(checkout, self.address)
        known = {(line.item.id, line.item.title) for line in first.line_items}

        def same_goods(item: Item) -> str:
            """Under another title, an id is other goods."""
            return product_id(item.id if (item.id, item.title) in known else canonical(item))

        return self._observe(session, checkout, same_goods)

    def _discover(self) -> AbstractAsyncContextManager[Session]:
        return discover(self.shop.url, self.identity, registered=self.shop.registered)

    def _observe(
        self, session: Session, checkout: Checkout, product_id: Callable[[Item], str]
    ) -> Observation:
        now = clock.now()
        if checkout.expires_at and checkout.expires_at <= now:
            raise SellerError("The shop's checkout has expired.")
        source = canonical(
            {
                "shop": self.shop.url,
                "version": session.version,
                "transport": session.transport,
                "checkout": checkout.model_dump(mode="json", exclude_defaults=True),
            }
        )
        if len(source) > MAX_SOURCE:
            raise SellerError(f"The shop's checkout is over {MAX_SOURCE // 1024} KB.")
        unaddressed = self.address and FULFILLMENT not in session.capabilities
        return Observation(
            cart=cart_of(checkout, product_id),
            url=checked_link(checkout.continue_url, self.shop, session.endpoint),
            expires_at=min(checkout.expires_at or now + USUAL_LIFETIME, now + MAX_LIFETIME),
            source=source,
            notes=(*notes_on(checkout), *([_NO_ADDRESS_TAKEN] if unaddressed else [])),
        )


def _checkout_in(source: str) -> Checkout:
    return Checkout.model_validate(json.loads(source)["checkout"])
