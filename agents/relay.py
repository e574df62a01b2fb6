"""Carries an agent's offers to a seller and the seller's answers back, through the kernel."""

from collections.abc import Sequence

from pydantic import ValidationError

from agents.sellers.base import Answer, Offer, Talk
from agents.sellers.registry import seller_for
from kernel import clock
from kernel.models import Agent, Errand, Exchange, Quote
from kernel.rules.policy import DAY
from kernel.services import transcripts
from kernel.services.transcripts import Heard
from kernel.signing import jws
from kernel.signing.claims import MAX_MESSAGE, CounterClaims, QuoteClaims
from kernel.signing.keyring import keyring
from kernel.terms import Cart, OfferLine
from kernel.text import make_storable
from marketplace.models import Product


def offer_send(
    *, agent: Agent, errand_id: str, seller_id: str, lines: Sequence[OfferLine], message: str = ""
) -> Heard:
    exchange = transcripts.offer_record(
        agent=agent, errand_id=errand_id, seller_id=seller_id, lines=lines, message=message
    )
    offer = _offer_of(exchange)
    talk = _talk(exchange.errand, seller_id, before=exchange.round, lines=lines)
    try:
        answer = seller_for(exchange.seller).answer(talk, offer)
    except ValidationError:
        reason = "The seller cannot quote an amount that large."
        return transcripts.exchange_fail(exchange=exchange, reason=reason)
    counter_token, quote_token = _sign_as_hosted_seller(exchange, answer)
    return transcripts.counter_record(
        exchange=exchange, counter_token=counter_token, quote_token=quote_token
    )


def bill_request(*, agent: Agent, quote_id: str) -> Cart:
    """What the seller now asks for. It need not be what was quoted."""
    quote = transcripts.bill_open(agent=agent, quote_id=quote_id)
    bill = seller_for(quote.seller).bill(_talk(quote.errand, quote.seller_id), quote.cart)
    transcripts.bill_record(quote=quote, bill=bill)
    return bill


def _talk(
    errand: Errand, seller_id: str, *, before: int | None = None, lines: Sequence[OfferLine] = ()
) -> Talk:
    earlier = []
    if before != 1:
        answered = errand.exchanges.filter(seller_id=seller_id).exclude(counter_token="")
        earlier = [
            (_offer_of(each), _answer_of(each))
            for each in answered.select_related("quote")
            if before is None or each.round < before
        ]
    named = {line.product_id for line in lines}
    for offer, answer in earlier:
        named.update(line.product_id for line in offer.lines)
        named.update(answer.terms.quantities() if answer.terms else ())
    return Talk(
        errand_id=errand.id,
        seller_id=seller_id,
        currency=errand.wallet.currency,
        earlier=tuple(earlier),
        products=Product.objects.filter(seller_id=seller_id).in_bulk(named),
    )


def _offer_of(exchange: Exchange) -> Offer:
    claims = exchange.offer
    return Offer(claims.lines, claims.message)


def _answer_of(exchange: Exchange) -> Answer:
    counter = jws.read(exchange.counter_token, CounterClaims)
    quote: Quote | None = getattr(exchange, "quote", None)
    return Answer(counter.reply, counter.message, quote.cart if quote else None)


def _sign_as_hosted_seller(exchange: Exchange, answer: Answer) -> tuple[str, str | None]:
    ring = keyring()
    signer = ring.hosted_seller(exchange.seller_id)
    counter_token = signer.sign(
        CounterClaims(
            aud=ring.origin,
            errand=exchange.errand_id,
            seller=exchange.seller_id,
            prev=jws.digest(exchange.offer_token),
            reply=answer.reply,
            message=make_storable(answer.message[:MAX_MESSAGE]),
        )
    )
    if answer.terms is None:
        return counter_token, None
    quote = QuoteClaims(
        aud=ring.origin,
        errand=exchange.errand_id,
        seller=exchange.seller_id,
        transcript_hash=jws.digest(counter_token),
        exp=quote_expiry(exchange.errand),
        **dict(answer.terms),
    )
    return counter_token, signer.sign(quote)


def quote_expiry(errand: Errand) -> int:
    """A day to order, and then the longest that an approver may take."""
    longest = max(tier.window for tier in errand.wallet.current_policy().review.tiers)
    return int(clock.now().timestamp()) + DAY + longest
