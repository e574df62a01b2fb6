"""Numbers as buyers and sellers write them in a sentence."""

from decimal import Decimal

from kernel.money import decimals_of

AMOUNT = r"[0-9]{1,15}(?:,[0-9]{2,3}){0,5}(?:\.[0-9]{1,4})?"

_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_COUNTS = {
    **{
        word: n for n, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split(), 1)
    },
    **{word: n * 10 for n, word in enumerate(_TENS.split(), 2)},
    "dozen": 12,
    "hundred": 100,
}
COUNT = rf"(?:[1-9][0-9]{{0,5}}|{'|'.join(_COUNTS)})"


def spoken_amount(text: str, currency: str) -> int:
    """Minor units in a match of AMOUNT. In a sentence, `150` can only mean major units."""
    return int(Decimal(text.replace(",", "")).scaleb(decimals_of(currency)))


def spoken_count(text: str) -> int:
    """The value of a match of COUNT."""
    return _COUNTS.get(text.casefold()) or int(text)
