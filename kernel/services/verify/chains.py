"""Every chain links up, and ends where the log or the outbox says it does."""

from collections.abc import Iterator
from contextlib import ExitStack
from hashlib import sha256
from typing import Any

from django.db import connection

from kernel.formats.events import GENESIS, link_prefix
from kernel.models import Event
from kernel.services.verify import Advance
from kernel.services.verify.tail import Tail, among, narrowed
from kernel.store.sql import fetch

# An event's chain, seq and hash, and perhaps more.
Row = tuple[Any, ...]

_PAGE = 2_000
_RECENT_CHAINS = 10_000
_START: Row = ("", 0, GENESIS)
_LOWEST_ID = -(2**63)
_EVENTS = "SELECT chain, seq, hash, body, id FROM kernel_event WHERE id >= %s ORDER BY id LIMIT %s"
_CONTRADICTED = """
    SELECT h.chain, h.seq, e.id FROM {table} h
    LEFT JOIN kernel_event e ON e.chain = h.chain AND e.seq = h.seq
    WHERE h.chain {among} AND (e.id IS NULL OR e.hash <> h.hash) ORDER BY h.{key} LIMIT 100"""
_UNANNOUNCED = """
    SELECT chain, MAX(seq) FROM kernel_event WHERE chain {among} GROUP BY chain
    EXCEPT SELECT chain, seq FROM kernel_leaf WHERE chain {among}
    EXCEPT SELECT chain, seq FROM kernel_unsealedhead
    ORDER BY 1 LIMIT 100"""
_UNSEALED = """
    SELECT COUNT(*) FROM (SELECT DISTINCT chain FROM kernel_unsealedhead) h
    JOIN kernel_event e ON e.chain = h.chain
    AND e.seq > COALESCE((SELECT MAX(seq) FROM kernel_leaf WHERE chain = h.chain), 0)"""


def link_faults(advance: Advance = int, tail: Tail | None = None) -> Iterator[str]:
    """Each bad event, oldest first. It hashes the stored text and parses none of it.

    Reading in the table's own order is much faster than reading chain by chain. The link before
    an event is then nearly always a recent one, and is looked up where it is not.
    """
    recent: dict[str, Row] = {}
    before = _START
    for page in _tail_pages(tail) if tail else _event_pages():
        for event in page:
            chain, seq, stored, body, _ = event
            if before[0] != chain:
                recent[before[0]] = before[:3]
                before = _START if seq == 1 else recent.get(chain, _START)
            if before[1] != seq - 1:
                earlier = Event.objects.filter(chain=chain, seq__lt=seq).order_by("seq")
                before = earlier.values_list("chain", "seq", "hash").last() or _START
            if before[1] != seq - 1:
                yield f"Event {before[1] + 1} of {chain} is missing."
            elif sha256(body.encode()).hexdigest() != stored:
                yield f"Event {seq} of {chain} was altered: it does not match its hash."
            elif not body.startswith(link_prefix(chain, seq, before[2])):
                yield (
                    f"Event {seq} of {chain} does not follow the one before it, or is in a format "
                    "that this Kavach cannot verify."
                )
            before = event
        if len(recent) > _RECENT_CHAINS:
            recent.clear()
        advance(len(page))


def _event_pages() -> Iterator[list[Row]]:
    """In a pipeline, PostgreSQL sends the next page while this one is being hashed."""
    with connection.cursor() as cursor, ExitStack() as stack:
        if connection.vendor == "postgresql":
            stack.enter_context(connection.connection.pipeline())
        cursor.execute(_EVENTS, [_LOWEST_ID, _PAGE])
        while page := cursor.fetchall():
            cursor.execute(_EVENTS, [page[-1][-1] + 1, _PAGE])
            yield page


def _tail_pages(tail: Tail) -> Iterator[list[Row]]:
    for events in narrowed(Event.objects.order_by("chain", "seq"), "chain", tail.chains):
        yield list(events.values_list("chain", "seq", "hash", "body", "id"))


def head_faults(tail: Tail | None) -> Iterator[str]:
    for condition, chains in among(tail.chains if tail else None):
        for table, key in (("kernel_leaf", "number"), ("kernel_unsealedhead", "id")):
            sql = _CONTRADICTED.format(table=table, key=key, among=condition)
            for chain, seq, event_id in fetch(sql, chains):
                fate = "is missing" if event_id is None else "has been rewritten"
                yield f"Event {seq} of {chain} is in the log, but {fate}."
        for chain, seq in fetch(_UNANNOUNCED.format(among=condition), [*chains, *chains]):
            yield f"Event {seq} of {chain} is neither sealed nor waiting to be."


def unsealed_events() -> int:
    return int(fetch(_UNSEALED)[0][0])
