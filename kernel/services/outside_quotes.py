"""Quotes that no seller signed: what Kavach read at a shop, or what an agent says that it saw.

The kernel signs its own note of the terms, which says whose word they are.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from kernel import clock
from kernel.errors import ForbiddenError, InvalidError
from kernel.formats import jws
from kernel.formats.claims import OutsideQuoteClaims, StatedProduct
from kernel.formats.events import canonical
from kernel.keys import keyring
from kernel.models import Errand, Quote
from kernel.services.errands import errand_note
from kernel.terms import Cart, OfferLine, OutsideKind
from kernel.text import new_id
from marketplace.models import Product, Seller

# Each may bring a new merchant and a hundred products.
MAX_OUTSIDE_QUOTES = 50


def product_id_at(seller: Seller, source_key: str) -> str:
    """The same goods from the same merchant always get the same id, so that repeats show."""
    return f"prd_{jws.digest(canonical([seller.id, source_key]))[:27]}"


def products_mirror(products: Sequence[Product], *, refresh: Sequence[str] = ()) -> None:
    """Keep a merchant's products, whose ids come from `product_id_at`. No search returns them.

    Of one that is already kept, only the fields named in `refresh` change.
    """
    in_lock_order = sorted(products, key=lambda each: each.id)
    Product.objects.bulk_create(in_lock_order, ignore_conflicts=True)
    if refresh:
        for each in in_lock_order:
            values = {name: getattr(each, name) for name in refresh}
            Product.objects.filter(pk=each.id).update(**values)


def check_room_for_quote(errand: Errand) -> None:
    if errand.quotes.filter(exchange=None).count() >= MAX_OUTSIDE_QUOTES:
        message = (
            f"An errand may hold {MAX_OUTSIDE_QUOTES} quotes from outside merchants; order one, "
            "or start a new errand."
        )
        raise ForbiddenError("limit_reached", message, "outside_quotes")


def outside_quote_record(
    *,
    errand: Errand,
    seller: Seller,
    kind: OutsideKind,
    cart: Cart,
    url: str,
    offer: Sequence[OfferLine],
    expires_at: datetime,
    stated: Mapping[str, StatedProduct] | None = None,
    source: str = "",
) -> Quote:
    """Call it inside the errand's `operation`, after `merchant_check` and `products_mirror`.

    `url` is where a person pays, `offer` what the agent asked for, and `source` the shop's reply.
    """
    check_room_for_quote(errand)
    ring, expires_at = keyring(), expires_at.replace(microsecond=0)
    claims = OutsideQuoteClaims(
        **dict(cart),
        aud=ring.origin,
        errand=errand.id,
        seller=seller.id,
        merchant=seller.domain,
        kind=kind,
        url=url,
        offer=tuple(offer),
        stated=dict(stated or {}),
        source_hash=jws.digest(source) if source else None,
        iat=int(clock.now().timestamp()),
        exp=int(expires_at.timestamp()),
    )
    token = ring.signer.sign(claims)
    if len(token) > jws.MAX_TOKEN_LENGTH:
        message = "These lines' titles and addresses are too long together; shorten or split them."
        raise InvalidError("quote_too_large", message, "lines")
    quote = Quote.objects.create(
        id=new_id("quo"),
        errand=errand,
        seller=seller,
        kind=kind,
        url=url,
        token=token,
        cart_json=canonical(cart),
        goods=jws.digest(canonical([cart.currency, cart.quantities()])),
        total=cart.total,
        expires_at=expires_at,
    )
    errand_note(
        errand,
        f"errand.{kind}",
        seller=seller.id,
        merchant=seller.domain,
        quote={"id": quote.id, "token": token},
        source=source,
    )
    return quote
