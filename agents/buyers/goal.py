"""Reading a goal, such as "two dimmable floor lamps under 150", into what to look for."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby

from agents.speech import AMOUNT, COUNT, spoken_amount, spoken_count
from kernel.terms import MAX_QUANTITY, Record


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FILLER = _set(
    "a an the some any me us my our i we d ll s please can could would you like to want need find "
    "buy get order purchase shop source pick up look looking go and of pair new good nice decent "
    "great best cheap cheapest affordable quality comfortable reliable product products item items "
    "thing things something anything gear equipment unit units piece pieces x is are it be must "
    "one am m re"
)
_ASIDES = _set("for with that which from in at so because")
_MEASURES = _set(
    "inch inches in cm mm m ft foot litre liter l ml oz kg g lb gb tb w watt pack port"
)
_ALSO_NOUNS = _set("can pick")  # Filler, but not in "watering can" or "guitar pick".
COLOURS = _set(
    "beige black blue brown gold gray green grey navy orange pink purple red silver white yellow"
)
_IN_COLOUR = re.compile(rf"\bin ({'|'.join(sorted(COLOURS))})\b")
_UNWANTED = re.compile(r"\b(?:but )?(?:not|without|except)(?: (?:in|an?|the|too|made of))? (\w+)")
_PRICE_CAP = re.compile(
    r"\b(?:under|below|up to|at most|(?:less|cheaper|not? more) than|max(?:imum)?"
    r"|budget(?: of| is)?|for(?= [$€£₹]))"
    rf"[ :]{{1,3}}(?:[$€£₹]|rs\.? ?)?({AMOUNT})(?![\w.]\w|\w)(?! (?:{'|'.join(_MEASURES)})s?\b)"
    r"(?: (?:usd|eur|gbp|inr|dollars|euros|pounds|rupees))?( each| apiece)?"
)
_ATTRIBUTE = re.compile(r"\b(\w{1,64})=([\w.-]{0,63}\w)")


@dataclass(frozen=True)
class Vocabulary:
    """What is known of a catalog's own terms. A missing attribute fails GR-7, so a goal's word
    becomes a constraint only if it is listed here; any other must appear in the product's text."""

    nouns: Mapping[str, str] = field(default_factory=dict)  # The category of each.
    features: frozenset[str] = frozenset()  # Attributes whose value is "true" or "false".


class Brief(Record):
    keywords: tuple[str, ...] = ()  # All must match. The last names the thing itself.
    wishes: tuple[str, ...] = ()  # These only break ties.
    unwanted: tuple[str, ...] = ()  # None may be in the title or an attribute's value.
    quantity: int = 1
    categories: tuple[str, ...] = ()
    require: dict[str, str] = {}
    ceiling: int | None = None

    @property
    def query(self) -> str:
        return " ".join(self.keywords or self.categories)


def words_of(text: str) -> list[str]:
    """Runs of letters, digits and combining marks, which many scripts need inside a word."""
    runs = groupby(text.casefold(), lambda char: unicodedata.category(char)[0] in "LNM")
    return ["".join(chars) for is_word, chars in runs if is_word]


def stem(word: str) -> str:
    """Enough for an English singular and its plural to meet."""
    return re.sub(r"(?:ie|e|y)$", "", re.sub(r"(?<=\w\w)(?<!s)s$", "", word))


def read_goal(
    goal: str, *, currency: str, vocabulary: Vocabulary, quantity: int | None = None
) -> Brief:
    """`quantity`, when given, overrides the goal's own."""
    require = dict(_ATTRIBUTE.findall(goal))
    text = _ATTRIBUTE.sub(" ", goal).casefold()
    cap = _PRICE_CAP.search(text)
    text = _PRICE_CAP.sub(" ", text)
    for feature in sorted(vocabulary.features):
        phrase = re.compile(rf"\b(non[ -]?|not )?{feature.replace('_', '[ -]')}\b")
        if named := phrase.search(text):
            require[feature] = "false" if named[1] else "true"
            text = phrase.sub(" ", text)

    unwanted, text = _UNWANTED.findall(text), _UNWANTED.sub(" for ", text)
    keywords, wishes = _split(words_of(text))
    count, keywords = _count(keywords, text)
    keywords = [*_IN_COLOUR.findall(text), *keywords] if keywords else []
    quantity = quantity or count
    categories, keywords = _categorise(keywords, vocabulary)
    return Brief(
        keywords=tuple(keywords),
        wishes=tuple(wishes),
        unwanted=tuple(unwanted),
        quantity=quantity,
        categories=categories,
        require=require,
        ceiling=spoken_amount(cap[1], currency) * (quantity if cap[2] else 1) if cap else None,
    )


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """The thing wanted, and what follows it: "a lamp" and "for the hall"."""
    keywords: list[str] = []
    for at, word in enumerate(words):
        if word in _ASIDES and keywords:
            return keywords, [each for each in words[at:] if each not in _FILLER | _ASIDES]
        if word not in _FILLER | _ASIDES or (word in _ALSO_NOUNS and keywords):
            keywords.append(word)
    return keywords, []


def _count(keywords: list[str], text: str) -> tuple[int, list[str]]:
    """A leading number counts the goods, unless it measures them: "27 inch monitors"."""
    count, rest = 0, list(keywords)
    if len(rest) > 1 and re.fullmatch(r"[1-9][0-9]{0,5}x", rest[0]):
        return int(rest[0][:-1]), rest[1:]
    while len(rest) > 1 and re.fullmatch(COUNT, rest[0]) and not (count and rest[0].isdigit()):
        word = rest.pop(0)
        multiplies = word in ("dozen", "hundred")
        count = (count or 1) * spoken_count(word) if multiplies else count + spoken_count(word)
    if not count or rest[0] in _MEASURES:
        return 1, keywords
    counted = not keywords[0].isdigit() or re.search(r"\b(?:x|units|items|products|of)\b", text)
    if counted or any(re.search("[^s]s$", word) for word in rest):
        return min(count, MAX_QUANTITY), rest
    return 1, keywords[1:] if keywords[0] == "1" else keywords


def _categorise(keywords: list[str], vocabulary: Vocabulary) -> tuple[tuple[str, ...], list[str]]:
    if not keywords:
        return (), keywords
    known = set(vocabulary.nouns.values())
    by_stem = {stem(noun): category for noun, category in vocabulary.nouns.items()}
    category = keywords[-1] if keywords[-1] in known else by_stem.get(stem(keywords[-1]))
    if category is None:
        return (), keywords
    return (category,), [word for word in keywords if word not in known]
