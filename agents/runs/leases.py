"""One worker at a time. Every write checks the lease, so a worker given up for dead is harmless."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, Generic, TypeVar

from django.db.models import F, Q, QuerySet

from agents.models.runs import Run, Visit
from agents.story import Step
from kernel import clock

# How long a queued run may lie untouched before the sweep queues it again.
QUEUE_PATIENCE = timedelta(seconds=10)
SCRIPTED_TERM = timedelta(seconds=30)
MODEL_TERM = timedelta(minutes=5)

Work = TypeVar("Work", Run, Visit)

_watcher: ContextVar[Callable[[], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Callable[[], None] | None) -> Iterator[None]:
    """Within this block, `watcher` is called each time this thread adds to a story."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


class LeaseLostError(Exception):
    """Another worker has taken the work over."""


class Lease(Generic[Work]):
    def __init__(self, rows: QuerySet[Work], row: Work, term: timedelta) -> None:
        self.row: Work = row
        self._rows: QuerySet[Work] = rows
        self._term = term

    def save(self, **fields: Any) -> None:
        """Write the fields and renew the lease."""
        fields = {"due_at": clock.now() + self._term, **fields}
        if not self._rows.update(**fields):
            raise LeaseLostError
        for name, value in fields.items():
            setattr(self.row, name, value)

    def tell(self, chapter: str, *steps: Step, **fields: Any) -> None:
        """Add steps to a part of the story, in the same write as the facts that they report."""
        told = [step.model_dump(mode="json", exclude_defaults=True) for step in steps]
        self.save(**{chapter: getattr(self.row, chapter) + told}, **fields)
        if watcher := _watcher.get():
            watcher()


@contextmanager
def leased(rows: QuerySet[Work], pk: str | int, term: timedelta) -> Iterator[Lease[Work] | None]:
    """Take a row; None if it is done, held or not in `rows`. A crash leaves it to the sweep."""
    now, token = clock.now(), secrets.token_hex(16)
    free = rows.filter(Q(lease="") | Q(due_at__lte=now), pk=pk, done=False)
    if not free.update(lease=token, due_at=now + term, attempts=F("attempts") + 1):
        yield None
        return
    row = rows.model.objects.get(pk=pk)
    held = rows.model.objects.filter(pk=pk, lease=token)
    with suppress(LeaseLostError):
        yield Lease(held, row, term)
    held.update(lease="", due_at=clock.now() + QUEUE_PATIENCE, attempts=0)
