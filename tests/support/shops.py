"""Buying from a shop that nobody imported."""

from agents import relay
from kernel.rails.by_hand import order_record
from kernel.services.claims import Claim, claim_record
from tests.support.cast import approve, operator

PAGE = "https://www.paperco.example/cart"


def claim_body(title="A4 paper, 500 sheets", price=4_000, url=PAGE, **more):
    lines = [{"title": title, "quantity": 2, "unit_price": price}]
    total = 2 * price + more.get("tax", 0) + more.get("shipping", 0)
    return {"url": url, "lines": lines, "total": total, "currency": "USD", **more}


def claim(bot, *terms, errand=None, **more):
    """A claimed quote, by default for 80.00 USD, in a new errand unless one is given."""
    body = Claim.model_validate(claim_body(*terms, **more))
    return claim_record(agent=bot.agent, errand_id=(errand or bot.errand()).id, claim=body)


def allowed(bot, *terms, **more):
    """A claimed order that waits to be paid."""
    order = bot.order(claim(bot, *terms, **more))
    return approve(order) if order.waiting else order


def record(order, amount=None, reference="R-1", **options):
    amount = amount or order.total
    return order_record(
        actor=operator(), order_id=order.id, amount=amount, reference=reference, **options
    )


def find(bot, errand=None, query="paper", shop="paperco.example", **options):
    """What a UCP shop has."""
    errand_id = (errand or bot.errand()).id
    return relay.search(agent=bot.agent, errand_id=errand_id, query=query, shop=shop, **options)


def observe(bot, quantity=2, errand=None, **search):
    """The shop's answer to an offer on its best match."""
    errand = errand or bot.errand()
    return bot.offer(errand, find(bot, errand, **search)[0], quantity)


def observed(bot, **terms):
    """An order from a UCP shop that waits to be paid."""
    order = bot.order(observe(bot, **terms).quote)
    return approve(order) if order.waiting else order
