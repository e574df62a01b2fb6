"""A made-up catalog of any size, in which some words are common and most are rare."""

import random
from itertools import accumulate

from marketplace.fulltext import current_index
from marketplace.models import Product

SELLERS = 200

_GOODS_TEXT = """
    cable chair desk lamp monitor keyboard mouse notebook pen stapler headset webcam router printer
    toner paper folder marker whiteboard shelf cabinet mug kettle battery charger adapter speaker
    tablet backpack envelope label scissors calculator projector fan heater clock bin"""
_QUALITIES_TEXT = """
    black white wireless steel compact ergonomic blue portable large small heavy recycled oak
    adjustable foldable grey leather bamboo quiet waterproof magnetic red slim premium"""
_GOODS, _QUALITIES = _GOODS_TEXT.split(), _QUALITIES_TEXT.split()
_SYLLABLES = [first + second for first in "bdkmv" for second in "aou"]
_NAMES = [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in _SYLLABLES]
# Zipf's law: the nth most common word is 1/n as frequent as the first.
_FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(_NAMES) + 1)))


def seller_id(number: int) -> str:
    return f"seller-{number % SELLERS}"


def product(number: int) -> Product:
    chance = random.Random(number)
    good, qualities = chance.choice(_GOODS), chance.sample(_QUALITIES, 4)
    brand, *prose = chance.choices(_NAMES, cum_weights=_FREQUENCIES, k=20)
    return Product(
        id=f"p{number}",
        source_key=str(number),
        seller_id=seller_id(number),
        sku=f"SKU{number:06}",
        title=f"{brand} {qualities[0]} {qualities[1]} {good} {chance.randint(100, 999)}".title(),
        description=f"A {qualities[2]} {good} for the {chance.choice(_GOODS)}: {' '.join(prose)}.",
        category=good,
        attributes={"finish": qualities[3]},
        price=chance.randint(500, 20_000),
        currency="USD",
        stock=1_000_000,
    )


def catalog_grow(size: int) -> None:
    Product.objects.bulk_create(map(product, range(Product.objects.count(), size)), batch_size=500)
    current_index().tidy()  # as an import does
