"""Importing a merchant's file: all of it or none, on the seller's audit chain."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import chain, count
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from kernel import clock
from kernel.access import Actor, Role, require_role
from kernel.audit.chains import chain_name, record
from kernel.audit.gate import two_person_on
from kernel.errors import InvalidError
from kernel.models import Event, SellerAccount
from kernel.orders.following import follow_catalog
from kernel.services.changes import ChangePendingError
from kernel.services.common import check_not_merchant
from kernel.services.screening import screen_after_commit
from kernel.services.sellers import seller_add
from kernel.store.locks import lock
from kernel.text import MAX_LABEL, check_id, check_text, make_storable, new_id
from marketplace.changes import ImportPlan, Update, plan_import
from marketplace.fulltext import current_index
from marketplace.models import Product, Seller
from marketplace.readers import Catalog, CatalogFileError, Progress, ReadOptions, read_catalog

_BATCH = 1_000


class UnreadableCatalogError(InvalidError):
    """`headers` holds the columns found, when choosing among them would help."""

    def __init__(self, error: CatalogFileError) -> None:
        super().__init__(error.code, error.message, error.param)
        self.headers = error.headers


@dataclass(frozen=True)
class Counts:
    """Added, updated and unchanged make up imported. Absent products stay on sale."""

    imported: int
    added: int
    updated: int
    unchanged: int
    unlisted: int
    absent: int

    @classmethod
    def of(cls, catalog: Catalog, plan: ImportPlan) -> "Counts":
        imported, added, updated = len(catalog.items), len(plan.added), len(plan.updated)
        unchanged = imported - added - updated
        return cls(imported, added, updated, unchanged, len(plan.unlisted), plan.absent)


@dataclass(frozen=True)
class ImportReport:
    catalog: Catalog
    counts: Counts
    new_seller: bool


def catalog_import(
    *,
    actor: Actor,
    seller_id: str,
    content: bytes,
    filename: str,
    options: ReadOptions,
    checked: bool = False,
    replace: bool = False,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> ImportReport:
    """Add and update the seller's products; `replace` also unlists those not in the file.

    A dry run gives the same report and writes nothing. While saving, `progress` is called inside
    the transaction, so it must not use the database or the network.
    """
    seller = Seller.objects.filter(pk=check_id(seller_id, param="seller")).first()
    require_role(actor, Role.OWNER, sandbox=seller is not None and seller.sandbox)
    if seller:
        check_not_merchant(seller)
    products = Product.objects.filter(seller_id=seller_id).order_by("id")
    catalog = _read(content, options, products, progress)
    source = {"sha256": hashlib.sha256(content).hexdigest(), "columns": dict(options.columns)}

    def plan_for(existing: QuerySet[Product], repeat: bool) -> ImportPlan:
        stem = new_id("prd")[:-5]  # numbered, so that ids sort in the file's order
        return plan_import(
            catalog,
            existing,
            seller_id=seller_id,
            new_ids=(f"{stem}{number:05x}" for number in count()),
            checked=checked,
            replace=replace,
            keep_stock=repeat,  # the same file again must not bring back what has been sold
        )

    if dry_run:
        plan = plan_for(products, _was_imported_last(seller_id, source))
        return ImportReport(catalog, Counts.of(catalog, plan), seller is None)
    if seller is None and two_person_on():
        _ask_for_seller(actor, seller_id)
    with transaction.atomic():
        if not Seller.objects.filter(pk=seller_id).exists():
            seller_add(actor=actor, seller_id=seller_id)
        lock(SellerAccount, seller_id)
        repeat = _was_imported_last(seller_id, source)
        plan = plan_for(products.select_for_update(no_key=True), repeat)
        counts = Counts.of(catalog, plan)
        if not repeat or plan.added or plan.updated or plan.unlisted:
            _save(plan, progress)
            how = {"file": make_storable(filename[:MAX_LABEL]), "checked": checked, **source}
            _log(actor, seller_id, plan, {**how, **asdict(counts), "skipped": len(catalog.skipped)})
            follow_catalog(seller_id)
            screen_after_commit(chain(plan.added, (each.product for each in plan.updated)))
    return ImportReport(catalog, counts, seller is None)


def _ask_for_seller(actor: Actor, seller_id: str) -> None:
    """Outside the import's transaction, so that the request is kept. The file is not."""
    try:
        seller_add(actor=actor, seller_id=seller_id)
    except ChangePendingError as pending:
        pending.message += " Then import the file again."
        raise


def _read(
    content: bytes, options: ReadOptions, products: QuerySet[Product], progress: Progress | None
) -> Catalog:
    check_text(options.category, param="category", limit=MAX_LABEL, required=False)
    currencies = list(products.order_by().values_list("currency", flat=True).distinct())
    usual = currencies[0] if len(currencies) == 1 else ""
    try:
        catalog = read_catalog(
            content, options, now=clock.now(), usual_currency=usual, progress=progress
        )
    except CatalogFileError as error:
        raise UnreadableCatalogError(error) from None
    if not catalog.items:
        examples = " ".join(f"Row {each.row}: {each.reason}" for each in catalog.skipped[:3])
        cause = examples or "It has no rows below the header."
        raise InvalidError("no_products", f"The file has no product to import. {cause}", "file")
    return catalog


def _was_imported_last(seller_id: str, source: Mapping[str, object]) -> bool:
    imports = Event.objects.filter(chain=chain_name("seller", seller_id), action="catalog.imported")
    last = imports.order_by("seq").last()
    return last is not None and all(last.data[name] == value for name, value in source.items())


def _save(plan: ImportPlan, progress: Progress | None) -> None:
    """In plain SQL, as the ORM would hold the locks several times as long."""
    updates = [*plan.updated, *plan.unlisted]
    total = len(plan.added) + len(updates)
    for start in range(0, len(plan.added), _BATCH):
        if progress:
            progress("saving", start, total)
        _insert(plan.added[start : start + _BATCH])
    for start in range(0, len(updates), _BATCH):
        if progress:
            progress("saving", len(plan.added) + start, total)
        _update(updates[start : start + _BATCH])
    if total >= _BATCH:
        current_index().tidy()


def _insert(products: list[Product]) -> None:
    names = [field.attname for field in Product._meta.concrete_fields]
    table = f"marketplace_product ({', '.join(names)})"
    params = [_params(product, names) for product in products]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in params:
                    copy.write_row(row)
        else:  # one statement, because FTS5 writes its index out after each
            values = ", ".join([f"({', '.join(['%s'] * len(names))})"] * len(params))
            cursor.execute(f"INSERT INTO {table} VALUES {values}", list(chain(*params)))


def _update(updates: list[Update]) -> None:
    """Only the columns that changed, so that a new price does not index the text again."""
    alike = defaultdict(list)
    for product, fields in updates:
        alike[fields].append(_params(product, (*fields, "id")))
    with connection.cursor() as cursor:
        for fields, params in alike.items():
            columns = ", ".join(f"{name} = %s" for name in fields)
            cursor.executemany(f"UPDATE marketplace_product SET {columns} WHERE id = %s", params)


def _params(product: Product, names: Iterable[str]) -> list[Any]:
    values = (getattr(product, name) for name in names)
    return [json.dumps(value) if isinstance(value, dict | list) else value for value in values]


def _log(actor: Actor, seller_id: str, plan: ImportPlan, summary: dict[str, object]) -> None:
    record("seller", seller_id, "catalog.imported", actor, **summary)
    for start in range(0, len(plan.marks), _BATCH):
        marks = [change._asdict() for change in plan.marks[start : start + _BATCH]]
        record("seller", seller_id, "catalog.marks_changed", actor, marks=marks)
