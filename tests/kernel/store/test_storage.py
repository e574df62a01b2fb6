"""How PostgreSQL keeps what a purchase writes."""

import pytest

from kernel.store.sql import fetch

pytestmark = [pytest.mark.django_db, pytest.mark.postgres]


def test_no_table_of_purchases_has_a_second_index_for_prefixes():
    tables = {
        table for (table,) in fetch("SELECT tablename FROM pg_indexes WHERE indexname ~ '_like$'")
    }
    assert "kernel_agent" in tables
    assert not tables & {
        f"kernel_{name}" for name in ("errand", "quote", "order", "hold", "ledgerentry")
    }
