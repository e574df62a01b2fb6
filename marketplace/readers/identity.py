"""A key for each row that stays the same from one export to the next."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence

from marketplace.readers.values import Draft

# Never the price or the stock: those are what changes between exports.
_TELL_APART: Sequence[Callable[[Draft], object]] = (
    lambda draft: draft["title"],
    lambda draft: [draft["description"], draft["category"], draft.attributes],
)


def keys_of(drafts: Sequence[Draft]) -> list[str]:
    """`family[:detail]...`, with only as much detail as sets a row apart from its namesakes.

    Position in the file is the last resort, so sorting a file does not swap its products.
    """
    keys = [_digest(draft.identity) for draft in drafts]
    for detail in _TELL_APART:
        counts = Counter(keys)
        keys = [
            f"{key}:{_digest(detail(draft))}" if counts[key] > 1 else key
            for key, draft in zip(keys, drafts, strict=True)
        ]
    seen = Counter[str]()
    for at, key in enumerate(keys):
        seen[key] += 1
        if seen[key] > 1:
            keys[at] = f"{key}:{seen[key]}"
    return keys


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
