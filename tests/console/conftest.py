from types import SimpleNamespace

import pytest
from django.test import Client

from tests.support import cast


@pytest.fixture
def browse(db):
    """`browse("owner")` is a client signed in as someone with these roles."""

    def signed_in(*roles):
        client = Client()
        user = cast.person("-".join(roles) or "roleless", *roles).user
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def shop(db):
    """One order each that was paid, was refused, and is waiting."""
    bot = cast.buyer()
    lamp = cast.product("Lamp", 15_000, stock=10, category="Lighting", attributes={"colour": "red"})
    quote = bot.quote(cast.product("Desk", 30_000))
    return SimpleNamespace(
        bot=bot,
        lamp=lamp,
        paid=bot.order(bot.quote(lamp), key="lamp-for-reception"),
        refused=bot.order(quote, quote.cart.model_copy(update={"tax": 500, "total": 30_500})),
        waiting=bot.buy(cast.product("Sofa", 150_000, seller="sofas")),
    )
