"""Products and reviews are screened once, and the verdict is kept on their row.

One with no verdict that holds is screened when it is next read, so nothing rests on a writer
having called this module.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Manager

from kernel.firewall.verdicts import Findings, findings_in, verdict_on
from marketplace.models import Product, Review

Row = Product | Review

# So that a huge import is not kept waiting for products that no search may ever return.
MAX_CHARACTERS_AHEAD = 2_000_000
_BATCH = 100


def findings_of(rows: Sequence[Row]) -> list[Findings]:
    """For each row, all of one model. Screening is slow, so call it outside a transaction."""
    findings, screened = [], []
    for row in rows:
        texts = row.seller_texts
        if not (known := findings_in(row.verdict, texts)):
            row.verdict = verdict_on(texts)
            known = findings_in(row.verdict, texts)
            screened.append(row)
        findings.append(known)
    if screened:
        _keep(screened)
    return findings


def screen_after_commit(rows: Iterable[Row]) -> None:
    """Spare their first reader the wait. They are saved already, so a failure is only logged."""

    def screen_ahead() -> None:
        ahead, room = [], MAX_CHARACTERS_AHEAD
        for row in rows:
            room -= sum(map(len, row.seller_texts))
            if room < 0:
                break
            ahead.append(row)
        for start in range(0, len(ahead), _BATCH):
            findings_of(ahead[start : start + _BATCH])

    transaction.on_commit(screen_ahead, robust=True)


@transaction.atomic
def _keep(rows: Sequence[Row]) -> None:
    """It waits for no row, so it cannot deadlock with a checkout or queue behind an import."""
    table: Manager[Any] = type(rows[0]).objects
    wanted = table.filter(pk__in=[row.pk for row in rows])
    free = set(wanted.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
    table.bulk_update([row for row in rows if row.pk in free], ["verdict"])
