"""A whole file, from bytes to items."""

from datetime import datetime
from itertools import chain

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol

from marketplace.decimals import currencies
from marketplace.readers import breaks, text
from marketplace.readers.codes import codes_as_skus
from marketplace.readers.conditions import Conditions
from marketplace.readers.formats import COMPLETE
from marketplace.readers.headers import FIELDS
from marketplace.readers.identity import keys_of
from marketplace.readers.layout import Layout, find_table
from marketplace.readers.pricing import Pricing
from marketplace.readers.questions import check_columns
from marketplace.readers.stock import is_none_left, read_stock
from marketplace.readers.table import MAX_UNPACKED_BYTES, too_large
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
_TEXT_LIMITS = {**text.FIELD_LIMITS, "summary": text.MAX_DESCRIPTION}
_SOURCES = {
    "sku": {"sku"},
    "description": {"description", "summary"},
    "category": {"category", "taxonomy"},
    "floor_price": {"floor_price"},
    "stock": {"stock", "availability", "tracker"},
    "unit": {"unit", "pack", "price_unit"},
    "min_quantity": {"min_quantity"},
    "order_multiple": {"order_multiple"},
    "breaks": {"min_quantity"},
    "tax_rate": {"tax_rate"},
    "taxable": {"taxable"},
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
    if "title" not in options.columns:
        layout = codes_as_skus(drafts, layout)
    cut_rows = [draft.row for draft in drafts if _fit_text(draft)]
    COMPLETE[layout.format](drafts, layout)
    _check_inherited_size(drafts)
    left_out = check_columns(drafts, layout, options)
    conditions = Conditions(drafts, layout, options)
    breaks.link_rows(drafts)
    keys = keys_of(drafts)
    pricing = Pricing(
        drafts,
        layout,
        decimal=decimal,
        currency=options.currency,
        usual_currency=usual_currency,
        now=now,
    )
    items, skipped = [], []
    for done, (draft, key) in enumerate(zip(drafts, keys, strict=True)):
        if progress and done % _REPORT_EVERY == 0:
            progress("reading", done, len(drafts))
        try:
            items.append(_item(draft, key, pricing, conditions, options.category))
        except SkipRowError as reason:
            skipped.append(Skipped(draft.row, str(reason)))
    items, skipped, joined = breaks.join_rows(drafts, keys, items, skipped)
    return Catalog(
        format=layout.format,
        columns=layout.columns,
        items=items,
        skipped=skipped,
        notes=[*_notes(layout, pricing, cut_rows, joined), *conditions.notes, *left_out],
        unstated=_unstated(layout, items, options),
        families=frozenset(key.partition(":")[0] for key in keys),
    )


def _fit_text(draft: Draft) -> bool:
    """Turn HTML into text and cut what is too long, before variants inherit it. True if cut."""
    for name in ("description", "summary"):
        if draft[name]:
            draft.fields[name] = text.plain_text(draft[name])
    cut = False
    for values, limits in ((draft.fields, _TEXT_LIMITS), (draft.attributes, {})):
        for name, value in values.items():
            if len(value) > (limit := limits.get(name, text.MAX_ATTRIBUTE_VALUE)):
                values[name], cut = value[:limit], True
    return cut


def _check_inherited_size(drafts: list[Draft]) -> None:
    values = (part.values() for draft in drafts for part in (draft.fields, draft.attributes))
    if sum(map(len, chain.from_iterable(values))) > MAX_UNPACKED_BYTES:
        raise too_large(f"{MAX_UNPACKED_BYTES // 2**20} MB with each variant's text written out")


def _item(draft: Draft, key: str, pricing: Pricing, conditions: Conditions, category: str) -> Item:
    if draft.skip:
        raise SkipRowError(draft.skip)
    if not draft["title"]:
        raise SkipRowError("The row has no title.")
    discount = conditions.discount(draft)
    priced = pricing.price(draft, discount)
    min_quantity = conditions.min_quantity(draft)
    from_units = {conditions.in_units(draft, n): price for n, price in priced.break_prices.items()}
    price, price_breaks = breaks.ladder(min_quantity, priced.price, from_units)
    sold_out = is_none_left(draft["published"])
    stock = 0 if sold_out else read_stock(draft["stock"], draft["availability"])
    return Item(
        row=draft.row,
        key=key,
        sku=draft["sku"],
        title=draft["title"],
        description=draft["description"],
        category=(category or draft["category"])[: text.MAX_LABEL],
        attributes=draft.attributes,
        price=price,
        floor_price=priced.floor_price,
        currency=priced.currency,
        stock=stock and stock // conditions.pieces(draft),
        unit=conditions.unit(draft),
        min_quantity=min_quantity,
        order_multiple=conditions.order_multiple(draft),
        breaks=price_breaks,
        discount=discount,
        tax_rate=conditions.tax_rate(draft),
        price_includes_tax=conditions.price_includes_tax,
    )


def _check(options: ReadOptions) -> None:
    if options.currency and options.currency not in currencies():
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
    if layout.break_fields:
        unstated.discard("breaks")
    if any(item.unit for item in items):
        unstated.discard("unit")
    if any(item.min_quantity > 1 for item in items):
        unstated.discard("min_quantity")
    if all(item.price_includes_tax is None for item in items):
        unstated.add("price_includes_tax")
    return frozenset(unstated)


def _notes(layout: Layout, pricing: Pricing, cut_rows: list[int], joined: int) -> list[str]:
    notes = [layout.note] if layout.note else []
    if cut_rows:
        notes.append(
            f"Over-long text was cut in {len(cut_rows):,} of the rows, first in row {cut_rows[0]}."
        )
    if pricing.timed_sales:
        notes.append(
            f"A sale with an end date sets {pricing.timed_sales:,} of the prices; "
            "import again when it ends."
        )
    if pricing.rounded:
        notes.append(f"After the discount, {pricing.rounded:,} of the prices were rounded half up.")
    if joined:
        notes.append(f"{joined:,} of the rows became quantity breaks of another row's product.")
    return notes
