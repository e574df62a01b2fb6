"""What PostgreSQL need not keep for every purchase."""

from django.db import migrations

# Django gives each indexed text column a second index for `LIKE 'prefix%'`. No query needs these.
PREFIX_INDEXES = """
    SELECT indexname FROM pg_indexes
    WHERE schemaname = current_schema() AND indexname ~ '_like$' AND tablename IN (
        'kernel_errand', 'kernel_quote', 'kernel_order', 'kernel_hold', 'kernel_ledgerentry',
        'kernel_fulfilment', 'kernel_payout', 'kernel_payoutattempt')"""

HAS_LZ4 = """
    SELECT 1 FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"""

# LZ4 takes a third off a decision, and unlike the default it is quick enough for under a wallet's
# lock. MAIN keeps each value in its row, where the default would move it to a table of its own.
COMPRESS_EVENTS = """
    ALTER TABLE kernel_event RESET (toast_tuple_target),
        ALTER body SET COMPRESSION lz4, ALTER body SET STORAGE MAIN,
        ALTER chain SET STORAGE MAIN, ALTER hash SET STORAGE MAIN,
        ALTER action SET STORAGE MAIN, ALTER actor SET STORAGE MAIN"""


def tune(apps, schema_editor):
    if schema_editor.connection.vendor != "postgresql":
        return
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(PREFIX_INDEXES)
        for (name,) in cursor.fetchall():
            cursor.execute(f"DROP INDEX {schema_editor.quote_name(name)}")
        cursor.execute(HAS_LZ4)
        if cursor.fetchone():
            cursor.execute(COMPRESS_EVENTS)


class Migration(migrations.Migration):
    dependencies = [("kernel", "0006_purchasing")]

    operations = [migrations.RunPython(tune, migrations.RunPython.noop)]
