"""Every chain links up, and ends where the log or the outbox says it does."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from django.db import connection

from kernel.audit.format import GENESIS, link_prefix
from kernel.audit.verify import Advance
from kernel.store import rows

_PAGE = 1_000
_EVENTS = f"""
    SELECT chain, seq, body, hash FROM kernel_event WHERE (chain, seq) > (%s, %s)
    ORDER BY chain, seq LIMIT {_PAGE}"""
_CONTRADICTED = """
    SELECT h.chain, h.seq, e.id FROM {table} h
    LEFT JOIN kernel_event e ON e.chain = h.chain AND e.seq = h.seq
    WHERE e.id IS NULL OR e.hash <> h.hash ORDER BY h.{key} LIMIT 100"""
_UNANNOUNCED = """
    SELECT chain, MAX(seq) FROM kernel_event GROUP BY chain
    EXCEPT SELECT chain, seq FROM kernel_leaf
    EXCEPT SELECT chain, seq FROM kernel_unsealedhead
    ORDER BY 1 LIMIT 100"""
_UNSEALED = """
    SELECT COUNT(*) FROM (SELECT DISTINCT chain FROM kernel_unsealedhead) h
    JOIN kernel_event e ON e.chain = h.chain
    AND e.seq > COALESCE((SELECT MAX(seq) FROM kernel_leaf WHERE chain = h.chain), 0)"""


def link_faults(advance: Advance = int) -> Iterator[str]:
    """The first bad event of each chain. It hashes the stored text and parses none of it."""
    current, broken, expected, prev = None, None, 0, GENESIS
    for page in _event_pages():
        for chain, seq, body, stored in page:
            if chain != current:
                current, expected, prev = chain, 0, GENESIS
            expected += 1
            intact = sha256(body.encode()).hexdigest() == stored
            linked = seq == expected and body.startswith(link_prefix(chain, seq, prev))
            prev = stored
            if not (intact and linked) and chain != broken:
                broken = chain
                yield f"Event {expected} of {chain} {_fault(seq == expected, intact)}."
        advance(len(page))


def _fault(present: bool, intact: bool) -> str:
    if not present:
        return "is missing"
    if not intact:
        return "was altered: it does not match its hash"
    return "does not follow the one before it, or is in a format that this Kavach cannot verify"


def _event_pages() -> Iterator[list[tuple[Any, ...]]]:
    after: tuple[Any, ...] = ("", -1)
    with connection.cursor() as cursor:
        while True:
            cursor.execute(_EVENTS, after)
            if not (page := cursor.fetchall()):
                return
            yield page
            after = page[-1][:2]


def head_faults() -> Iterator[str]:
    for table, key in (("kernel_leaf", "number"), ("kernel_unsealedhead", "id")):
        for chain, seq, event_id in rows.fetch(_CONTRADICTED.format(table=table, key=key), []):
            fate = "is missing" if event_id is None else "has been rewritten"
            yield f"Event {seq} of {chain} is in the log, but {fate}."
    for chain, seq in rows.fetch(_UNANNOUNCED, []):
        yield f"Event {seq} of {chain} is neither sealed nor waiting to be."


def unsealed_events() -> int:
    return int(next(rows.fetch(_UNSEALED, [])[0]))
