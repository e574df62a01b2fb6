"""The kernel's side of a negotiation: it signs offers, and verifies and records what comes back.

The seller is called between `offer_record` and `counter_record`, outside any transaction. An offer
names the last envelope recorded and a counter names its offer, so offers sent in parallel never
get in each other's way.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

from django.db import transaction

from kernel import clock
from kernel.errors import InvalidError, NotFoundError
from kernel.formats import jws
from kernel.formats.claims import CounterClaims, OfferClaims, QuoteClaims
from kernel.formats.events import canonical
from kernel.keys import keyring
from kernel.models import Agent, Errand, Exchange, Quote, SellerAccount
from kernel.rules.current import excesses, shortfalls
from kernel.rules.wording import sentence
from kernel.services.browsing import Screening, seller_get
from kernel.services.common import check_not_merchant
from kernel.services.errands import errand_get, errand_note, operation
from kernel.services.originals import firewall_record
from kernel.store import locks
from kernel.terms import MAX_LINES, Cart, OfferLine, Reply
from kernel.text import check_text, make_storable, new_id
from marketplace.models import Product, Seller


@dataclass(frozen=True)
class Heard:
    """A seller's turn as the buyer receives it."""

    reply: Reply
    message: str
    quote: Quote | None = None
    quarantined: bool = False
    untrusted: bool = False
    # The seller gave no valid answer, and the message is Kavach's account of why.
    failed: bool = False
    # How the quote differs from the offer, in Kavach's words. The message opens with these.
    differences: tuple[str, ...] = ()


def offer_record(
    *, agent: Agent, errand_id: str, seller_id: str, lines: Sequence[OfferLine], message: str = ""
) -> Exchange:
    errand = errand_get(agent, errand_id)
    seller = seller_get(errand, seller_id)
    check_not_merchant(seller)
    message = check_text(message, param="message", required=False)
    check_offer(seller, lines)

    last = cache(errand.exchanges.filter(seller=seller).last)

    def next_round() -> int:
        return previous.round + 1 if (previous := last()) else 1

    with operation(errand, messages=next_round):
        ring, now, previous = keyring(), clock.now(), last()
        claims = OfferClaims(
            aud=ring.origin,
            errand=errand.id,
            seller=seller.id,
            round=next_round(),
            prev=previous.head if previous else None,
            currency=errand.wallet.currency,
            lines=tuple(lines),
            message=message,
            iat=int(now.timestamp()),
        )
        token = ring.signer.sign(claims)
        errand_note(errand, "errand.offered", seller=seller.id, round=claims.round, token=token)
        return errand.exchanges.create(
            seller=seller, round=claims.round, offer_token=token, created_at=now
        )


def check_offer(seller: Seller, lines: Sequence[OfferLine]) -> None:
    product_ids = {line.product_id for line in lines}
    if not 1 <= len(lines) == len(product_ids) <= MAX_LINES:
        fault = f"An offer has 1 to {MAX_LINES} lines, each for a different product."
        raise InvalidError("invalid_lines", fault, "lines")
    for product_id in _not_sold_by(seller.id, product_ids):
        fault = f"Seller {seller.id} has no product {product_id}; offer on one from a search."
        raise NotFoundError("unknown_product", fault, "lines")


def counter_record(*, exchange: Exchange, counter_token: str, quote_token: str | None) -> Heard:
    """Take a seller's signed answer. One that does not verify is recorded as a failure."""
    errand = exchange.errand
    exchange.seller_key = SellerAccount.objects.get(pk=exchange.seller_id).public_key
    try:
        counter = _verified_counter(exchange, counter_token)
    except jws.TokenError as fault:
        return exchange_fail(exchange=exchange, reason=f"The seller's counter {fault}.")
    quote = None
    if counter.reply != "decline":
        try:
            quote = _verified_quote(exchange, counter_token, quote_token or "")
        except jws.TokenError as fault:
            return exchange_fail(exchange=exchange, reason=f"The seller's quote {fault}.")

    screening = Screening(errand.rules)
    exchange.counter_token = counter_token
    exchange.heard = make_storable(screening.text(counter.message, field="message"))
    exchange.quarantined = screening.quarantined
    with transaction.atomic():
        locks.lock(Errand, errand.id)
        exchange.save(update_fields=["counter_token", "seller_key", "heard", "quarantined"])
        if quote:
            quote.save(force_insert=True)
        errand_note(
            errand,
            "errand.countered",
            seller=exchange.seller_id,
            round=exchange.round,
            token=counter_token,
            seller_key=exchange.seller_key,
            quote=quote and {"id": quote.id, "token": quote.token},
            **firewall_record(errand, screening.altered),
        )
    offer, accepts = exchange.offer.lines, counter.reply == "accept"
    differences = differences_from(errand, offer, quote.cart, accepts=accepts) if quote else ()
    return Heard(
        reply="counter" if differences else counter.reply,
        message=" ".join([*differences, exchange.heard]),
        differences=differences,
        quote=quote,
        quarantined=exchange.quarantined,
        untrusted="GR-1" in errand.rules,
    )


def differences_from(
    errand: Errand, offer: Sequence[OfferLine], quote: Cart, *, accepts: bool
) -> tuple[str, ...]:
    """A seller's word that it accepts is checked like any other."""
    if "GR-12" not in errand.rules:
        return ()
    found = [*excesses(offer, quote, accepts=accepts), *shortfalls(offer, quote)]
    return tuple(sentence(dict(each)) for each in found)


@transaction.atomic
def exchange_fail(*, exchange: Exchange, reason: str) -> Heard:
    """No valid answer came. `reason` reaches the buyer unscreened, so never quote the seller."""
    locks.lock(Errand, exchange.errand_id)
    exchange.failure = reason
    exchange.save(update_fields=["failure"])
    errand_note(
        exchange.errand,
        "errand.seller_failed",
        seller=exchange.seller_id,
        round=exchange.round,
        reason=reason,
    )
    return Heard(reply="decline", message=reason, failed=True)


def _not_sold_by(seller_id: str, product_ids: Collection[str]) -> list[str]:
    # Compared here: given both conditions, SQLite would walk the seller's whole catalog.
    sellers = dict(Product.objects.filter(pk__in=product_ids).values_list("id", "seller_id"))
    return [each for each in sorted(product_ids) if sellers.get(each) != seller_id]


def _verified_counter(exchange: Exchange, token: str) -> CounterClaims:
    counter = _verify(exchange, token, CounterClaims)
    jws.check_lifetime(token, now=clock.now().timestamp())
    answers = (counter.errand, counter.seller, counter.prev)
    if answers != (exchange.errand_id, exchange.seller_id, jws.digest(exchange.offer_token)):
        raise jws.TokenError("does not answer this offer")
    return counter


def _verified_quote(exchange: Exchange, counter_token: str, token: str) -> Quote:
    claims = _verify(exchange, token, QuoteClaims)
    bound_to = (claims.errand, claims.seller, claims.transcript_hash)
    if bound_to != (exchange.errand_id, exchange.seller_id, jws.digest(counter_token)):
        raise jws.TokenError("is not bound to this transcript")
    cart = claims.bare()
    if _not_sold_by(exchange.seller_id, cart.quantities()):
        raise jws.TokenError("names a product that is not the seller's")
    return Quote(
        id=new_id("quo"),
        exchange=exchange,
        errand=exchange.errand,
        seller_id=exchange.seller_id,
        token=token,
        cart_json=canonical(cart),
        goods=jws.digest(canonical([cart.currency, cart.quantities()])),
        total=cart.total,
        expires_at=clock.from_micros(claims.exp * clock.SECOND),
    )


def _verify(exchange: Exchange, token: str, kind: type[jws.C]) -> jws.C:
    if len(token) > jws.MAX_TOKEN_LENGTH:
        raise jws.TokenError(f"is over {jws.MAX_TOKEN_LENGTH} characters")
    keys = {exchange.seller_id: exchange.seller_key}
    return jws.verify(token, kind, keys=keys, audience=keyring().origin)
