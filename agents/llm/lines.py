"""Checks on a line of dialogue: it is a sentence, and it names no price but the decided one."""

import re
from decimal import Decimal

from agents.llm.errors import UnusableReplyError
from agents.llm.replies import one_line
from kernel.money import major_units

MAX_LINE = 300
_MARKUP = re.compile(r"""[{}<>]|```|^\[|["']\s*:\s*["'\d\[]""")
_ECHO = re.compile(r"\b(?:Product|They said|Move):")
_NUMBER = r"\d+(?:,\d{2,3})*(?:\.\d+)?"
_FIGURE = re.compile(
    rf"(?P<before>(?:[$€£¥₹]|\b(?:Rs\.?|USD|EUR|GBP|INR|JPY)) ?)?(?P<number>{_NUMBER})"
    r"(?P<after> ?(?:[$€£¥₹]|(?:USD|EUR|GBP|INR|JPY|dollar|buck|euro|pound|rupee|yen|cent)s?\b))?",
    re.IGNORECASE,
)


def read_line(text: str, *, price: int | None, currency: str, product: str, quantity: int) -> str:
    line = one_line(text)
    if _MARKUP.search(line):
        raise UnusableReplyError("its line was raw JSON or markup")
    if _ECHO.search(line):
        raise UnusableReplyError("its line repeated the prompt")
    if not any(character.isalpha() for character in line):
        raise UnusableReplyError("its line was empty")
    if len(line) > MAX_LINE:
        raise UnusableReplyError("its line was too long")
    decided = None if price is None else major_units(price, currency)
    harmless = {str(quantity), *re.findall(_NUMBER, product)}
    for figure in _FIGURE.finditer(line):
        if Decimal(figure["number"].replace(",", "")) == decided:
            continue
        if figure["before"] or figure["after"] or figure["number"] not in harmless:
            raise UnusableReplyError("its line named a price other than the decided one")
    return line
