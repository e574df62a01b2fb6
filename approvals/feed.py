"""The live ledger, in an order that a reader can follow without missing an entry.

Neither an entry's time nor a database sequence gives one: a slow transaction commits behind a
reader who has gone past. So entries are numbered only after they have committed.
"""

import hashlib
from contextlib import suppress

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef

from approvals.models import FeedPosition
from kernel.errors import ConflictError
from kernel.models import LedgerEntry

START = "0"
_BATCH = 5_000


def feed_read(*, cursor: str, size: int) -> tuple[list[LedgerEntry], str]:
    """The entries after `cursor`, and the cursor to come back with."""
    following = FeedPosition.objects.filter(number__gt=_number_at(cursor))
    if following[:size].count() < size:
        _number_new_entries()
    page = list(following.select_related("entry").order_by("number")[:size])
    return [position.entry for position in page], page[-1].cursor if page else cursor


def _number_at(cursor: str) -> int:
    if cursor == START:
        return 0
    if position := FeedPosition.objects.filter(cursor=cursor).first():
        return position.number
    raise ConflictError(
        "unknown_cursor",
        "This ledger never gave that cursor, or was restored from a backup since; "
        "read it again from the start and compare.",
        "cursor",
    )


def _number_new_entries() -> None:
    last = FeedPosition.objects.order_by("number").last()
    number, cursor = (last.number, last.cursor) if last else (0, START)
    numbered = FeedPosition.objects.filter(entry=OuterRef("pk"))
    new = LedgerEntry.objects.filter(~Exists(numbered), wallet__sandbox=False)
    positions = []
    for entry_id in new.order_by("created_at", "id").values_list("id", flat=True)[:_BATCH]:
        number += 1
        # Each cursor depends on all that came before, so none outlives a restore that undoes it.
        cursor = hashlib.sha256(f"{cursor} {entry_id}".encode()).hexdigest()[:32]
        positions.append(FeedPosition(number=number, entry_id=entry_id, cursor=cursor))
    if positions:
        # Of rivals who start at the same number one commits, and the others read its work.
        with suppress(IntegrityError), transaction.atomic():
            FeedPosition.objects.bulk_create(positions)
