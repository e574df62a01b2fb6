from itertools import combinations, count

import pytest
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection

from marketplace.fulltext import current_index
from marketplace.fulltext.base import AtLeast, Match, Scope
from marketplace.models import Product, Review, Seller
from marketplace.search import product_search, review_search

pytestmark = pytest.mark.django_db
_ids = count()


def unsaved(title, seller="shop", **fields):
    key = f"p{next(_ids):06}"
    fields = {"price": 1000, "currency": "USD", **fields}
    return Product(id=key, source_key=key, seller_id=seller, title=title, **fields)


def stock(title, **fields):
    product = unsaved(title, **fields)
    product.save()
    return product


def titles(query, **options):
    options = {"currency": "USD", "sandbox": False, "limit": 10, **options}
    return [product.title for product in product_search(query=query, **options)]


@pytest.fixture(autouse=True)
def sellers(db):
    Seller.objects.bulk_create(
        [Seller(id="shop"), Seller(id="other"), Seller(id="play", sandbox=True)]
    )


def test_all_words_come_before_some_and_titles_before_descriptions():
    stock("Desk Lamp")
    stock("Rug", description="For the floor, between two lamps")
    stock("Arc Lamp", description="Stands on the floor")
    stock("Tall Brass Floor Lamp")
    stock("Floor Lamp")
    stock("Teapot")
    assert titles("Buy two floor lamps") == [
        "Floor Lamp",
        "Tall Brass Floor Lamp",
        "Arc Lamp",
        "Rug",
        "Desk Lamp",
    ]


def test_the_index_finds_any_choice_of_so_many_words():
    words = ["red", "oak", "desk", "lamp", "tall", "slim", "fan"]
    choices = [choice for size in range(1, 8) for choice in combinations(words, size)]
    products = Product.objects.bulk_create(unsaved(" ".join(choice)) for choice in choices)
    for wanted in range(1, 8):
        match = Match(title=AtLeast(wanted, words))
        hits = current_index().matching(match, Scope("USD", ["shop"], []), len(products))
        enough = {each.id for each in products if len(each.title.split()) >= wanted}
        assert {hit.product_id for hit in hits} == enough


def test_a_word_that_no_product_has_does_not_hide_the_rest():
    stock("Mouse", attributes={"connection": "wireless"})
    stock("Studio Headphones", category="Audio", attributes={"connection": "wireless"})
    assert titles("wireless audio product") == ["Studio Headphones", "Mouse"]


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Café Crème", "creme cafe"),
        ("Große Tasse", "GROSSE"),
        ("Настольная ЛАМПА", "лампа"),
        ("Καφές φίλτρου", "ΚΑΦΕΣ"),
        ("पीतल का दीपक", "दीपक"),
        ("مصباح أرضي", "مصباح"),
        ("索尼无线蓝牙耳机", "蓝牙耳机"),
        ("ワイヤレスヘッドホン黒", "ヘッドホン"),
        ("무선이어폰 케이스", "이어폰"),
        ("โคมไฟตั้งพื้น", "ตั้งพื้น"),
        ("Laptop (8 GB/512 GB) 15s-fq4022TU", "fq4022tu"),
        ("Down Jacket", "down"),
        ("Men’s Shirt", "men's"),
    ],
)
def test_words_are_found_in_any_script(title, query):
    stock(title)
    stock("दीवार पर कप 耳朵 s")
    assert titles(query) == [title]


@pytest.mark.parametrize(
    "query",
    [
        '"lamp',
        "lamp*)(",
        "NOT lamp",
        "title: NEAR(lamp",
        "!lamp & <-> ':* \\",
        "lamp\x00 \ud800",
        "%s lamp %",
        "lamp \u0e31 \u093e 🙂",
        "lamp " + "x" * 5000,
        "lamp " + " ".join(map(str, range(500))),
    ],
    ids=range(10),
)
def test_a_query_is_only_text(query):
    stock("Lamp")
    stock("Teapot")
    assert titles(query) == ["Lamp"]


def test_an_empty_query_lists_and_one_without_words_finds_nothing():
    stock("Lamp")
    assert titles("  ") == ["Lamp"]
    assert titles("*") == []


@pytest.mark.parametrize("query", ["", "lamp"])
def test_only_products_in_scope_are_returned(query):
    stock("Lamp A", category="Éclairage")
    stock("Lamp B", seller="other")
    stock("Lamp C", seller="play")
    stock("Lamp", currency="EUR")
    stock("Lamp", listed=False)
    assert titles(query) == ["Lamp A", "Lamp B"]
    assert titles(query, sandbox=True) == ["Lamp C"]
    assert titles(query, seller_ids=["other", "play"]) == ["Lamp B"]
    assert titles(query, categories=["éCLAIRAGE"]) == ["Lamp A"]
    assert titles(query, categories=["garden"]) == []


def test_a_crowd_of_matches_hides_neither_an_exact_name_nor_what_keep_wants():
    Product.objects.bulk_create(unsaved(f"Lamp {number}") for number in range(450))
    stock("Lamp", sku="L-1")
    stock("Lamp, the dear one", price=9000)
    assert titles("lamp", limit=1) == titles("l-1", limit=1) == ["Lamp"]
    for query in ("", "lamps"):
        assert titles(query, keep=lambda product: product.price > 1000) == ["Lamp, the dear one"]


def test_a_crowd_of_descriptions_does_not_hide_a_title_with_one_of_the_words():
    Product.objects.bulk_create(unsaved("Rug", description="Floor lamp") for _ in range(850))
    stock("Arc Lamp", description="Stands on the floor")
    assert titles("floor lamp", limit=2) == ["Arc Lamp", "Rug"]


def test_the_index_follows_changes():
    product = stock("Lamp")
    Product.objects.update(title="Teapot")
    assert (titles("lamps"), titles("teapots")) == ([], ["Teapot"])
    product.delete()
    stock("Rug")
    assert titles("teapots") == []


def test_migrating_rebuilds_a_missing_index():
    current_index().remove()
    stock("Lamp")
    connection.check_constraints()
    emit_post_migrate_signal(verbosity=0, interactive=False, db="default")
    assert titles("lamps") == ["Lamp"]


def test_reviews_come_most_relevant_first():
    product, other = stock("Phone"), stock("Tablet")
    for text in ("The batteries last for days", "Battery is fine", "Nice colour"):
        Review.objects.create(product=product, rating=4, text=text)
    Review.objects.create(product=other, rating=4, text="Lasting battery")

    def texts(query, limit):
        return [review.text for review in review_search(product=product, query=query, limit=limit)]

    assert texts("lasting battery", 5) == [
        "The batteries last for days",
        "Battery is fine",
        "Nice colour",
    ]
    assert texts("", 1) == ["Nice colour"]
