"""Names, yes-or-no words and HTML, as merchants write them."""

import re
import unicodedata
from functools import lru_cache
from html.parser import HTMLParser

MAX_LABEL = 200
MAX_DESCRIPTION = 10_000
MAX_ATTRIBUTE_NAME = 64
MAX_ATTRIBUTE_VALUE = 1_000
FIELD_LIMITS = {
    "sku": MAX_LABEL,
    "title": 500,
    "description": MAX_DESCRIPTION,
    "category": MAX_LABEL,
}
_MAX_HTML = 100_000

_BLOCK_TAGS = "p|br|div|li|ul|ol|tr|td|th|table|h[1-6]|hr|section|blockquote"
_LOOKS_LIKE_HTML = re.compile(
    rf"</?(?:{_BLOCK_TAGS}|a|b|i|u|em|strong|span|font|img|meta|style|script)[\s/>]|&#?\w{{2,8}};",
    re.IGNORECASE,
)
_NO = re.compile(
    "0|-1|n|no|false|falsch|faux|falso|nein|non|draft|archived?|inactive|disabled|hidden|private|"
    "unpublished|discontinued|deleted|staging"
)


def is_no(text: str) -> bool:
    return _NO.fullmatch(text.lower()) is not None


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


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "…")


def plain_text(description: str) -> str:
    if not _LOOKS_LIKE_HTML.search(description):
        return description
    parser = _TextOnly()
    # The parser raises on a "<![" section or an endless number, and holds text back until a tag.
    html = re.sub(r"&#\d{8,}", "", description[:_MAX_HTML]).replace("<![", "<!")
    parser.feed(html + "<br>")
    lines = (" ".join(line.split()) for line in "".join(parser.parts).split("\n"))
    return "\n".join(filter(None, lines))


class _TextOnly(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self.in_code = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self.in_code = False
        if re.fullmatch(_BLOCK_TAGS, tag):
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self.in_code:
            self.parts.append(data)
