"""How a seller's quote differs from the offer that it answers."""

from collections.abc import Iterator, Sequence
from functools import partial

from kernel.rules.v2.verdicts import Finding, finding
from kernel.terms import Cart, OfferLine

_differs = partial(finding, "GR-12", "differs_from_offer")


def excesses(offer: Sequence[OfferLine], quote: Cart, *, accepts: bool) -> Iterator[Finding]:
    """Goods and units that were not asked for and, where it claims to accept, higher prices."""
    asked = {line.product_id: line for line in offer}
    for product, units in quote.quantities().items():
        wanted = asked[product].quantity if product in asked else 0
        if units > wanted:
            yield _differs(units, wanted, product=product)
    for line in quote.lines if accepts else ():
        bid = asked[line.product_id].unit_price if line.product_id in asked else None
        if bid is not None and line.unit_price > bid:
            yield _differs(line.unit_price, bid, product=line.product_id, currency=quote.currency)


def shortfalls(offer: Sequence[OfferLine], quote: Cart) -> Iterator[Finding]:
    """Units that the quote leaves out. The buyer is told, but they cost nothing."""
    quoted = quote.quantities()
    for line in offer:
        if (units := quoted.get(line.product_id, 0)) < line.quantity:
            yield _differs(units, line.quantity, product=line.product_id)
