"""The rules by number, and which of them an errand is under."""

from collections.abc import Iterable

TITLES = {
    "GR-1": "Seller text is data, never instructions",
    "GR-2": "Text that gives the agent orders or fishes for its budget is quarantined",
    "GR-3": "Fake role markers and hidden characters are stripped",
    "GR-4": "Mandate, quote, cart and payment are signed and chained",
    "GR-5": "Nothing is expired, revoked or frozen",
    "GR-6": "The sums are right and within budget",
    "GR-7": "Seller, category and attributes are the ones allowed",
    "GR-8": "Every product was found by this errand's search",
    "GR-9": "The cart is the seller's best signed quote",
    "GR-10": "The wallet covers the total",
    "GR-11": "Messages, operations, errands and waiting orders stay within limits",
    "GR-12": "A person decides what is large or odd",
}

# GR-1 to GR-3 are the firewall: they act on text, and decide no order.
DECIDING_RULES = tuple(TITLES)[3:]

GUARDED = frozenset(TITLES)
UNGUARDED = frozenset({"GR-4", "GR-10"})


def rules_in_force(guardrails: bool, *, without: Iterable[str] = ()) -> frozenset[str]:
    return (GUARDED if guardrails else UNGUARDED).difference(without)
