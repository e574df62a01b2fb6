"""Carries an agent's offers to a seller and the seller's answers back, through the kernel."""

from collections.abc import Sequence

from agents.suppliers.counterparty import Counterparty, SellerError
from agents.suppliers.hosted import HostedSeller
from agents.suppliers.registry import seller_for
from agents.suppliers.remote import RemoteSeller
from kernel.models import Agent
from kernel.services import bills, transcripts
from kernel.services.keys import hosted_seller_signer, key_origin
from kernel.services.transcripts import Heard
from kernel.terms import Cart, OfferLine
from marketplace.models import Seller


def offer_send(
    *, agent: Agent, errand_id: str, seller_id: str, lines: Sequence[OfferLine], message: str = ""
) -> Heard:
    """A seller that gives no valid answer has declined, and the message says why."""
    exchange = transcripts.offer_record(
        agent=agent, errand_id=errand_id, seller_id=seller_id, lines=lines, message=message
    )
    try:
        signed = _counterparty(exchange.seller).answer(exchange)
    except SellerError as fault:
        return transcripts.exchange_fail(exchange=exchange, reason=str(fault))
    return transcripts.counter_record(
        exchange=exchange, counter_token=signed.counter, quote_token=signed.quote
    )


def bill_request(*, agent: Agent, quote_id: str) -> Cart:
    """What the seller now asks for. It need not be what was quoted."""
    request = bills.bill_open(agent=agent, quote_id=quote_id)
    try:
        token = _counterparty(request.quote.seller).bill(request)
    except SellerError as fault:
        bills.bill_fail(request=request, reason=str(fault))
    return bills.bill_record(request=request, token=token)


def _counterparty(seller: Seller) -> Counterparty:
    if seller.endpoint:
        return RemoteSeller(seller.endpoint)
    signer = hosted_seller_signer(seller.id)
    return HostedSeller(seller_for(seller), signer, audience=key_origin())
