import pytest

from kavach_site.mcp.replies import order_reply, orders_reply
from kernel.models import State
from kernel.orders.describe import order_view
from kernel.orders.receiving import order_receive
from kernel.orders.refunds import order_refund
from kernel.orders.status import STATE_BADGES
from kernel.services.sellers import seller_update
from tests.approvals.doors import answer_in_inbox, card_of, page_of, signed_in, words
from tests.support import cast


def test_every_state_has_a_badge():
    assert set(STATE_BADGES) == set(State)


@pytest.mark.parametrize(
    ("amount", "label", "told"),
    [
        (50_000, "Partly refunded", "500.00 USD was refunded."),
        (None, "Refunded", "refunded in full."),
    ],
)
def test_every_door_tells_of_a_refund(db, amount, label, told):
    ana, operator = signed_in(cast.approver("ana")), cast.operator()
    order = cast.buyer().buy(cast.product("Wicker Bowl", 75_000), 2)
    answer_in_inbox(ana, order)
    order = order_refund(actor=operator, order_id=order.id, reason="Broken", amount=amount)
    console = signed_in(operator)

    for shown in (words(card_of(ana, order)), words(page_of(ana.get("/inbox/history/")))):
        assert label in shown
        assert told in shown
        assert "Paid in full" not in shown
    listed = page_of(console.get("/admin/kernel/order/")).select_one("#result_list .k-badge")
    assert words(listed) == label
    assert told in words(page_of(console.get(f"/admin/kernel/order/{order.id}/change/")))
    assert orders_reply([order], 1).body["orders"][0]["status"] == label
    reply = order_reply(order_view(order)).body
    assert reply["summary"].endswith(told)
    assert "It is bought" not in reply["next"]


def test_a_card_tells_what_became_of_the_goods(db):
    ana, product = signed_in(cast.approver("ana")), cast.product(price=150_000)
    seller_update(actor=cast.owner(), seller_id="shop", terms={"email": "sales@example.com"})
    order = cast.buyer().buy(product)
    answer_in_inbox(ana, order)
    order_receive(actor=cast.operator(), order_id=order.id, close=True)

    for shown in (words(card_of(ana, order)), words(page_of(ana.get("/inbox/history/")))):
        assert "closed with 0 of 1 received. The supplier owes 1,500.00 USD" in shown
