"""Replaying an order, exporting its evidence, and verifying the whole log."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.db.models import Min

from kernel.audit.log import checkpoint_latest, log_seal, proofs_read
from kernel.errors import UNREADABLE, ConflictError
from kernel.formats.merkle import consistency_spans
from kernel.formats.notes import NoteError, TreeHead
from kernel.formats.trust import Trust
from kernel.keys import keyring
from kernel.models import Checkpoint, Event, Leaf, Order, UnsealedHead
from kernel.replay.checks import dossier_findings
from kernel.replay.evidence import evidence_write
from kernel.replay.verdicts import Finding, Replay, nothing_verifiable
from kernel.services.dossiers import dossier_read
from kernel.services.verify import (
    Advance,
    authority,
    budgets,
    carried,
    chains,
    control,
    indexes,
    orders,
    totals,
    tree,
)
from kernel.services.verify.tail import Mark, Tail
from kernel.store.reading import long_snapshot, unreadable

__all__ = [
    "MAX_PROBLEMS",
    "Progress",
    "Replay",
    "Report",
    "audit_verify",
    "checkpoint_current",
    "checkpoint_latest",
    "consistency_proof",
    "evidence_export",
    "log_seal",
    "order_replay",
    "tail_problems",
]

MAX_PROBLEMS = 100

# Called with the records checked so far, and how many there are.
Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Report:
    # At most `MAX_PROBLEMS`, the first bad record first.
    problems: tuple[str, ...]
    events: int
    orders: int
    leaves: int
    # Events that no checkpoint covers yet, and when the oldest of them was written.
    unsealed: int
    unsealed_since: datetime | None

    @property
    def ok(self) -> bool:
        return not self.problems


def order_replay(order_id: str) -> Replay:
    """Four verdicts on an order of any state. One that is not sealed yet is sealed first."""
    try:
        dossier, damage = dossier_read(order_id)
    except UNREADABLE as error:
        problem = unreadable(error)
        return Replay.of([Finding("log", "fail", problem), *nothing_verifiable(problem)])
    damaged = [Finding("log", "fail", damage.message)] if damage else []
    return Replay.of([*damaged, *dossier_findings(dossier, keyring().trust)], dossier.order.kind)


def evidence_export(order_id: str) -> str:
    """The order as one JSON file that `kavach verify` checks with the public key alone."""
    log_seal()
    try:
        dossier, damage = dossier_read(order_id)
    except UNREADABLE as error:
        raise ConflictError("order_damaged", unreadable(error)) from None
    if damage:
        raise damage
    ring = keyring()
    return evidence_write(dossier, signer=ring.signer, origin=ring.origin, rotations=ring.rotations)


def checkpoint_current() -> Checkpoint:
    """The latest checkpoint, without sealing unless there has never been one."""
    return checkpoint_latest() or log_seal()


def consistency_proof(*, since: int) -> tuple[Checkpoint, list[bytes]]:
    """The current checkpoint, and the proof that it extends the log of `since` leaves."""
    checkpoint = checkpoint_current()
    if since > checkpoint.size:
        message = f"The log has {checkpoint.size} leaves, so it cannot extend one of {since}."
        raise ConflictError("log_smaller", message, "since")
    spans = consistency_spans(since, checkpoint.size) if since else []
    return checkpoint, proofs_read([spans])[0]


def audit_verify(*, checkpoint: str | None = None, progress: Progress | None = None) -> Report:
    """Check everything as it stood at one moment. `checkpoint` is the text of one kept earlier.

    It writes nothing and holds up no order. Nor may `progress` write to the database.
    """
    with long_snapshot():
        events, leaves, order_count = (each.objects.count() for each in (Event, Leaf, Order))
        trust = keyring().trust  # after the first read, so it has every key that signed a row
        done, total = 0, 2 * events + leaves + order_count  # events are read twice

        def advance(records: int) -> None:
            nonlocal done
            done += records
            if progress:
                progress(done, total)

        return Report(
            problems=tuple(islice(_faults(trust, checkpoint, advance), MAX_PROBLEMS)),
            events=events,
            orders=order_count,
            leaves=leaves,
            unsealed=chains.unsealed_events(),
            unsealed_since=UnsealedHead.objects.aggregate(since=Min("created_at"))["since"],
        )


def tail_problems(mark: Mark) -> tuple[str, ...]:
    """Check what was written since the mark. None found says nothing of what came before it."""
    with long_snapshot():
        tail = Tail.after(mark)
        return tuple(islice(_faults(keyring().trust, mark.checkpoint, int, tail), MAX_PROBLEMS))


def _faults(
    trust: Trust, checkpoint: str | None, advance: Advance, tail: Tail | None = None
) -> Iterator[str]:
    kept = None
    if checkpoint is not None:
        try:
            kept = TreeHead.open(checkpoint.strip() + "\n", trust.keys)
        except NoteError as fault:
            yield f"The checkpoint you kept {fault}."
    passes = {
        "chains": chains.link_faults(advance, tail),
        "chains' heads": chains.head_faults(tail),
        "tree": tree.tree_faults(trust, kept, advance, tail),
        "orders": orders.order_faults(trust, advance, tail),
        "funding": totals.funding_faults(tail),
        "running totals": totals.counter_faults(tail),
        "carried totals": carried.carried_faults(tail.mark) if tail else iter(()),
        "budgets' periods": budgets.period_faults(tail),
        "additions to budgets": budgets.addition_faults(tail),
        "events' columns": indexes.index_faults(advance, tail),
        "settings": authority.authority_faults(),
        "two-person control": control.control_faults(tail),
    }
    for name, faults in passes.items():
        try:
            yield from faults
        except UNREADABLE as error:
            yield f"The check of the {name} could not finish. {unreadable(error)}"
