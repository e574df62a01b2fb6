from datetime import UTC, datetime

import pytest

from marketplace.readers import CatalogFileError, ReadOptions, read_catalog

NOW = datetime(2030, 6, 15, 12, tzinfo=UTC)


def read(content, *, currency="USD", usual_currency="", **options):
    raw = content.encode() if isinstance(content, str) else content
    options = ReadOptions(currency=currency, **options)
    return read_catalog(raw, options, now=NOW, usual_currency=usual_currency)


def refusal(content, **options):
    with pytest.raises(CatalogFileError) as caught:
        read(content, **options)
    return caught.value.message


def values(catalog, *names):
    rows = [tuple(getattr(item, name) for name in names) for item in catalog.items]
    return rows if len(names) > 1 else [row[0] for row in rows]


def reasons(catalog):
    return {skipped.row: skipped.reason for skipped in catalog.skipped}
