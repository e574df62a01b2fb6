"""Amounts were read with Babel's display digits, so a currency in use keeps those for good.

Every other currency gets ISO 4217's, from `currencies_store`.
"""

from babel.numbers import get_currency_precision, is_currency
from django.db import migrations, models


def keep_decimals_in_use(apps, schema_editor):
    used = set()
    for model in ("kernel.Wallet", "kernel.Order", "marketplace.Product"):
        used.update(apps.get_model(model).objects.order_by().values_list("currency", flat=True).distinct())
    Currency = apps.get_model("kernel.Currency")
    Currency.objects.bulk_create(
        Currency(code=code, decimals=get_currency_precision(code)) for code in filter(is_currency, used)
    )


class Migration(migrations.Migration):
    dependencies = [("kernel", "0003_wallet_rules_off"), ("marketplace", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Currency",
            fields=[
                ("code", models.CharField(max_length=3, primary_key=True, serialize=False)),
                ("decimals", models.PositiveSmallIntegerField()),
            ],
            options={"abstract": False},
        ),
        migrations.RunPython(keep_decimals_in_use, migrations.RunPython.noop),
    ]
