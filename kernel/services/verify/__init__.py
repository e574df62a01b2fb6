"""The passes of `audit verify`. Each streams, and yields a sentence for each fault that it finds.

A pass calls `advance` with the number of records that it has just checked. Given a `Tail`, it
leaves out the history that an earlier check has seen.
"""

from collections.abc import Callable

Advance = Callable[[int], object]
