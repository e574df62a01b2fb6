"""How an allowed order's money travels."""

from django.utils.module_loading import import_string

from kernel.errors import InvalidError
from kernel.rails.base import OutsideRail

# The rail that is no rail: the kernel's own transaction is the payment.
WALLET_RAIL = "wallet"

# By dotted path, because a rail settles orders and so imports the code that calls it.
OUTSIDE_RAILS: dict[str, str] = {"razorpay": "kernel.rails.razorpay.rail.RazorpayRail"}
RAIL_NAMES = (WALLET_RAIL, *OUTSIDE_RAILS)


def outside_rail(name: str) -> OutsideRail | None:
    """The service behind a wallet's rail, or None where the wallet itself pays."""
    if name not in RAIL_NAMES:
        raise InvalidError(
            "unknown_rail", f"The rail must be one of: {', '.join(RAIL_NAMES)}.", "rail"
        )
    return None if name == WALLET_RAIL else import_string(OUTSIDE_RAILS[name])()
