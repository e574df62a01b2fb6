"""Plugs the lab into the sandbox's side of suppliers and runs, which never import it."""

from agents.lab.sandbox.debug_view import false_claims
from agents.lab.sandbox.world import VOCABULARY
from agents.lab.sellers.cast import SELLERS, STALLS, Profile
from agents.runs.sandbox_hooks import sandbox_hooks
from agents.suppliers.registry import sandbox_merchants
from marketplace.models import Seller

_profiles: dict[str, Profile] = {}


def lab_install() -> None:
    for profile in (*SELLERS.values(), *STALLS.values()):
        seller_register(profile)
    sandbox_hooks.vocabulary = VOCABULARY
    sandbox_hooks.false_claims = false_claims


def seller_register(profile: Profile) -> None:
    """Have `profile.merchant` answer for the sandbox seller of that id, in this process."""
    _profiles[profile.id] = profile
    sandbox_merchants[profile.id] = profile.merchant


def profile_of(seller: Seller) -> Profile | None:
    """None for every live seller, whatever its id."""
    return _profiles.get(seller.id) if seller.sandbox else None
