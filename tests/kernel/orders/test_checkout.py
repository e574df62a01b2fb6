import pytest

from kernel.models import Wallet
from tests.support import cast

pytestmark = pytest.mark.django_db


def test_smoke():
    bot = cast.buyer()
    order = bot.buy(cast.product("Floor Lamp", 6999, stock=3))
    assert order.state == "SETTLED", order.decision
    big = bot.buy(cast.product("Wicker Bowl", 75000), 2)
    assert big.state == "AWAITING_APPROVAL", big.decision
    assert cast.approve(big).state == "SETTLED"
    assert Wallet.objects.get().balance == 1_000_000 - 156_999
