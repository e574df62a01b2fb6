import pytest

from kernel.errors import NotFoundError
from tests.support import cast

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("seller_id", ["nobody", "stall", "shop\0"])
def test_a_live_errand_cannot_search_an_unknown_or_sandbox_seller(seller_id):
    bot = cast.buyer()
    cast.product(seller="shop")
    cast.product(seller="stall", sandbox=True)
    with pytest.raises(NotFoundError) as refused:
        bot.search(bot.errand(), seller_id=seller_id)
    assert (refused.value.code, refused.value.param) == ("unknown_seller", "seller_id")
