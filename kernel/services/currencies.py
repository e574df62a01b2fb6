"""The installation's table of decimals. A row is written once, and no library changes it."""

from pathlib import Path

from django.db import connection, transaction

from kernel.access import SHELL
from kernel.audit import chains
from kernel.models import Currency, Event, Wallet
from kernel.store import locks
from marketplace.decimals import Decimals, decimals_read_from, standard_decimals


def decimals_stored() -> Decimals:
    """Empty where there is no installation. One that is away or out of date raises."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return {}
    if Wallet._meta.db_table not in connection.introspection.table_names():
        return {}
    return dict(Currency.objects.values_list("code", "decimals"))


@transaction.atomic
def currencies_store() -> None:
    """Adds the currencies that the table lacks, and puts each wallet's decimals in its log."""
    stored = decimals_stored()
    new = {code: each for code, each in standard_decimals().items() if code not in stored}
    rows = [Currency(code=code, decimals=decimals) for code, decimals in new.items()]
    Currency.objects.bulk_create(rows, ignore_conflicts=True)
    decimals_read_from(lambda: {**new, **stored})
    for wallet_id in Wallet.objects.values_list("id", flat=True):
        events = Event.objects.filter(chain=chains.chain_name("wallet", wallet_id))
        if not events.filter(body__contains='"decimals":').exists():
            decimals = locks.lock(Wallet, wallet_id).decimals
            chains.record("wallet", wallet_id, "wallet.decimals_stored", SHELL, decimals=decimals)
