"""How much a JSON text holds, found without building it.

A limit on bytes does not bound the work: `{},` is three bytes to send and a kilobyte to refuse.
"""

import re
from itertools import islice

# A string, the opening of a list or an object, or a number, true, false or null.
_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s",:\[\]{}]++', re.DOTALL)


def has_more_values(text: str, *, than: int) -> bool:
    """An object's names count as values. It reads no further than it must."""
    return len(text) > than and any(islice(_VALUE.finditer(text), than, None))
