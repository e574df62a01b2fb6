"""A whole file, from bytes to items."""

from datetime import datetime

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, is_currency

from marketplace.readers import text
from marketplace.readers.formats import COMPLETE
from marketplace.readers.headers import FIELDS
from marketplace.readers.identity import keys_of
from marketplace.readers.layout import Layout, find_table
from marketplace.readers.pricing import Pricing
from marketplace.readers.stock import read_stock
from marketplace.readers.values import (
    Catalog,
    CatalogFileError,
    Draft,
    Item,
    Progress,
    ReadOptions,
    Skipped,
    SkipRowError,
)

_REPORT_EVERY = 2_000
_SOURCES = {
    "sku": {"sku"},
    "description": {"description", "summary"},
    "category": {"category", "taxonomy"},
    "floor_price": {"floor_price"},
    "stock": {"stock", "availability", "tracker"},
}


def read_catalog(
    raw: bytes,
    options: ReadOptions,
    *,
    now: datetime,
    usual_currency: str = "",
    progress: Progress | None = None,
) -> Catalog:
    """Every row below the header becomes an item or is skipped with a reason.

    `usual_currency` is assumed where neither the file nor the options settle it.
    """
    _check(options)
    decimal = _decimal_mark(options.locale)
    layout, rows = find_table(raw, options)
    drafts = layout.drafts(rows)
    COMPLETE[layout.format](drafts, layout)
    keys = keys_of(drafts)
    pricing = Pricing(
        drafts,
        layout,
        decimal=decimal,
        currency=options.currency,
        usual_currency=usual_currency,
        now=now,
    )
    items, skipped, cut_rows = [], [], list[int]()
    for done, (draft, key) in enumerate(zip(drafts, keys, strict=True)):
        if progress and done % _REPORT_EVERY == 0:
            progress("reading", done, len(drafts))
        try:
            items.append(_item(draft, key, pricing, options.category, cut_rows))
        except SkipRowError as reason:
            skipped.append(Skipped(draft.row, str(reason)))
    return Catalog(
        format=layout.format,
        columns=layout.columns,
        items=items,
        skipped=skipped,
        notes=_notes(layout, pricing, cut_rows),
        unstated=_unstated(layout, items, options),
        families=frozenset(key.partition(":")[0] for key in keys),
    )


def _item(draft: Draft, key: str, pricing: Pricing, category: str, cut_rows: list[int]) -> Item:
    def within(limit: int, value: str) -> str:
        if len(value) > limit and draft.row not in cut_rows[-1:]:
            cut_rows.append(draft.row)
        return value[:limit]

    if draft.skip:
        raise SkipRowError(draft.skip)
    if not draft["title"]:
        raise SkipRowError("The row has no title.")
    priced = pricing.price(draft)
    return Item(
        row=draft.row,
        key=key,
        price=priced.price,
        floor_price=priced.floor_price,
        currency=priced.currency,
        stock=read_stock(draft["stock"], draft["availability"]),
        sku=within(text.MAX_LABEL, draft["sku"]),
        title=within(text.MAX_TITLE, draft["title"]),
        description=within(text.MAX_DESCRIPTION, text.plain_text(draft["description"])),
        category=within(text.MAX_LABEL, category or draft["category"]),
        attributes={
            name: within(text.MAX_ATTRIBUTE_VALUE, value)
            for name, value in draft.attributes.items()
        },
    )


def _check(options: ReadOptions) -> None:
    if options.currency and not is_currency(options.currency):
        message = f"{text.quoted(options.currency)} is not an ISO 4217 currency code, such as USD."
        raise CatalogFileError("unknown_currency", message, "currency")
    for field in options.columns:
        if field not in FIELDS:
            message = f"There is no field {text.quoted(field)}; choose from {', '.join(FIELDS)}."
            raise CatalogFileError("unknown_field", message, "column")
    try:
        "".encode(options.encoding or "utf-8")
    except (LookupError, ValueError):
        message = f"{text.quoted(options.encoding)} is not an encoding, such as windows-1251."
        raise CatalogFileError("unknown_encoding", message, "encoding") from None


def _decimal_mark(locale: str) -> str | None:
    try:
        return get_decimal_symbol(Locale.parse(locale.replace("-", "_"))) if locale else None
    except (UnknownLocaleError, ValueError):
        message = f"{text.quoted(locale)} is not a locale, such as en_US or de_DE."
        raise CatalogFileError("unknown_locale", message, "locale") from None


def _unstated(layout: Layout, items: list[Item], options: ReadOptions) -> frozenset[str]:
    unstated = {field for field, sources in _SOURCES.items() if sources.isdisjoint(layout.fields)}
    if options.category:
        unstated.discard("category")
    if not layout.attributes and not any(item.attributes for item in items):
        unstated.add("attributes")
    return frozenset(unstated)


def _notes(layout: Layout, pricing: Pricing, cut_rows: list[int]) -> list[str]:
    notes = []
    if layout.sheet:
        notes.append(f"Only the sheet {text.quoted(layout.sheet)} was read.")
    if cut_rows:
        notes.append(
            f"Over-long text was cut in {len(cut_rows):,} of the rows, first in row {cut_rows[0]}."
        )
    if pricing.timed_sales:
        notes.append(
            f"A sale with an end date sets {pricing.timed_sales:,} of the prices; "
            "import again when it ends."
        )
    return notes
