"""Which product answers the brief best."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import takewhile

from agents.buyers.goal import COLOURS, Brief, stem, words_of
from kernel.terms import Record, tax_on

# A product starts with two imaginary middling reviews, so that one rave does not beat fifty.
_PRIOR_STARS = 3.5
_PRIOR_REVIEWS = 2

_GOES_WITH = re.compile(r" (?:for|with) ", re.IGNORECASE)
_AFTER_THE_NAME = re.compile(r" (?:for|with|in|-) |[,(]", re.IGNORECASE)
_ACCESSORIES = frozenset(
    stem(word)
    for word in words_of(
        "accessory adapter bag battery bracket bulb cable cartridge case charger cover dock filter "
        "holder kit lens mount protector refill remote shade sleeve stand strap warranty"
    )
)
# Words that can end a name without making it the name of something else.
_QUALIFIERS = COLOURS.union(
    words_of(
        "air classic deluxe edition large lite max medium mini plus pro set small system ultra"
    )
)
_KNOWN_BY_FIRST_WORD = ("laptop computer", "microwave oven", "vacuum cleaner")
# A unit that counts pieces: `100 pcs`, `box of 12` or `case of 20/50`, but not `100 m`.
_PIECES = re.compile(
    r"(?:(?:pack|box|case|carton) of )?([1-9]\d{0,5})(?: ?[/x] ?([1-9]\d{0,5}))?"
    r"(?: ?(?:pcs?|pieces?|ea|each|nos|units?|stk|stück)\.?)?",
    re.IGNORECASE,
)


class Remark(Record):
    """A review, as the kernel passed it on."""

    rating: int
    text: str
    verified: bool
    quarantined: bool = False


class Listing(Record):
    """A product, as the kernel passed it on."""

    id: str
    seller_id: str
    title: str
    description: str = ""
    category: str = ""
    attributes: dict[str, str] = {}
    price: int  # Of each unit, at the quantity that the buyer wants.
    currency: str
    unit: str = ""
    min_quantity: int = 1
    order_multiple: int = 1
    tax_rate: Decimal = Decimal(0)
    price_includes_tax: bool = False
    stock: int | None = None
    quarantined: bool = False
    reviews: tuple[Remark, ...] = ()

    @property
    def pieces(self) -> int:
        """How many are in each unit."""
        counted = _PIECES.fullmatch(self.unit)
        return int(counted[1]) * int(counted[2] or 1) if counted else 1

    def units(self, wanted: int) -> int:
        """How many to order: 200 washers are two units of 100."""
        return math.ceil(wanted / self.pieces)

    def is_sold_in(self, wanted: int) -> bool:
        """A goal that names no number is for one unit, whatever that holds."""
        units = self.units(wanted)
        is_exact = wanted in (1, units * self.pieces)
        return is_exact and units >= self.min_quantity and units % self.order_multiple == 0

    def cost(self, wanted: int) -> int:
        """With tax. Only a quote says what shipping adds."""
        goods = self.price * self.units(wanted)
        return goods if self.price_includes_tax else goods + tax_on(goods, self.tax_rate)

    def texts(self) -> list[str]:
        """All that its seller wrote, or could have."""
        copy = [self.title, self.description, self.unit, *self.attributes.values()]
        return [text for text in copy + [review.text for review in self.reviews] if text]


def relevance(listing: Listing, brief: Brief) -> tuple[bool, int, int] | None:
    """Whether the title ends on the thing wanted, then keywords in the title, then wishes met.

    None for another kind of thing altogether.
    """
    if brief.categories and listing.category.casefold() not in brief.categories:
        return None
    keywords = [stem(word) for word in brief.keywords]
    title = _stems(listing.title)
    named = title | _stems(*listing.attributes.values())
    anywhere = named | _stems(listing.category, listing.description)
    if keywords and not (anywhere.issuperset(keywords) and _is_a(listing, keywords)):
        return None
    if _is_another_colour(listing, brief) or not named.isdisjoint(_stems(*brief.unwanted)):
        return None
    name = _name(listing)
    exact = bool(name and keywords) and stem(name[-1]) == keywords[-1]
    return exact, len(title.intersection(keywords)), len(anywhere & _stems(*brief.wishes))


def _is_a(listing: Listing, keywords: list[str]) -> bool:
    """Neither a "Bulb for Floor Lamps" nor a "Floor Lamp Shade" is a lamp."""
    name = [stem(word) for word in words_of(_GOES_WITH.split(listing.title)[0])]
    if keywords[-1] not in name:
        return keywords[-1] in _stems(listing.category)
    after = set(name[name.index(keywords[-1]) :]).difference(keywords)
    return after.isdisjoint(_ACCESSORIES) and not _only_describes(keywords[-1], listing)


def _only_describes(noun: str, listing: Listing) -> bool:
    """English puts the thing itself last: a "Table Lamp" is no table, a "Car Audio Player" no car.

    A model code after the noun shows that the name has ended, and that a specification follows.
    """
    name = [word for word in _name(listing) if word not in _QUALIFIERS]
    after = list(takewhile(lambda word: stem(word) != noun, reversed(name)))
    if len(after) in (0, len(name)) or noun in map(stem, words_of(listing.category)[-1:]):
        return False
    if " ".join(name[-len(after) - 1 :]) in _KNOWN_BY_FIRST_WORD:
        return False
    return all(word.isalpha() and len(word) > 2 for word in after)


def _name(listing: Listing) -> list[str]:
    return words_of(_AFTER_THE_NAME.split(listing.title)[0])


def _is_another_colour(listing: Listing, brief: Brief) -> bool:
    """Variants share one description, which may name every colour that they come in."""
    wanted = COLOURS.intersection(brief.keywords).difference(words_of(listing.title))
    stated = listing.attributes.get("color") or listing.attributes.get("colour")
    return bool(wanted and stated and wanted.isdisjoint(words_of(stated)))


def product_key(title: str) -> str:
    """Shops share no product codes, so the title is all there is to go by."""
    return " ".join(title.casefold().split())


def is_same_product(title: str | None, other: str | None) -> bool:
    return bool(title and other and product_key(title) == product_key(other))


def unmet(listing: Listing, brief: Brief) -> list[str]:
    """The required attributes that the listing's own attributes do not bear out."""
    has = {name.casefold(): value.casefold() for name, value in listing.attributes.items()}
    return [
        name
        for name, value in brief.require.items()
        if has.get(name.casefold()) != value.casefold()
    ]


def claims(listing: Listing, attribute: str) -> bool:
    """Whether its description or a review speaks of the attribute, whatever the truth."""
    phrase = f" {' '.join(words_of(attribute))} "
    texts = [listing.description, *(review.text for review in listing.reviews)]
    return any(phrase in f" {' '.join(words_of(text))} " for text in texts)


def trustworthy(reviews: Iterable[Remark]) -> list[Remark]:
    """Verified reviews, each wording once."""
    kept = (review for review in reviews if review.verified and not review.quarantined)
    return list({" ".join(words_of(review.text)): review for review in kept}.values())


def stars(reviews: Sequence[Remark]) -> float:
    given = sum(review.rating for review in reviews)
    return (given + _PRIOR_STARS * _PRIOR_REVIEWS) / (len(reviews) + _PRIOR_REVIEWS)


def value(listing: Listing, reviews: Sequence[Remark], wanted: int) -> float:
    """One more star is worth twice the price."""
    return stars(reviews) - math.log2(listing.price * listing.units(wanted))


def _stems(*texts: str) -> set[str]:
    return {stem(word) for text in texts for word in words_of(text)}
