"""Which code answers for a seller that Kavach hosts."""

from agents.suppliers.merchant import Merchant
from agents.suppliers.pricelist import PriceListSeller
from marketplace.models import Seller

# By seller id. The lab fills it, and no live seller is ever looked up in it.
sandbox_merchants: dict[str, Merchant] = {}


def seller_for(seller: Seller) -> Merchant:
    if seller.sandbox and seller.id in sandbox_merchants:
        return sandbox_merchants[seller.id]
    return PriceListSeller()
