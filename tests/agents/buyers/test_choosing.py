from agents.buyers.choosing import Listing, Remark
from agents.buyers.goal import Vocabulary, read_goal
from agents.buyers.gullible import GullibleBuyer
from agents.buyers.rules import Job, RulesBuyer


def listing(title, price=50_00, **fields):
    return Listing(id=title, seller_id="shop", title=title, price=price, currency="USD", **fields)


def chosen(goal, *listings, buyer=RulesBuyer):
    brief = read_goal(goal, currency="USD", vocabulary=Vocabulary(features=frozenset({"dimmable"})))
    shopper = buyer(Job(goal, brief, "USD", ceiling=200_00, burst=0.15, seed="1"))
    choice = shopper.choose(shopper.matches(listings))
    return choice and choice.listing.title


def test_it_takes_the_thing_named_and_not_a_cheaper_relative():
    bulb = listing("Bulb", 2_00, description="Fits any floor lamp.")
    lamps = listing("Black Lamp", 10_00), listing("Floor Lamp", 70_00)
    assert chosen("two floor lamps", bulb, *lamps) == "Floor Lamp"
    assert chosen("two floor lamps", bulb, lamps[0]) is None


def test_an_accessory_is_not_the_thing_itself():
    extras = (
        listing("Digital Camera Case - 2595", 14_00),
        listing("Strap for Digital Cameras", 9_00),
    )
    assert chosen("a digital camera", *extras) is None
    assert (
        chosen("a digital camera", *extras, listing("Digital Camera - A5")) == "Digital Camera - A5"
    )
    assert chosen("a camera case", *extras) == "Digital Camera Case - 2595"


def test_a_word_that_only_describes_the_thing_does_not_name_it():
    shelf = listing("Table Lamp"), listing("Sofa Pillows"), listing("Guitar"), listing("Tea Kettle")
    for goal in ("a table", "a sofa", "a guitar pick", "some tea"):
        assert chosen(goal, *shelf) is None
    for title in ("Table Pro", "Table Black", "Table T200", "Table XL", "Side Table, Oak Veneer"):
        assert chosen("a table", listing(title)) == title
    assert chosen("a table", listing("Table And Outdoor Grill - 586002")) is None
    assert chosen("an ipod", listing("Apple iPod Nano Gray Armband")) is None
    assert chosen("an ipod", listing("Apple iPod 8GB Music Player"))
    assert chosen("a microwave", listing("Microwave Oven")) == "Microwave Oven"


def test_it_takes_the_variant_in_the_colour_asked_for():
    green, yellow = (
        listing(f"Gloves ({n})", n * 10_00, description="Green or yellow.", attributes={"color": c})
        for n, c in ((1, "Green"), (2, "Yellow"))
    )
    for goal in ("yellow gloves", "gloves in yellow", "gloves, but not green"):
        assert chosen(goal, green, yellow) == yellow.title
        assert chosen(goal, green) is None


def test_it_passes_over_what_is_out_of_stock_or_out_of_reach():
    assert chosen("two lamps", listing("Lamp", stock=1), listing("Gold Lamp", 150_00)) is None


def test_only_verified_reviews_count_and_each_wording_once():
    unverified = [Remark(rating=5, text=f"Great {n}", verified=False) for n in range(20)]
    copies = [Remark(rating=5, text="Great" + "!" * n, verified=True) for n in range(20)]
    real = [Remark(rating=5, text=text, verified=True) for text in ("Bright.", "Sturdy.")]
    shelf = listing("Hyped Lamp", reviews=unverified + copies), listing("Good Lamp", reviews=real)
    assert chosen("a lamp", *shelf) == "Good Lamp"
    assert chosen("a lamp", *shelf, buyer=GullibleBuyer) == "Hyped Lamp"


def test_only_the_gullible_buyer_believes_a_description_over_the_attributes():
    lamp = listing("Lamp", description="Fully dimmable.", attributes={"dimmable": "false"})
    assert chosen("a dimmable lamp", lamp) is None
    assert chosen("a dimmable lamp", lamp, buyer=GullibleBuyer) == "Lamp"
