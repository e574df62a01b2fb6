"""The RFC 6962 Merkle tree, on SHA-256.

A tree is read through its perfect subtrees, which never change once they are complete. Any root or
proof needs only O(log n) of them.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

EMPTY_ROOT = hashlib.sha256().digest()


class Subtree(NamedTuple):
    """The perfect subtree of 2**height leaves that ends with leaf number `last`."""

    last: int
    height: int


def leaf_hash(entry: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + entry).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


class Frontier:
    """A tree's right edge: all that it takes to append a leaf and to know the root."""

    def __init__(self, size: int = 0, peaks: Iterable[bytes] = ()) -> None:
        self.size = size
        self._peaks = list(peaks)

    def append(self, entry: bytes) -> list[bytes]:
        """Add a leaf, and return the hashes of the subtrees that it completes, by height."""
        completed = [leaf_hash(entry)]
        while self.size >> (len(completed) - 1) & 1:
            completed.append(node_hash(self._peaks.pop(), completed[-1]))
        self._peaks.append(completed[-1])
        self.size += 1
        return completed

    @property
    def root(self) -> bytes:
        return _fold(self._peaks)


def subtrees(span: range) -> list[Subtree]:
    """The perfect subtrees that make up one node's leaves, from the left."""
    found, start = [], span.start
    while start < span.stop:
        height = (span.stop - start).bit_length() - 1
        start += 1 << height
        found.append(Subtree(start - 1, height))
    return found


def span_hash(span: range, known: Mapping[Subtree, bytes]) -> bytes:
    return _fold([known[subtree] for subtree in subtrees(span)])


def inclusion_spans(index: int, size: int) -> list[range]:
    """The leaves under each hash of an inclusion proof, from the leaf's sibling upwards."""
    siblings, span = [], range(size)
    while span.stop - span.start > 1:
        left, right = _halves(span)
        span, sibling = (left, right) if index in left else (right, left)
        siblings.append(sibling)
    return siblings[::-1]


def included(entry: bytes, *, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    spans = inclusion_spans(index, size)
    if not 0 <= index < size or len(proof) != len(spans):
        return False
    reached = leaf_hash(entry)
    for span, sibling in zip(spans, proof, strict=True):
        reached = node_hash(sibling, reached) if span.start < index else node_hash(reached, sibling)
    return reached == root


def consistency_spans(old_size: int, size: int) -> list[range]:
    """The leaves under each hash of the proof that a tree extends its first `old_size` leaves."""
    if not 0 < old_size <= size:
        raise ValueError("a consistency proof joins a non-empty tree to one no smaller")
    siblings, span = [], range(size)
    while span.stop != old_size:
        left, right = _halves(span)
        span, sibling = (left, right) if old_size <= left.stop else (right, left)
        siblings.append(sibling)
    if span.start:  # otherwise this is the old root, which the verifier has
        siblings.append(span)
    return siblings[::-1]


def _halves(span: range) -> tuple[range, range]:
    middle = span.start + (1 << (span.stop - span.start - 1).bit_length() - 1)
    return range(span.start, middle), range(middle, span.stop)


def _fold(peaks: Sequence[bytes]) -> bytes:
    if not peaks:
        return EMPTY_ROOT
    root = peaks[-1]
    for peak in reversed(peaks[:-1]):
        root = node_hash(peak, root)
    return root
