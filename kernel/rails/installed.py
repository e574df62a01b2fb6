"""Every rail that this Kavach has."""

from contextlib import ExitStack

from kernel.rails.bank.rail import BankPayouts
from kernel.rails.base import Adapter, PayoutAdapter
from kernel.rails.external import ExternalPayouts
from kernel.rails.razorpay.rail import RazorpayRail
from kernel.rails.razorpayx.rail import RazorpayxPayouts
from kernel.rails.stripe.rail import CardRail

ADAPTERS: dict[str, Adapter] = {each.name: each for each in [RazorpayRail(), CardRail()]}
PAYOUT_ADAPTERS: list[PayoutAdapter] = [ExternalPayouts(), BankPayouts(), RazorpayxPayouts()]


def rails_sweep() -> None:
    """A rail that raises keeps no other from its turn."""
    with ExitStack() as turns:
        for adapter in ADAPTERS.values():
            turns.callback(adapter.sweep)
        for method in PAYOUT_ADAPTERS:
            turns.callback(method.sweep)
