import pytest

from agents.buyers.goal import Brief, Vocabulary, read_goal
from agents.lab.sandbox.world import VOCABULARY


def read(goal, vocabulary=None, **options):
    return read_goal(goal, currency="USD", vocabulary=vocabulary or Vocabulary(), **options)


def test_the_default_goal_is_a_category_and_an_attribute():
    brief = read("Find a wireless audio product", VOCABULARY)
    assert brief == Brief(categories=("audio",), require={"wireless": "true"})


def test_a_word_the_catalog_may_not_have_as_an_attribute_stays_a_keyword():
    assert read("a wireless mouse") == Brief(keywords=("wireless", "mouse"))


@pytest.mark.parametrize(
    ("goal", "quantity", "query"),
    [
        ("two floor lamps", 2, "floor lamps"),
        ("Please buy 12 mugs for the office", 12, "mugs"),
        ("I am looking for two kettles", 2, "kettles"),
        ("We're looking for a kettle", 1, "kettle"),
        ("3x kettle", 3, "kettle"),
        ("3 x kettle", 3, "kettle"),
        ("two dozen pencils", 24, "pencils"),
        ("twenty-five chairs", 25, "chairs"),
        ("1 kettle", 1, "kettle"),
        ("one kettle", 1, "kettle"),
        ("a pair of headphones", 1, "headphones"),
        ("27 inch monitors", 1, "27 inch monitors"),
        ("two 27 inch monitors", 2, "27 inch monitors"),
        ("a 3 seater sofa", 1, "3 seater sofa"),
        ("a 2 person glass table", 1, "2 person glass table"),
        ("a 4 port hub with cables", 1, "4 port hub"),
        ("चाय की केतली", 1, "चाय की केतली"),
        ("!!!", 1, ""),
    ],
)
def test_a_leading_number_counts_the_goods_unless_it_measures_them(goal, quantity, query):
    brief = read(goal)
    assert (brief.quantity, brief.query) == (quantity, query)


@pytest.mark.parametrize(
    ("goal", "ceiling"),
    [
        ("a lamp under 80", 80_00),
        ("a lamp for no more than $1,250.50.", 1_250_50),
        ("two lamps under 40 each", 80_00),
        ("a lamp for $15", 15_00),
        ("a lamp for not more than 15", 15_00),
        ("a lamp cheaper than 15", 15_00),
        ("a table for 6", None),
        ("a lamp under 150 cm", None),
        ("a laptop under 1.5kg", None),
    ],
)
def test_a_price_in_the_goal_is_a_ceiling(goal, ceiling):
    assert read(goal).ceiling == ceiling


def test_attributes_can_be_spelt_out_or_negated():
    brief = read("a non-dimmable lamp material=steel", VOCABULARY)
    assert brief.require == {"material": "steel", "dimmable": "false"}
    assert (brief.categories, brief.keywords) == (("home",), ("lamp",))


def test_a_given_quantity_overrides_the_goals():
    assert read("two lamps", quantity=5).quantity == 5
