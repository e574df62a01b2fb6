from decimal import Decimal
from random import Random

from kernel.terms import Cart, Line, tax_on, tax_within


def cart_of(*amounts, tax):
    lines = (Line(product_id=f"p{n}", quantity=1, unit_price=a) for n, a in enumerate(amounts))
    return Cart.of(*lines, currency="INR", tax=tax)


def test_tax_is_rounded_half_up():
    assert [tax_on(amount, Decimal(10)) for amount in (4, 5, 15, 25)] == [0, 1, 2, 3]
    assert tax_on(530_00, Decimal(18)) == tax_within(625_40, Decimal(18)) == 95_40


def test_each_line_bears_the_tax_of_its_own_rate():
    rates = {"p0": Decimal(18), "p2": Decimal(5)}
    assert cart_of(530_00, 100_00, 10_10, tax=95_91).line_taxes(rates) == (95_40, 0, 51)


def test_a_sum_without_rates_is_shared_by_value_and_nothing_is_lost():
    assert cart_of(30_00, 10_00, tax=4_00).line_taxes() == (3_00, 1_00)
    dice = Random(1)
    for _ in range(200):
        amounts = [dice.randint(1, 10**6) for _ in range(dice.randint(1, 9))]
        cart = cart_of(*amounts, tax=dice.randint(0, 10**4))
        taxes = cart.line_taxes()
        assert sum(taxes) == cart.tax
        for tax, amount in zip(taxes, amounts, strict=True):
            assert abs(tax - cart.tax * amount / sum(amounts)) < 1
