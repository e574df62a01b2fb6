"""Every running total equals the records that it sums, and all funding is in the events."""

from collections.abc import Iterator, Sequence
from itertools import chain

from django.db.models import QuerySet

from kernel.models import Event, LedgerEntry, Order, Wallet
from kernel.replay.history import event_read
from kernel.replay.verdicts import UnverifiableError
from kernel.services.verify.tail import Tail, among, events_of, narrowed
from kernel.store.reading import pages
from kernel.store.sql import fetch

_FUNDING_ACTIONS = ("wallet.funded", "wallet.withdrawn")
_HOLDING = "state IN ('RESERVED', 'AWAITING_APPROVAL', 'AUTHORIZED')"
_SETTLED = "state = 'SETTLED'"


def _orders(key: str, condition: str) -> str:
    return f"SELECT {key} AS owner, total - uncharged AS amount FROM kernel_order WHERE {condition}"


def _less_missing_goods(key: str, condition: str, among: str = "TRUE") -> str:
    return f"""{_orders(key, f"({condition}) AND {among}")}
        UNION ALL SELECT o.{key}, -r.restores FROM kernel_refund r
        JOIN kernel_order o ON o.id = r.order_id WHERE r.status = 'done' AND {among}"""


# Orders under a mandate that renews count in its periods instead: see `budgets`.
_ONE_OFF = "period IS NULL"
_SPENT = _less_missing_goods("mandate_id", _SETTLED, among=_ONE_OFF)
_LEGS = """
    SELECT SUBSTR(credit, 8) AS owner, amount FROM kernel_ledgerentry
    WHERE SUBSTR(credit, 1, 7) = 'wallet:'
    UNION ALL SELECT SUBSTR(debit, 8), -amount FROM kernel_ledgerentry
    WHERE SUBSTR(debit, 1, 7) = 'wallet:'"""
_OPEN_HOLDS = """
    SELECT o.wallet_id AS owner, h.amount FROM kernel_hold h
    JOIN kernel_order o ON o.id = h.order_id WHERE h.status = 'open'"""
_HELD_UNITS = f"""
    SELECT l.product_id AS owner, l.quantity AS amount FROM kernel_orderline l
    JOIN kernel_order o ON o.id = l.order_id WHERE {_HOLDING}"""

# A table, its counter, what that counts, and the amounts that must add up to it.
_OVER_ALL_HISTORY = [
    ("kernel_wallet", "balance", "ledger entries", _LEGS),
    ("kernel_mandate", "spent", "settled orders", _SPENT),
]
_OVER_RECENT_ORDERS = [
    ("kernel_wallet", "held", "open holds", _OPEN_HOLDS),
    ("kernel_wallet", "unreviewed", "unreviewed orders", _orders("wallet_id", "unreviewed")),
    ("kernel_mandate", "held", "open orders", _orders("mandate_id", f"{_HOLDING} AND {_ONE_OFF}")),
    ("marketplace_product", "reserved", "open orders", _HELD_UNITS),
]
_DISAGREEING = """
    SELECT t.id, t.{counter}, COALESCE(s.amount, 0) FROM {table} t
    LEFT JOIN (SELECT owner, SUM(amount) AS amount FROM ({amounts}) a GROUP BY owner) s
    ON s.owner = t.id
    WHERE t.id {among} AND t.{counter} <> COALESCE(s.amount, 0) ORDER BY t.id LIMIT 100"""


def counter_faults(tail: Tail | None) -> Iterator[str]:
    """For a tail, `carried` checks the sums over all history."""
    for counter in _OVER_RECENT_ORDERS if tail else _OVER_ALL_HISTORY + _OVER_RECENT_ORDERS:
        yield from _disagreeing(*counter)
    for condition, ids in among(_errands(tail) if tail else None):
        committed = _less_missing_goods(
            "errand_id", f"{_HOLDING} OR {_SETTLED}", among=f"errand_id {condition}"
        )
        yield from _disagreeing(
            "kernel_errand", "committed", "orders", committed, condition, [*ids] * 3
        )


def _errands(tail: Tail) -> list[str]:
    errands = narrowed(Order.objects.values_list("errand", flat=True), "pk", tail.ids("order"))
    return sorted({*tail.ids("errand"), *chain.from_iterable(errands)})


def _disagreeing(
    table: str,
    counter: str,
    counted: str,
    amounts: str,
    among: str = "IS NOT NULL",
    params: Sequence[str] = (),
) -> Iterator[str]:
    sql = _DISAGREEING.format(table=table, counter=counter, amounts=amounts, among=among)
    noun = table.partition("_")[2].capitalize()
    for owner, stored, summed in fetch(sql, params):
        yield f"{noun} {owner} has {counter} {stored}, but its {counted} add up to {summed}."


def funding_faults(tail: Tail | None) -> Iterator[str]:
    """An entry that belongs to no order must be stated in an event of its wallet."""
    matched = 0
    for page in events_of("wallet", Wallet, _FUNDING_ACTIONS, tail):
        stated = dict(chain.from_iterable(map(_fundings, page)))
        stored = LedgerEntry.objects.filter(order=None).in_bulk(stated)
        matched += len(stored)
        for entry_id, expected in stated.items():
            entry = stored.get(entry_id)
            if entry is None or (f"wallet:{entry.wallet_id}", entry.record()) != expected:
                yield f"Ledger entry {entry_id} is missing, or is not what its event states."
    # Finding those whose order has gone takes a reading of every entry.
    entries = LedgerEntry.objects
    orderless = entries.filter(order=None) if tail else entries.exclude(order__state__isnull=False)
    if orderless.count() != matched:
        yield from _unstated(orderless)


def _fundings(event: Event) -> list[tuple[str, object]]:
    try:
        entries = event_read(event.body).data["entries"]
        return [(str(entry["id"]), (event.chain, entry)) for entry in entries]
    except (UnverifiableError, LookupError, TypeError):
        return []  # its entry is then reported as unstated


def _unstated(orderless: QuerySet[LedgerEntry]) -> Iterator[str]:
    """Slow, so it runs only once the counts have shown that there is one to name."""
    for entry in chain.from_iterable(pages(orderless)):
        events = Event.objects.filter(
            chain=f"wallet:{entry.wallet_id}", action__in=_FUNDING_ACTIONS
        )
        if not events.filter(body__contains=f'"id":"{entry.id}"').exists():
            yield f"Ledger entry {entry.id} is in no event."
            return
    yield "The ledger has funding entries that the events do not account for."
