"""Where a check that passed left off, and what has been written since."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from django.db.models import Model, QuerySet

from kernel.models import Event, Leaf, LedgerEntry, Order, UnsealedHead, Wallet
from kernel.store.reading import pages
from kernel.terms import Record

_BATCH = 200


class Mark(Record):
    """Keep it outside the database: the next check takes its word for all that came before."""

    checkpoint: str
    checkpoint_id: int
    leaves: int
    last_event: int
    # See `carried`.
    totals: dict[str, int]
    at: datetime
    # When the last check of the whole log began.
    whole_at: datetime


@dataclass(frozen=True)
class Tail:
    """The chains that have grown since a mark. Each is checked from its first event."""

    mark: Mark
    chains: list[str]

    @classmethod
    def after(cls, mark: Mark) -> Self:
        """Kavach leaves a head for all that it writes. Ids and times find rows that have none."""
        events = Event.objects.filter(id__gt=mark.last_event).values_list("chain", flat=True)
        entries = LedgerEntry.objects.filter(created_at__gte=mark.at)
        orders = set(Order.objects.filter(created_at__gte=mark.at).values_list("id", flat=True))
        wallets = list(Wallet.objects.values_list("id", flat=True))  # which entries are indexed by
        for some in narrowed(entries, "wallet", wallets):
            orders.update(some.values_list("order", flat=True))
        order_chains = (f"order:{order_id}" for order_id in orders if order_id)
        return cls(mark, sorted({*chains_beyond(mark.leaves), *events, *order_chains}))

    def ids(self, subject: str) -> list[str]:
        prefix = f"{subject}:"
        return [chain.removeprefix(prefix) for chain in self.chains if chain.startswith(prefix)]


def chains_beyond(leaves: int) -> set[str]:
    """Those with a head that is not among the log's first so many leaves."""
    return {
        *Leaf.objects.filter(number__gte=leaves).values_list("chain", flat=True),
        *UnsealedHead.objects.values_list("chain", flat=True),
    }


def events_of(
    subject: str, model: type[Model], actions: Sequence[str], tail: Tail | None
) -> Iterator[list[Event]]:
    """Pages of all such events, old ones too. No index finds them by action.

    So a tail goes by the subjects' chains, and misses those of a subject whose row has gone.
    """
    events = Event.objects.filter(action__in=actions)
    if tail is None:
        return pages(events)
    chains = [f"{subject}:{pk}" for pk in model._default_manager.values_list("pk", flat=True)]
    return map(list, narrowed(events, "chain", chains))


def narrowed(
    rows: QuerySet[Any], field: str, values: Sequence[str] | None
) -> Iterator[QuerySet[Any]]:
    """The rows that have one of the values, a batch at a time. With None, all the rows."""
    if values is None:
        yield rows
    else:
        yield from (rows.filter(**{f"{field}__in": batch}) for batch in batches(values))


def among(values: Sequence[str] | None) -> Iterator[tuple[str, Sequence[str]]]:
    """`narrowed` for written SQL: what to put after a column's name, and its parameters."""
    if values is None:
        yield "IS NOT NULL", []
    else:
        yield from ((f"IN ({', '.join(['%s'] * len(batch))})", batch) for batch in batches(values))


def batches(values: Sequence[str]) -> Iterator[Sequence[str]]:
    return (values[start : start + _BATCH] for start in range(0, len(values), _BATCH))
