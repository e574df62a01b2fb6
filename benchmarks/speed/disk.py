"""What a purchase leaves on disk."""

from collections import Counter

from django.db import connection

from benchmarks.speed.company import purchases
from benchmarks.speed.figures import Figure
from benchmarks.speed.lab import DATABASES, Lab
from kernel.audit.log import log_seal
from kernel.store.sql import fetch

_WARM_UP, _PURCHASES, _SEALED_EVERY = 20, 400, 20
_NAMED = 5

# Whole pages, with the room that is left in them. An index counts under its table.
_BYTES_BY_TABLE = {
    "sqlite": """
        SELECT tbl_name, SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name)
        GROUP BY tbl_name""",
    "postgresql": "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables",
}


def order_kb(lab: Lab) -> Figure:
    totals, notes = [], []
    for database in DATABASES:
        with lab.site(database) as site:
            tables = site.run(_kb_by_table)
        totals.append(sum(tables.values()))
        largest = ", ".join(f"{name} {kb:.1f}" for name, kb in list(tables.items())[:_NAMED])
        notes.append(f"{database}: {totals[-1]:.1f} kB, of which {largest}")
    return Figure(max(totals), notes)


def _kb_by_table() -> dict[str, float]:
    """The largest first."""
    _buy(_WARM_UP)  # a table's first rows cost whole pages
    before = _bytes_by_table()
    _buy(_PURCHASES)
    growth = _bytes_by_table() - before
    return {table: size / _PURCHASES / 1_000 for table, size in growth.most_common()}


def _buy(how_many: int) -> None:
    for _ in range(how_many // _SEALED_EVERY):
        for _ in range(_SEALED_EVERY):
            purchases(1)[0].submit()  # asked for one at a time, each has an errand of its own
        log_seal()
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("VACUUM")  # autovacuum would not come by in so short a run


def _bytes_by_table() -> Counter[str]:
    return Counter({table: int(size) for table, size in fetch(_BYTES_BY_TABLE[connection.vendor])})
