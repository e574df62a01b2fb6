"""What the rail did, as an order's page tells it."""

from kavach_site.console.history.timeline import order_story


def titles(order):
    return [entry.title for entry in order_story(order).entries]


def test_a_payment_and_its_refund_are_told(shop):
    order = shop.refund(shop.paid_order(), amount=4000)
    assert titles(order)[-5:] == [
        "The rail was asked to collect 150.00 INR",
        "The hold was captured and the wallet charged",
        "A refund of 40.00 INR was asked for",
        "The rail accepted the refund",
        "40.00 INR was refunded",
    ]


def test_stray_money_and_what_the_operator_did_are_told(shop, account):
    account.always_captures = True
    order = shop.order()
    shop.confirm(account.pay(order.rail_reference, amount=7000))
    shop.act("refund")
    assert titles(order)[-4:] == [
        "The rail took money that pays for nothing",
        "A payment does not match its order",
        "operator chose “Refund the payer”",
        "Money went back to the payer",
    ]
