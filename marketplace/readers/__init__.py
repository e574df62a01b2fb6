"""Merchants' files as plain values. Nothing here touches the database or the clock."""

from marketplace.readers.catalog import read_catalog
from marketplace.readers.headers import FIELDS
from marketplace.readers.table import MAX_BYTES
from marketplace.readers.values import (
    Catalog,
    CatalogFileError,
    Column,
    Item,
    Progress,
    ReadOptions,
    Skipped,
)

__all__ = [
    "FIELDS",
    "MAX_BYTES",
    "Catalog",
    "CatalogFileError",
    "Column",
    "Item",
    "Progress",
    "ReadOptions",
    "Skipped",
    "read_catalog",
]
