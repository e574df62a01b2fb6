"""How PostgreSQL stores the rows that a checkout writes while it holds a wallet's lock."""

from django.db import migrations

SETTINGS = {
    # They are mostly signed tokens, which take long to compress and hardly shrink.
    "kernel_event": "toast_tuple_target = 8160",
    "kernel_order": "toast_tuple_target = 8160",
    # With room on its page, a change of stock leaves the full-text indexes alone.
    "marketplace_product": "fillfactor = 85",
}


def tune(apps, schema_editor):
    if schema_editor.connection.vendor == "postgresql":
        for table, setting in SETTINGS.items():
            schema_editor.execute(f"ALTER TABLE {table} SET ({setting})")


class Migration(migrations.Migration):
    dependencies = [("kernel", "0001_initial")]

    operations = [migrations.RunPython(tune, migrations.RunPython.noop)]
