"""The goods come, or do not, and the wallet, the budget and the stock follow."""

import json
from contextlib import suppress
from random import Random

import pytest

from kernel.access import Actor
from kernel.errors import KavachError
from kernel.goods import Goods, Lot
from kernel.keys import keyring
from kernel.models import Event, Fulfilment, Mandate, Period, Refund
from kernel.orders.describe import order_view
from kernel.orders.purchase_orders import link_token, purchase_order_reissue
from kernel.orders.receiving import order_receive
from kernel.orders.supplier_replies import (
    MAX_SHIPMENTS,
    supplier_accept,
    supplier_decline,
    supplier_ship,
)
from kernel.replay.evidence import evidence_verify
from kernel.services.audit import audit_verify, evidence_export, order_replay
from kernel.services.payout_methods import wallet_set_payouts
from kernel.services.payouts import payout_claim, payout_fail
from tests.support import cast, tampering
from tests.support.purchasing import PAPER, PENS, SHIPPING, TOTAL, Purchase

FOUR_REAMS = 10_60 + 1_91


@pytest.fixture
def bot():
    return cast.buyer()


@pytest.fixture
def on_receipt(bot):
    return Purchase(bot, pay="on-receipt")


def refusal(act, *arguments, **options):
    """The code of the error, which must have left no trace."""
    before = Event.objects.count(), list(Fulfilment.objects.values())
    with pytest.raises(KavachError) as raised:
        act(*arguments, **options)
    assert (Event.objects.count(), list(Fulfilment.objects.values())) == before
    return raised.value.code


def test_a_seller_that_cannot_be_told_and_is_paid_on_order_has_no_fulfilment(bot):
    order = bot.buy(cast.product())
    assert (order_view(order).purchase_order, order_view(order).fulfilment) == (None, None)
    assert refusal(order_receive, actor=cast.operator(), order_id=order.id) == "no_fulfilment"


def test_an_approved_order_gets_the_next_number_when_it_settles(bot, on_receipt):
    waiting = bot.buy(cast.product(price=200_000, seller="acme"))
    assert refusal(order_receive, actor=cast.operator(), order_id=waiting.id) == "not_settled"
    cast.approve(waiting)
    waiting.refresh_from_db()
    first, second = (int(each.purchase_order.split("-")[1]) for each in (on_receipt.order, waiting))
    assert second == first + 1


def test_receipts_add_up_and_the_last_makes_the_payout_due(on_receipt):
    supplier_accept(token=on_receipt.token)
    order = on_receipt.receive(A4=6)
    assert (order.fulfilment.state, order.payout.state) == ("accepted", "scheduled")
    assert "Received so far: 6 of 13." in order_view(order).summary
    order = on_receipt.receive()
    assert order.fulfilment.received == {on_receipt.paper: 10, on_receipt.pens: 3}
    assert (order.fulfilment.state, order.payout.state) == ("received", "due")
    assert on_receipt.back() == (0, 0, 0)


def test_closing_short_gives_back_the_missing_goods_and_their_tax_but_no_shipping(on_receipt):
    order = on_receipt.receive(A4=6, close=True)
    missing = FOUR_REAMS + PENS
    assert on_receipt.back() == (missing, missing, 4)
    assert (order.payout.state, order.payout.amount) == ("due", TOTAL - missing)
    assert order.refunds.get().lines == {on_receipt.paper: 4, on_receipt.pens: 3}
    assert evidence_verify(evidence_export(order.id), keyring().trust.keys).ok


@pytest.mark.parametrize("ending", ["declined", "closed"])
def test_when_nothing_came_all_goes_back_less_earlier_refunds(on_receipt, ending):
    on_receipt.refund(amount=1_00)
    if ending == "declined":
        supplier_decline(token=on_receipt.token)
    else:
        on_receipt.receive(close=True)
    assert on_receipt.back() == (TOTAL, TOTAL - 1_00, 10)
    assert (on_receipt.fulfilment.state, on_receipt.order.payout.state) == (ending, "cancelled")


@pytest.mark.parametrize("pay", ["on-receipt", "on-order"])
def test_missing_goods_go_back_once_to_a_budget_that_renews(pay):
    purchase = Purchase(cast.buyer(every="month"), pay=pay)
    purchase.refund(amount=1_00)
    if purchase.receive(A4=6, PEN=3, close=True).fulfilment.owed:
        purchase.refund(owed=True)
    assert (Period.objects.get().spent, Mandate.objects.get().spent) == (TOTAL - FOUR_REAMS, 0)
    assert audit_verify().ok


def test_earlier_refunds_above_what_is_missing_leave_only_stock_to_give_back(on_receipt):
    on_receipt.refund(amount=20_00)
    on_receipt.receive(A4=9, PEN=3, close=True)
    assert on_receipt.back() == (20_00, 0, 1)


def test_a_line_refunded_before_it_came_is_not_refunded_again_but_a_return_is_apart(on_receipt):
    on_receipt.refund(lines={"PEN": 3})
    on_receipt.receive(A4=6)
    on_receipt.refund(lines={"A4": 1})
    on_receipt.receive(close=True)
    assert on_receipt.order.payout.amount == PAPER // 2 + SHIPPING
    assert refusal(on_receipt.refund, lines={"A4": 6}) == "more_than_ordered"
    on_receipt.refund(lines={"A4": 5})
    assert on_receipt.back() == (TOTAL - SHIPPING, FOUR_REAMS, 4)


def test_money_that_may_have_left_is_owed_until_an_operator_says_it_is_back(bot):
    purchase = Purchase(bot)
    assert refusal(purchase.refund, owed=True) == "nothing_owed"
    view = order_view(purchase.receive(A4=6, PEN=3, close=True))
    assert (view.refunded, view.fulfilment.owed) == (0, FOUR_REAMS)
    assert "The supplier owes 12.51 USD" in view.summary
    assert purchase.back() == (0, 0, 4)
    purchase.refund(amount=2_00)
    assert purchase.back() == (2_00, 2_00, 4)
    purchase.refund(owed=True)
    purchase.refund(amount=1_00)
    assert purchase.back() == (FOUR_REAMS + 1_00, FOUR_REAMS, 4)
    assert purchase.fulfilment.owed == 0


def test_what_is_owed_comes_back_by_itself_once_the_payout_has_failed(bot):
    wallet_set_payouts(actor=cast.owner(), wallet_id="main", method="external")
    purchase = Purchase(bot, email="orders@acme.example")
    acting = {"actor": cast.operator(), "payout_id": purchase.order.id}
    payout_claim(**acting)
    assert purchase.receive(close=True).fulfilment.owed == TOTAL
    payout = payout_fail(**acting, reason="The bank refused it")
    assert (payout.state, payout.order.refunded) == ("cancelled", TOTAL)


def test_naming_the_missing_lines_pays_off_what_is_owed(bot):
    purchase = Purchase(bot)
    purchase.receive(A4=6, PEN=3, close=True)
    purchase.refund(lines={"A4": 4}, key="k")
    purchase.refund(lines={purchase.paper: 4}, key="k")
    assert refusal(purchase.refund, lines={"A4": 3}, key="k") == "key_reused"
    assert (purchase.back(), purchase.fulfilment.owed) == ((FOUR_REAMS, FOUR_REAMS, 4), 0)


def test_any_mix_of_receipts_and_refunds_ends_with_books_that_agree(bot):
    dice = Random(16)
    for n in range(8):
        purchase = Purchase(bot, f"s{n}", pay=dice.choice(["on-order", "on-receipt"]))
        for _ in range(10):
            line = {dice.choice(["A4", "PEN"]): dice.randint(1, 3)}
            act, options = dice.choice(
                [
                    (purchase.receive, line | {"close": dice.random() < 0.4}),
                    (purchase.refund, {"lines": line}),
                    (purchase.refund, {"amount": dice.randint(1, 6_00)}),
                ]
            )
            with suppress(KavachError):
                act(**options)
            assert purchase.fulfilment.owed <= TOTAL - purchase.order.refunded


def test_units_priced_one_by_one_add_up_to_the_line():
    goods = Goods(lots={"p": Lot(quantity=7, amount=1_003)}, shipping=0)
    each = [goods.value("p", n + 1) - goods.value("p", n) for n in range(7)]
    assert (sum(each), set(each)) == (1_003, {143, 144})


def test_bad_input_is_named_and_changes_nothing(on_receipt):
    token, receive = on_receipt.token, on_receipt.receive
    assert refusal(receive, A4=1, INK=1) == "unknown_line"
    assert refusal(receive, A4=11) == "more_than_ordered"
    assert refusal(receive, A4=-1) == "invalid_quantity"
    assert refusal(receive, A4=0) == "nothing_received"
    assert refusal(receive, **{"A4": 1, on_receipt.paper: 1}) == "repeated_line"
    assert refusal(on_receipt.refund, lines={"A4": 1}, amount=1) == "ambiguous_refund"
    for actor in (Actor.agent("bot"), Actor.seller("acme"), cast.owner()):
        assert refusal(order_receive, actor=actor, order_id=on_receipt.id) == "role_required"
    assert refusal(supplier_ship, token=token, lines={"A4": 11}) == "more_than_ordered"
    assert refusal(supplier_accept, token=token, note="x" * 501) == "text_too_long"
    assert refusal(supplier_accept, token="0" * 40) == "unknown_link"
    supplier_ship(token=token, lines={"A4": 1}, number=1)
    assert refusal(supplier_ship, token=token, lines={"A4": 1}, number=1) == "stale_form"
    assert refusal(supplier_accept, token=token) == "already_accepted"
    assert refusal(supplier_decline, token=token) == "already_shipped"
    purchase_order_reissue(actor=cast.operator(), order_id=on_receipt.id)
    assert refusal(supplier_ship, token=token) == "unknown_link"
    receive()
    assert refusal(supplier_ship, token=link_token(on_receipt.fulfilment)) == "fulfilment_ended"
    assert refusal(receive, close=True) == "fulfilment_ended"


def test_a_supplier_can_record_only_so_many_shipments(bot, on_receipt):
    token = link_token(bot.buy(cast.product(price=1, seller="acme"), 50).fulfilment)
    product = Fulfilment.objects.latest("id").order.cart.lines[0].product_id
    for _ in range(MAX_SHIPMENTS):
        supplier_ship(token=token, lines={product: 1})
    assert refusal(supplier_ship, token=token, lines={product: 1}) == "too_many_shipments"


def test_replay_and_the_audit_find_a_fulfilment_that_was_tampered_with(on_receipt):
    supplier_ship(token=on_receipt.token, lines={"A4": 6}, tracking="1Z")
    order = on_receipt.receive(A4=6, close=True)
    evidence = json.loads(evidence_export(order.id))
    assert evidence["fulfilment"]["received"] == {on_receipt.paper: 6}

    def found():
        return " ".join(order_replay(order.id).problems)

    for edit in ({"received": {}}, {"state": "received"}, {"owed": 1}, {"shipments": []}):
        with tampering.undone():
            Fulfilment.objects.update(**edit)
            assert "The fulfilment is not what its events record" in found()
            assert not audit_verify().ok
    with tampering.undone():
        Fulfilment.objects.all().delete()
        assert "The fulfilment is not" in found()
    with tampering.undone():
        Refund.objects.update(restores=0)
        Mandate.objects.update(spent=TOTAL)
        assert "is for is not what its events record" in found()

    def by_the_agent(events):
        next(each for each in events if each["action"] == "fulfilment.arrived")["actor"] = (
            "agent:bot"
        )

    def more_missing(events):
        tampering.data_of(events, "fulfilment.closed")["shortfall"] += 1

    for edit, problem in (by_the_agent, "not recorded by a person"), (more_missing, "not follow"):
        with tampering.undone():
            tampering.rewrite(order, edit)
            tampering.rebuild_log()
            assert problem in found()
