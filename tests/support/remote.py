"""A seller with its own key, whose answers the test dictates."""

from nacl.signing import SigningKey

from kernel import clock
from kernel.formats import jws
from kernel.formats.claims import CounterClaims, QuoteClaims
from kernel.keys import keyring
from kernel.services import transcripts
from kernel.services.sellers import seller_add
from kernel.terms import Cart, Line
from tests.support import cast

SELLER = jws.Signer("remote", SigningKey(b"s" * 32))


def answered_with(bot, reply, offer, lines, *, lasts=3 * 86_400):
    """What the buyer hears when a seller with its own key answers `offer` with these lines."""
    errand = bot.errand()
    bot.search(errand)
    exchange = transcripts.offer_record(
        agent=bot.agent, errand_id=errand.id, seller_id="remote", lines=[offer]
    )
    about = {"aud": keyring().origin, "errand": errand.id, "seller": "remote"}
    prev = jws.digest(exchange.offer_token)
    counter = SELLER.sign(CounterClaims(**about, prev=prev, reply=reply, message="Deal!"))
    cart = Cart.of(
        *(Line(product_id=p.id, quantity=n, unit_price=price) for p, n, price in lines),
        currency="USD",
    )
    expiry = int(clock.now().timestamp()) + lasts
    quote = QuoteClaims(**about, transcript_hash=jws.digest(counter), exp=expiry, **dict(cart))
    return transcripts.counter_record(
        exchange=exchange, counter_token=counter, quote_token=SELLER.sign(quote)
    )


def remote_toner():
    address = {"endpoint": "http://127.0.0.1:9/", "public_key": SELLER.public_key}
    seller_add(actor=cast.owner(), seller_id="remote", **address)
    return cast.product("Toner", 3_000, seller="remote")
