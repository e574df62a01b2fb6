"""Whether a shop may reserve money on an order's card. Times are integer microseconds."""

from kernel.terms import Record


class Charge(Record):
    """What the shop asks for, as the card network tells it."""

    authorization: str
    # With all that was approved for this authorization before.
    amount: int
    currency: str
    # The network's id for the shop. It sees no cart and no domain.
    merchant: str
    at: int


class ChargeFacts(Record):
    charge: Charge
    order_state: str
    total: int
    currency: str
    pay_by: int
    # A freeze, a revocation or a block.
    stopped: bool
    card_used: bool
    # The ids under which the order's merchant has been seen.
    known_merchants: tuple[str, ...]


def charge_faults(facts: ChargeFacts) -> list[str]:
    """The code of every reason to decline it."""
    charge, known = facts.charge, facts.known_merchants
    faults = {
        "order_ended": facts.order_state != "AUTHORIZED",
        "too_late": charge.at >= facts.pay_by,
        "stopped": facts.stopped,
        "card_used": facts.card_used,
        "other_currency": charge.currency != facts.currency,
        "above_total": charge.amount > facts.total,
        "other_merchant": bool(known) and charge.merchant not in known,
    }
    return [code for code, found in faults.items() if found]
