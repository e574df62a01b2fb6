import pytest
from django.db import connection

from kernel.models import Heartbeat
from kernel.store.reading import long_snapshot, snapshot
from kernel.store.sql import fetch

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_snapshot_inside_another_leaves_it_open():
    with snapshot():
        with long_snapshot():
            assert not Heartbeat.objects.exists()
        assert not Heartbeat.objects.exists()


@pytest.mark.postgres
def test_a_long_snapshot_is_planned_with_statistics_even_just_after_a_bulk_load():
    has_statistics = "SELECT COUNT(*) FROM pg_stats WHERE tablename = 'kernel_loaded'"
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TABLE kernel_loaded WITH (autovacuum_enabled = false) "
            "AS SELECT generate_series(1, 40000) AS id"
        )
        try:
            assert fetch(has_statistics) == [(0,)]
            with long_snapshot():
                assert fetch(has_statistics) == [(1,)]
        finally:
            cursor.execute("DROP TABLE kernel_loaded")
