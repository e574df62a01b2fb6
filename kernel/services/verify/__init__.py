"""The passes of `audit verify`. Each streams, and yields a sentence for each fault that it finds.

A pass calls `advance` with the number of records that it has just checked.
"""

from collections.abc import Callable

Advance = Callable[[int], object]
