"""Tax and shipping that staff have agreed with a seller are no markup."""

from kernel.rules.v2.facts import Facts, added_tax_rates


def agreed_charges(facts: Facts) -> int:
    """As much of the cart's tax and shipping as the terms cover. Neither covers for the other."""
    cart = facts.cart
    tax = sum(cart.taxes_at(added_tax_rates(facts.products)))
    return min(cart.tax, tax) + min(cart.shipping, facts.seller.shipping)
