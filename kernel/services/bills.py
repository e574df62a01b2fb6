"""Asking a seller for its bill. A bill is evidence only: no rule trusts it.

The seller is called between `bill_open` and `bill_record`, outside any transaction.
"""

from dataclasses import dataclass
from typing import NoReturn

from django.db import transaction

from kernel import clock, lookup
from kernel.errors import ConflictError
from kernel.formats import jws
from kernel.formats.claims import BillClaims, BillRequestClaims
from kernel.keys import keyring
from kernel.models import Agent, Errand, Quote, SellerAccount
from kernel.services.common import check_not_merchant
from kernel.services.errands import errand_note, operation
from kernel.store import locks
from kernel.terms import Cart


@dataclass(frozen=True)
class BillRequest:
    quote: Quote
    token: str


def bill_open(*, agent: Agent, quote_id: str) -> BillRequest:
    quotes = Quote.objects.filter(errand__agent=agent)
    quote = lookup.get(quotes.select_related("errand__wallet", "seller"), quote_id)
    check_not_merchant(quote.seller)
    ring = keyring()
    token = ring.signer.sign(
        BillRequestClaims(
            aud=ring.origin,
            errand=quote.errand_id,
            seller=quote.seller_id,
            quote=quote.token,
            iat=int(clock.now().timestamp()),
        )
    )
    with operation(quote.errand):
        errand_note(quote.errand, "errand.bill_requested", quote=quote.id, token=token)
    return BillRequest(quote, token)


def bill_record(*, request: BillRequest, token: str) -> Cart:
    """Keep what the seller asked for. A bill that does not verify is recorded as a failure."""
    seller_key = SellerAccount.objects.get(pk=request.quote.seller_id).public_key
    try:
        bill = _verified_bill(request, token, seller_key)
    except jws.TokenError as fault:
        bill_fail(request=request, reason=f"The seller's bill {fault}.")
    _note(request.quote, "errand.billed", bill=bill, token=token, seller_key=seller_key)
    return bill


def bill_fail(*, request: BillRequest, reason: str) -> NoReturn:
    """`reason` reaches the buyer unscreened, so never quote the seller."""
    _note(request.quote, "errand.bill_failed", reason=reason)
    raise ConflictError("seller_failed", f"{reason} The quote can still be ordered as it stands.")


def _verified_bill(request: BillRequest, token: str, seller_key: str) -> Cart:
    quote = request.quote
    if len(token) > jws.MAX_TOKEN_LENGTH:
        raise jws.TokenError(f"is over {jws.MAX_TOKEN_LENGTH} characters")
    keys = {quote.seller_id: seller_key}
    bill = jws.verify(token, BillClaims, keys=keys, audience=keyring().origin)
    jws.check_lifetime(token, now=clock.now().timestamp())
    answers = (bill.errand, bill.seller, bill.prev)
    if answers != (quote.errand_id, quote.seller_id, jws.digest(request.token)):
        raise jws.TokenError("does not answer this request")
    return bill.bare()


@transaction.atomic
def _note(quote: Quote, action: str, **data: object) -> None:
    locks.lock(Errand, quote.errand_id)
    errand_note(quote.errand, action, seller=quote.seller_id, quote=quote.id, **data)
