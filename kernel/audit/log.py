"""The Merkle log in the database: sealing chain heads into it, and proving things from it."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from kernel import clock
from kernel.errors import ConflictError
from kernel.formats import merkle
from kernel.formats.events import leaf_entry
from kernel.formats.merkle import Frontier, Subtree
from kernel.formats.notes import NoteError, TreeHead, UnknownSignerError, note_open, note_sign
from kernel.keys import Keyring, keyring
from kernel.models import Checkpoint, Installation, Leaf, UnsealedHead
from kernel.store import locks

# On SQLite a batch keeps orders waiting, so it is small.
SEAL_BATCH = 500
_KEYS_PER_QUERY = 900


class LogDamagedError(ConflictError):
    def __init__(self, fault: str) -> None:
        super().__init__("log_damaged", f"The audit log is damaged: {fault}.")


def checkpoint_latest() -> Checkpoint | None:
    return Checkpoint.objects.order_by("id").last()


def log_seal() -> Checkpoint:
    """Seal every head committed before this call, and return a checkpoint that covers them."""
    newest = UnsealedHead.objects.order_by("id").values_list("id", flat=True).last() or 0
    while True:
        checkpoint, sealed = _seal_batch(up_to=newest)
        if sealed < SEAL_BATCH:
            return checkpoint


@transaction.atomic
def _seal_batch(*, up_to: int) -> tuple[Checkpoint, int]:
    locks.lock(Installation, 1)  # one sealer at a time
    ring, latest = keyring(), checkpoint_latest()
    frontier = _signed_frontier(latest, ring)
    heads = list(UnsealedHead.objects.filter(id__lte=up_to).order_by("id")[:SEAL_BATCH])
    if heads:
        Leaf.objects.bulk_create(_leaf(frontier, head) for head in heads)
        # By exact id: a slower transaction may yet commit a head with a lower one.
        UnsealedHead.objects.filter(id__in=[head.id for head in heads]).delete()
    elif latest and _is_signed_by_current_key(latest, ring):
        return latest, 0
    text = TreeHead(ring.origin, frontier.size, frontier.root).text
    note = note_sign(text, ring.origin, ring.signer.key)
    checkpoint = Checkpoint.objects.create(size=frontier.size, note=note, created_at=clock.now())
    return checkpoint, len(heads)


def _signed_frontier(latest: Checkpoint | None, ring: Keyring) -> Frontier:
    """The tree's edge, if it is the one last signed. Anything else must never get a signature."""
    try:
        head = TreeHead.open(latest.note, ring.trust.keys) if latest else None
    except NoteError as fault:
        raise LogDamagedError(f"its latest checkpoint {fault}") from None
    size = head.size if head else 0
    if Leaf.objects.filter(number__gte=size).exists():
        raise LogDamagedError("it has leaves that no checkpoint covers")
    frontier = frontier_read(size)
    if head and frontier.root != head.root:
        raise LogDamagedError("its tree is not the one that the latest checkpoint signed")
    return frontier


def frontier_read(size: int) -> Frontier:
    """The edge of the tree of the first `size` leaves, as stored. Compare its root before use."""
    peaks = merkle.subtrees(range(size))
    stored = _read(peaks)
    return Frontier(size, (stored[peak] for peak in peaks))


def _is_signed_by_current_key(checkpoint: Checkpoint, ring: Keyring) -> bool:
    try:
        note_open(checkpoint.note, ring.trust.keys[-1:])
    except UnknownSignerError:
        return False
    return True


def _leaf(frontier: Frontier, head: UnsealedHead) -> Leaf:
    number = frontier.size
    completed = frontier.append(leaf_entry(head.chain, head.seq, head.hash))
    return Leaf(
        number=number,
        chain=head.chain,
        seq=head.seq,
        hash=head.hash,
        subtrees=subtrees_text(completed),
    )


def subtrees_text(completed: Iterable[bytes]) -> str:
    return " ".join(each.hex() for each in completed)


def proofs_read(proofs: Sequence[Sequence[range]]) -> list[list[bytes]]:
    """The hashes of each proof, given the spans of leaves that they stand for."""
    stored = _read({each for spans in proofs for span in spans for each in merkle.subtrees(span)})
    return [[merkle.span_hash(span, stored) for span in spans] for spans in proofs]


def _read(wanted: Iterable[Subtree]) -> dict[Subtree, bytes]:
    wanted = sorted(wanted)
    found = {}
    for start in range(0, len(wanted), _KEYS_PER_QUERY):
        batch = wanted[start : start + _KEYS_PER_QUERY]
        leaves = Leaf.objects.filter(number__in={subtree.last for subtree in batch})
        texts = dict(leaves.values_list("number", "subtrees"))
        for subtree in batch:
            try:
                found[subtree] = bytes.fromhex(texts[subtree.last].split()[subtree.height])
            except (LookupError, ValueError):
                raise LogDamagedError(f"leaf {subtree.last} is missing or unreadable") from None
    return found
