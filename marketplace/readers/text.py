"""Names, yes-or-no words and HTML, as merchants write them."""

import re
import unicodedata
from functools import lru_cache
from html import unescape

from bs4 import BeautifulSoup
from bs4.filter import ElementFilter

MAX_LABEL = 200
MAX_DESCRIPTION = 10_000
MAX_ATTRIBUTE_NAME = 64
MAX_ATTRIBUTE_VALUE = 1_000
FIELD_LIMITS = {
    "sku": MAX_LABEL,
    "title": 500,
    "description": MAX_DESCRIPTION,
    "category": MAX_LABEL,
    "unit": MAX_LABEL,
}
_MAX_HTML = 100_000

_BLOCK_TAGS = "p|br|div|li|ul|ol|tr|td|th|table|h[1-6]|hr|section|blockquote"
_LOOKS_LIKE_HTML = re.compile(
    rf"</?(?:{_BLOCK_TAGS}|a|b|i|u|em|strong|span|font|img|meta|style|script)[\s/>]|&#?\w{{2,8}};",
    re.IGNORECASE,
)
_BLOCK_EDGE = re.compile(rf"(?=</?(?:{_BLOCK_TAGS})[\s/>])", re.IGNORECASE)
_NO = re.compile(
    "0|-1|n|no|false|falsch|faux|falso|nein|non|draft|archived?|inactive|disabled|hidden|private|"
    "unpublished|discontinued|deleted|staging|obsolete|eol|end of life|withdrawn|delisted|retired|"
    "blocked|suspended|on hold|not for sale|not active|offline|inaktiv|gesperrt|inactif|inactivo"
)
_UNSET = re.compile(r"|-|0|n|no|false|falsch|faux|falso|nein|non|n/?a|null|none|nan|active|current")


def flag_of(cell: str) -> str:
    """In lower case, and `0` for the `0.0` that a spreadsheet or a data frame makes of it."""
    number = re.fullmatch(r"(-?\d)(?:[.,]0+)?(?:e\+0+)?", cell, re.IGNORECASE)
    return number[1] if number else cell.lower()


def is_no(text: str) -> bool:
    return _NO.fullmatch(flag_of(text)) is not None


def is_set(flag: str) -> bool:
    """Whether a cell of a column such as `Discontinued` says anything but no."""
    return _UNSET.fullmatch(flag_of(flag)) is None


@lru_cache(maxsize=4096)
def attribute_name(header: str) -> str:
    """`Screen Size (in)` becomes `screen_size_in`, in any script."""
    text = unicodedata.normalize("NFKC", header[:MAX_LABEL]).lower()
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    return "_".join(words.split())[:MAX_ATTRIBUTE_NAME].rstrip("_")


@lru_cache(maxsize=4096)
def squeezed(header: str) -> str:
    """A header without its case, accents, spaces or punctuation."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", header[:MAX_LABEL]))
    return attribute_name(bare).replace("_", "")


def with_word(choices: str) -> re.Pattern[str]:
    """Finds one of them as a whole word of an `attribute_name`."""
    return re.compile(rf"(?:^|_)(?:{choices})(?:_|$)")


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "…")


class _NoTree(ElementFilter):
    """Builds only the tags whose text is left out. A tree of unclosed tags takes quadratic time."""

    def allow_tag_creation(self, nsprefix: str | None, name: str, attrs: object) -> bool:
        return name in ("script", "style")


def plain_text(description: str) -> str:
    if not _LOOKS_LIKE_HTML.search(description):
        return description
    # The parser raises on a "<![" section or an endless number, and holds text back until a tag.
    html = re.sub(r"&#\d{8,}", "", f"<br>{description[:_MAX_HTML]}<br>").replace("<![", "<!")
    # Entities are left to `unescape`: BeautifulSoup would drop the semicolon of "R&D;".
    html = _BLOCK_EDGE.sub("\n", html).replace("&", "&amp;")
    soup = BeautifulSoup(html, "html.parser", parse_only=_NoTree())  # type: ignore[arg-type]
    lines = "".join(map(unescape, soup.strings)).split("\n")
    return "\n".join(" ".join(words) for line in lines if (words := line.split()))
