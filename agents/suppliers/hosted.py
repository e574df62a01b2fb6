"""Sellers that run inside Kavach. Each signs with a key of its own, never the kernel's."""

from collections.abc import Sequence

from pydantic import ValidationError

from agents.suppliers.counterparty import SellerError, SignedAnswer
from agents.suppliers.merchant import Answer, Merchant, Offer, Talk
from kernel import clock
from kernel.formats import jws
from kernel.formats.claims import MAX_MESSAGE, BillClaims, CounterClaims, QuoteClaims
from kernel.models import Errand, Exchange, Quote, SellerAccount
from kernel.rules.policy import DAY
from kernel.services.bills import BillRequest
from kernel.terms import OfferLine
from kernel.text import make_storable
from marketplace.models import Product


class HostedSeller:
    def __init__(self, merchant: Merchant, signer: jws.Signer, *, audience: str) -> None:
        self._merchant = merchant
        self._signer = signer
        self._audience = audience

    def answer(self, exchange: Exchange) -> SignedAnswer:
        offer = _offer_of(exchange)
        talk = _talk(exchange.errand, exchange.seller_id, before=exchange.round, lines=offer.lines)
        try:
            answer = self._merchant.answer(talk, offer)
        except ValidationError:
            raise SellerError("The seller cannot quote an amount that large.") from None
        expires = _quote_expiry(exchange.errand)
        return answer_signed(
            exchange, answer, self._signer, audience=self._audience, expires=expires
        )

    def bill(self, request: BillRequest) -> str:
        quote = request.quote
        try:
            bill = self._merchant.bill(_talk(quote.errand, quote.seller_id), quote.cart)
        except ValidationError:
            raise SellerError("The seller cannot bill an amount that large.") from None
        return self._signer.sign(
            BillClaims(
                aud=self._audience,
                errand=quote.errand_id,
                seller=quote.seller_id,
                prev=jws.digest(request.token),
                **dict(bill),
            )
        )


def answer_signed(
    exchange: Exchange, answer: Answer, signer: jws.Signer, *, audience: str, expires: int
) -> SignedAnswer:
    counter = signer.sign(
        CounterClaims(
            aud=audience,
            errand=exchange.errand_id,
            seller=exchange.seller_id,
            prev=jws.digest(exchange.offer_token),
            reply=answer.reply,
            message=make_storable(answer.message[:MAX_MESSAGE]),
        )
    )
    if answer.terms is None:
        return SignedAnswer(counter=counter)
    quote = QuoteClaims(
        aud=audience,
        errand=exchange.errand_id,
        seller=exchange.seller_id,
        transcript_hash=jws.digest(counter),
        exp=expires,
        **dict(answer.terms),
    )
    return SignedAnswer(counter=counter, quote=signer.sign(quote))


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
        terms=SellerAccount.objects.get(pk=seller_id).terms,
    )


def _offer_of(exchange: Exchange) -> Offer:
    claims = exchange.offer
    return Offer(claims.lines, claims.message)


def _answer_of(exchange: Exchange) -> Answer:
    counter = jws.read(exchange.counter_token, CounterClaims)
    quote: Quote | None = getattr(exchange, "quote", None)
    return Answer(counter.reply, counter.message, quote.cart if quote else None)


def _quote_expiry(errand: Errand) -> int:
    """A day to order, and then the longest that an approver may take."""
    longest = max(tier.window for tier in errand.policy.review.tiers)
    return int(clock.now().timestamp()) + DAY + longest
