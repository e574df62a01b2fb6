"""The ways a model may read one text: as sent, as a browser shows it, and decoded."""

import base64
import html
import re
from contextlib import suppress
from urllib.parse import unquote

from kernel.firewall.lookalikes import plain_text

_TAG_LETTERS = {0xE0000 + code: code for code in range(0x20, 0x7F)}
_RIGHT_TO_LEFT_OVERRIDE = "\u202e"
_ZERO_WIDTH = re.compile("[\u200b-\u200d\u2060-\u2064\ufeff\u3164]")
_MARKUP = re.compile(r"<!--[^<>]*-->|</?[A-Za-z][^<>]*>")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{20,}")
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})|\\x([0-9A-Fa-f]{2})")
# html.unescape raises on a number with thousands of digits.
_PADDED_ENTITY = re.compile(r"&#0*+(\d{1,8})\d*")


def undisguised(text: str) -> set[str]:
    """At most a handful of forms, and only one for ordinary prose."""
    text = _unescape(_unescape(text))
    forms = {text, text.translate(_TAG_LETTERS), _ZERO_WIDTH.sub(" ", text)}
    if _RIGHT_TO_LEFT_OVERRIDE in text:
        forms.add(text[::-1])
    forms = {plain_text(form) for form in forms}
    # Comments and attributes are read in the form that keeps its markup.
    forms |= {_MARKUP.sub(gap, form) for form in forms for gap in ("", " ")}
    if decoded := _decode_base64(text):
        forms.add(plain_text(decoded))
    return forms


def _unescape(text: str) -> str:
    text = _ESCAPE.sub(lambda match: chr(int(match[1] or match[2], 16)), text)
    return unquote(html.unescape(_PADDED_ENTITY.sub(r"&#\1", text)))


def _decode_base64(text: str) -> str:
    messages = []
    for run in _BASE64.findall(text):
        with suppress(ValueError):
            messages.append(base64.b64decode(f"{run}==").decode())
    return "\n".join(messages)
