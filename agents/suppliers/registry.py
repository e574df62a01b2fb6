"""Which code answers for a seller."""

from agents.lab.sellers.cast import SELLERS, STALLS, Profile
from agents.suppliers.merchant import Merchant
from agents.suppliers.pricelist import PriceListSeller
from marketplace.models import Seller

_profiles = {**SELLERS, **STALLS}


def seller_register(profile: Profile) -> None:
    """Have `profile.merchant` answer for the sandbox seller of that id, in this process."""
    _profiles[profile.id] = profile


def profile_of(seller: Seller) -> Profile | None:
    """None for every live seller, whatever its id."""
    return _profiles.get(seller.id) if seller.sandbox else None


def seller_for(seller: Seller) -> Merchant:
    profile = profile_of(seller)
    return profile.merchant if profile else PriceListSeller()
