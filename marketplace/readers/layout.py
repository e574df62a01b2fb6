"""Finding the header row, the format, and what each column is for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from statistics import mode

from marketplace.readers import headers
from marketplace.readers.currencies import currencies_of, marks_in
from marketplace.readers.doubts import doubt_about
from marketplace.readers.table import Row, readings
from marketplace.readers.text import MAX_LABEL, attribute_name, quoted, squeezed
from marketplace.readers.values import CatalogFileError, Column, Draft, ReadOptions

_HEADER_WITHIN = 50
PRICE_FIELDS = ("price", "sale_price", "floor_price", "discount_amount")
_BREAK = "price_from_"
# These describe the goods too, so a mandate can require them.
_ALSO_ATTRIBUTES = ("price_unit", "pack", "unit")
_SALE_FIELDS = {"sale_price", "sale_starts", "sale_ends", "sale_dates"}
_WOOCOMMERCE_TYPE = re.compile(r"(?:simple|variable|variation|grouped|external)(?:, \w+)*")
_WOOCOMMERCE_LEAST_COLUMNS = 30


@dataclass(frozen=True)
class Layout:
    format: str
    columns: list[Column]
    fields: dict[str, int]
    attributes: dict[str, int]
    note: str
    # Columns that fill no field, though their headers suggest that they bear on the sale.
    doubtful: dict[str, int]

    def header(self, field: str) -> str:
        return self.columns[self.fields[field]].header if field in self.fields else ""

    @property
    def break_fields(self) -> dict[str, int]:
        """The quantity at which each column of break prices starts."""
        named = (name for name in self.fields if name.startswith(_BREAK))
        return {name: int(name.removeprefix(_BREAK)) for name in named}

    def currency_marks(self, field: str) -> tuple[str, ...]:
        """The currency in a header such as `Price (EUR)`."""
        return _header_marks(self.header(field))

    def question(self, fault: str) -> CatalogFileError:
        """Stops the import until the user has said what a column is."""
        return _column_error(fault, [column.header for column in self.columns])

    def drafts(self, rows: Iterator[Row]) -> list[Draft]:
        drafts, widths = list[Draft](), []
        places = self.fields | self.doubtful
        for number, cells in rows:
            if not drafts:
                self._check_language(cells)
            widths.append(len(cells))
            cells += [""] * (len(self.columns) - len(cells))
            fields = {name: cells[at] for name, at in places.items() if cells[at]}
            attributes = {name: cells[at] for name, at in self.attributes.items() if cells[at]}
            # Spreadsheets and shops put an apostrophe before a code to keep it text.
            fields["sku"] = fields.get("sku", "").removeprefix("'")
            skip = _SHIFTED if any(cells[len(self.columns) :]) else ""
            drafts.append(Draft(number, (), fields, attributes, skip))
        _skip_misshapen(drafts, widths, len(self.columns))
        return drafts

    def _check_language(self, first_row: list[str]) -> None:
        """Read as a plain table, such an export would put drafts on sale and miss its sales."""
        if (
            self.format == "plain"
            and self.columns[0].header == "ID"
            and len(first_row) >= _WOOCOMMERCE_LEAST_COLUMNS
            and _WOOCOMMERCE_TYPE.fullmatch(first_row[1])
        ):
            raise CatalogFileError(
                "unknown_language",
                "The file is a WooCommerce export whose headers are in a language or a wording "
                "that Kavach does not know. Set the language in the WordPress user's profile to "
                "English, and export it again.",
            )


_SHIFTED = "The row has more cells than the header; a separator in a cell may need quotes."


def _skip_misshapen(drafts: list[Draft], widths: list[int], header_width: int) -> None:
    """An unquoted `1,299.00`, or a file cut off inside `69.99`, would give a wrong price."""
    usual = max(header_width, mode(widths)) if len(widths) > 1 else header_width
    for draft, width in zip(drafts, widths, strict=True):
        if width > usual:
            draft.skip = _SHIFTED
    if len(widths) > 1 and widths[-1] < header_width <= min(widths[:-1]):
        drafts[-1].skip = "The last row has fewer cells than the others; the file may be cut off."


def find_table(raw: bytes, options: ReadOptions) -> tuple[Layout, Iterator[Row]]:
    """The first row that names a title and a price is the header, and settles the separator."""
    nearest: tuple[int, int, list[str]] = (0, 0, [])
    unreadable = None
    for note, rows in readings(raw, options.encoding):
        try:
            for row in islice(rows, _HEADER_WITHIN):
                format_, found = _recognise(row.cells, options)
                if "title" in found and "price" in found:
                    break
                likeness = (len(found), sum(map(bool, row.cells)))
                if likeness > nearest[:2]:
                    nearest = (*likeness, row.cells)
            else:
                continue
        except CatalogFileError as error:
            if error.code != "broken_quotes":  # which may be so only under this separator
                raise
            unreadable = unreadable or error
            continue
        return _layout(format_, row.cells, found, options, note), rows
    if unreadable and nearest[1] < 2:
        raise unreadable
    raise _no_header(nearest[2], options)


def _recognise(cells: list[str], options: ReadOptions) -> tuple[str, dict[str, list[int]]]:
    """The format, and for each field the columns that are equally likely to hold it."""
    ignored = set(map(squeezed, options.ignore))
    names = ["" if squeezed(cell) in ignored else squeezed(cell) for cell in cells]
    format_ = _format_of(set(names))
    found = {
        field: places
        for field, header in options.columns.items()
        if (places := _places_of(header, cells))
    }
    taken = {places[0] for places in found.values()}
    price_names = [name and _price_name(cell) for name, cell in zip(names, cells, strict=True)]
    for field, ranks in _ranked_names(format_).items():
        if field in options.columns:
            continue
        candidates = list(enumerate(price_names if field in PRICE_FIELDS else names))
        for rank in ranks:
            if places := [at for at, name in candidates if name in rank and at not in taken]:
                found[field] = places
                taken.add(places[0])
                break
    # Beside its `Unity`, PrestaShop's unit price is the one per kilogram or litre.
    if "unity" in names and "price" not in options.columns and len(found.get("price", ())) > 1:
        found["price"] = [at for at in found["price"] if names[at] != "unitprice"] or found["price"]
    # Some shops call their only price the sale price. One that has dates is not that.
    if "price" not in {*found, *options.columns} and found.keys() & _SALE_FIELDS == {"sale_price"}:
        found["price"] = found.pop("sale_price")
    return format_, found


def _format_of(names: set[str]) -> str:
    if names & {"handle", "urlhandle"} and names & {"variantprice", "option1value", "urlhandle"}:
        return "shopify"
    if {"name", "regularprice", "type"} <= names or {"parent", "datesalepriceends"} <= names:
        return "woocommerce"
    known = _ranked_names("woocommerce")
    if all(names & set().union(*known[field]) for field in headers.WOOCOMMERCE_ESSENTIALS):
        return "woocommerce"
    return "feed" if {"id", "availability", "link"} <= names else "plain"


@cache
def _ranked_names(format_: str) -> dict[str, list[set[str]]]:
    return {
        field: [set(map(squeezed, rank.split(","))) for rank in names.split(">")]
        for field, names in headers.HEADERS[format_].items()
    }


def _places_of(header: str, cells: list[str]) -> list[int]:
    exact = [at for at, cell in enumerate(cells) if cell == header]
    name = squeezed(header)
    return exact or [at for at, cell in enumerate(cells) if name and squeezed(cell) == name]


def _header_marks(header: str) -> tuple[str, ...]:
    return tuple(mark for mark in marks_in(header[:MAX_LABEL]) if _is_currency_word(mark))


def _is_currency_word(word: str) -> bool:
    return bool(currencies_of(word)) and word not in ("all", "top", "try", "cup", "pen", "ft", "r")


def _price_name(header: str) -> str:
    words = marks_in(header[:MAX_LABEL])
    kept = (w for w in words if not (_is_currency_word(w) or headers.PRICE_QUALIFIERS.fullmatch(w)))
    return squeezed(" ".join(kept))


def _layout(
    format_: str, cells: list[str], found: dict[str, list[int]], options: ReadOptions, note: str
) -> Layout:
    for header in (*options.columns.values(), *options.ignore):
        if not _places_of(header, cells):
            raise _column_error(f"There is no column {quoted(header)}.", cells)
    fields = {field: places[0] for field, places in found.items()}
    for field in PRICE_FIELDS:
        if field in found:
            fields[field] = _only_price_column(field, found[field], cells, options.currency)
    ignored = {at for header in options.ignore for at in _places_of(header, cells)}
    fields |= _break_columns(cells, ignored.union(fields.values())) if format_ == "plain" else {}
    field_at = {at: field for field, at in fields.items()}
    _check_sale_dates(fields, cells, ignored)
    columns, attributes = [], dict[str, int]()
    for at, (header, name) in enumerate(zip(cells, _attribute_names(cells, format_), strict=True)):
        if at in field_at:
            columns.append(Column(header, "field", field_at[at]))
            if field_at[at] in _ALSO_ATTRIBUTES and name:
                attributes.setdefault(name, at)
        elif headers.PRIVATE.search(name):
            columns.append(Column(header, "private"))
        elif not name or at in ignored or headers.BOOKKEEPING.search(name):
            columns.append(Column(header, "ignored"))
        else:
            name = f"{name}_{at + 1}" if name in attributes else name
            attributes[name] = at
            columns.append(Column(header, "attribute", name))
    doubtful = {
        f"column {at}": at
        for at, header in enumerate(cells)
        if at not in field_at and at not in ignored and doubt_about(header)
    }
    return Layout(format_, columns, fields, attributes, note, doubtful)


def break_quantity(header: str) -> int | None:
    match = headers.BREAK_PRICE.fullmatch(header[:MAX_LABEL])
    return int(match[1] or match[2]) if match else None


def _break_columns(cells: list[str], taken: set[int]) -> dict[str, int]:
    starts = {at: break_quantity(header) for at, header in enumerate(cells) if at not in taken}
    return {f"{_BREAK}{start}": at for at, start in starts.items() if start}


def _check_sale_dates(fields: dict[str, int], cells: list[str], ignored: set[int]) -> None:
    """Overlooking the column that ends a sale would make an old sale's price today's."""
    if "sale_price" not in fields or {"sale_starts", "sale_ends"} <= fields.keys():
        return
    settled = ignored.union(fields.values())
    for at, header in enumerate(cells):
        if at not in settled and headers.MAY_DATE_A_SALE.match(attribute_name(header)):
            raise _column_error(
                f"The column {quoted(header)} may say when the sale price counts. Name it with "
                "--column sale_starts=HEADER or sale_ends=HEADER, or leave it out with --ignore.",
                cells,
            )


def _attribute_names(cells: list[str], format_: str) -> list[str]:
    """For each column; empty where it cannot be an attribute."""
    names = list(map(_shopify_attribute if format_ == "shopify" else attribute_name, cells))
    if format_ == "woocommerce" and "regularprice" not in map(squeezed, cells):
        return [name if headers.TRANSLATED_ATTRIBUTES.fullmatch(name) else "" for name in names]
    return names


def _shopify_attribute(header: str) -> str:
    name = attribute_name(re.sub(r"\(product\.metafields\..*", "", header[:MAX_LABEL], flags=re.I))
    return name.removeprefix("google_shopping_").removeprefix("variant_")


def _only_price_column(field: str, places: list[int], cells: list[str], currency: str) -> int:
    in_currency = [
        at
        for at in places
        if any(currency in currencies_of(mark) for mark in _header_marks(cells[at]))
    ]
    if len(in_currency or places) > 1:
        rivals = " or ".join(quoted(cells[at]) for at in places)
        raise _column_error(
            f"The {field} could be {rivals}; choose with --column {field}=HEADER.", cells
        )
    at = (in_currency or places)[0]
    if headers.MINOR_UNITS.search(attribute_name(cells[at])):
        raise _column_error(
            f"The column {quoted(cells[at])} is in minor units; write prices like 12.50.", cells
        )
    return at


def _no_header(cells: list[str], options: ReadOptions) -> CatalogFileError:
    if not cells:
        return CatalogFileError("empty_file", "The file is empty.")
    for header in options.columns.values():
        if not _places_of(header, cells):
            return _column_error(f"There is no column {quoted(header)}.", cells)
    found = _recognise(cells, options)[1]
    missing = [field for field in ("title", "price") if field not in found]
    fixes = " ".join(f"--column {field}=HEADER" for field in missing)
    return _column_error(
        f"No column was recognised as the {' or the '.join(missing)}; use {fixes}.", cells
    )


def _column_error(fault: str, cells: Sequence[str]) -> CatalogFileError:
    found = [cell[:MAX_LABEL] for cell in cells if cell]
    listed = ", ".join(map(quoted, found[:60])) + (", …" if len(found) > 60 else "")
    return CatalogFileError("unknown_columns", f"{fault} Columns found: {listed}.", "column", found)
