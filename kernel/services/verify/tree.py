"""The tree, built again from its leaves, is the one that every checkpoint signed."""

from collections.abc import Iterator
from itertools import chain

from kernel.audit.log import LogDamagedError, frontier_read, subtrees_text
from kernel.formats.events import leaf_entry
from kernel.formats.merkle import Frontier
from kernel.formats.notes import NoteError, TreeHead
from kernel.formats.trust import Trust
from kernel.models import Checkpoint, Leaf
from kernel.services.verify import Advance
from kernel.services.verify.tail import Tail
from kernel.store.reading import pages


class _Rebuilt:
    """The tree as its leaves alone make it, grown as far as it is asked to."""

    def __init__(self, advance: Advance, start: Frontier | None) -> None:
        self.frontier = start or Frontier()
        leaves = Leaf.objects.filter(number__gte=start.size) if start else Leaf.objects.all()
        self._leaves = chain.from_iterable(pages(leaves, 2_000))
        self._advance = advance
        self._is_sound = True

    def grow(self, size: int) -> Iterator[str]:
        """Yields the first bad leaf only, as it spoils the hashes of all that follow."""
        frontier = self.frontier
        while frontier.size < size and (leaf := next(self._leaves, None)):
            number = frontier.size
            completed = frontier.append(leaf_entry(leaf.chain, leaf.seq, leaf.hash))
            if self._is_sound and (leaf.number, leaf.subtrees) != (
                number,
                subtrees_text(completed),
            ):
                self._is_sound = False
                fate = "was altered" if leaf.number == number else "is missing"
                yield f"Leaf {number} of the log {fate}."
            self._advance(1)

    def mismatch(self, head: TreeHead, name: str) -> str | None:
        if self.frontier.size < head.size:
            return (
                f"The log has {self.frontier.size} leaves, but {name} covers {head.size}: "
                "its end was cut off."
            )
        if self.frontier.root != head.root:
            return f"The log's first {head.size} leaves are not those that {name} signed."
        return None


def tree_faults(
    trust: Trust, kept: TreeHead | None, advance: Advance, tail: Tail | None
) -> Iterator[str]:
    """`kept` is a checkpoint from outside the database. A tail grows from it, if its root holds."""
    checkpoints, start = Checkpoint.objects.all(), None
    if tail:
        checkpoints = checkpoints.filter(pk__gte=tail.mark.checkpoint_id)
        try:
            start = frontier_read(tail.mark.leaves)
        except LogDamagedError as error:
            is_cut = not Leaf.objects.filter(number__gte=tail.mark.leaves - 1).exists()
            yield ("The log has shrunk: its end was cut off." if is_cut else error.message)
            return
    tree, signed, agreed = _Rebuilt(advance, start), 0, True
    for checkpoint in chain.from_iterable(pages(checkpoints)):
        name = f"checkpoint {checkpoint.pk}"
        try:
            head = TreeHead.open(checkpoint.note, trust.keys)
        except NoteError as fault:
            yield f"Stored {name} {fault}."
            continue
        if head.size != checkpoint.size or head.size < signed:
            yield f"Stored {name} is out of order, or was signed for another size."
            continue
        if kept and kept.size <= head.size:
            yield from _kept_faults(tree, kept)
            kept = None
        yield from tree.grow(signed := head.size)
        if agreed and (mismatch := tree.mismatch(head, f"stored {name}")):
            agreed = False
            yield mismatch
    if kept:
        yield from _kept_faults(tree, kept)
    if Leaf.objects.filter(number__gte=signed).exists():
        yield f"No valid checkpoint covers the log from leaf {signed} on."


def _kept_faults(tree: _Rebuilt, kept: TreeHead) -> Iterator[str]:
    yield from tree.grow(kept.size)
    if mismatch := tree.mismatch(kept, "the checkpoint you kept"):
        yield mismatch
