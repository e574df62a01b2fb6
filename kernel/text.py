"""Checks on names and free text before they are stored, and ids for new records."""

import re
import secrets
import time
from collections.abc import Iterable
from difflib import get_close_matches

from kernel.errors import InvalidError

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
MAX_TEXT = 2_000
MAX_LABEL = 200

# PostgreSQL cannot store NUL, and no database can store half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Controls but for tab and newline, the marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def new_id(prefix: str) -> str:
    """Unguessable, and ordered by time so that inserts stay at the end of each index."""
    return f"{prefix}_{time.time_ns() // 1_000_000:011x}{secrets.token_hex(8)}"


def is_id(text: str) -> bool:
    return re.fullmatch(ID_PATTERN, text) is not None


def check_id(text: str, *, param: str = "id") -> str:
    if not is_id(text):
        raise InvalidError(
            "invalid_id",
            f"{text[:80]!r} is not an id: use up to 64 letters, digits, dots, hyphens and "
            "underscores, starting with a letter or digit.",
            param,
        )
    return text


def is_storable(text: str) -> bool:
    return _UNSTORABLE.search(text) is None


def make_storable(text: str) -> str:
    """For text that must be kept whatever it holds, such as a seller's message."""
    return _UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def check_text(text: str, *, param: str, limit: int = MAX_TEXT, required: bool = True) -> str:
    text = text.strip()
    if required and not text:
        raise InvalidError("text_required", f"The {param} must not be empty.", param)
    if len(text) > limit:
        raise InvalidError("text_too_long", f"The {param} is over {limit} characters.", param)
    if not is_storable(text):
        raise InvalidError("invalid_text", f"The {param} holds a NUL or invalid Unicode.", param)
    return text


def check_line(text: str, *, param: str, limit: int = MAX_LABEL, required: bool = True) -> str:
    """A name or a label: one line, with single spaces and nothing unprintable."""
    text = check_text(text, param=param, limit=limit, required=False)
    line = " ".join(printable(" ".join(text.split())).split())
    return check_text(line, param=param, limit=limit, required=required)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append, with its leading space. Empty if no other name is near."""
    others = {each.casefold(): each for each in known if each != name}
    near = get_close_matches(name.casefold(), others, n=1, cutoff=0.75)
    return f" Did you mean {others[near[0]]!r}?" if near else ""
