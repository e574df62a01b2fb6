"""From bytes to rows of text, whether the file is CSV, TSV or an xlsx workbook."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from marketplace.readers.text import quoted
from marketplace.readers.values import CatalogFileError

MAX_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_ROWS = 250_000
MAX_COLUMNS = 1_000
MAX_CELLS = 20_000_000

_MAX_LINES = 2**20  # a spreadsheet may save all of its empty rows
_SEPARATORS = ",;\t|"
_FILLED_CELL = re.compile(rb'\br="([A-Z]{1,3})([0-9]{1,7})"[^<>]{0,200}(?<!/)>')
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"<?xml": "XML",
    b"[{": "JSON",
    b'{"': "JSON",
}


class Number(str):
    """A workbook's numeric cell: its point is a decimal point, whatever the locale."""

    __slots__ = ()


class Row(NamedTuple):
    number: int
    cells: list[str]


def readings(raw: bytes, encoding: str = "") -> Iterator[tuple[str, Iterator[Row]]]:
    """Each way to see the file as a table: every sheet or every separator, with a note on it."""
    if len(raw) > MAX_BYTES:
        raise too_large(f"{MAX_BYTES // 2**20} MB")
    for magic, kind in _NOT_TABLES.items():
        if raw.startswith(magic):
            raise CatalogFileError("not_a_table", f"The file is {kind}; save it as CSV or xlsx.")
    if raw.startswith(b"PK\x03\x04"):
        yield from _sheets(raw)
        return
    decoded = UnicodeDammit(raw, user_encodings=[encoding or "utf-8", "windows-1252"])
    text, used = (decoded.unicode_markup or "").replace("\x00", ""), decoded.original_encoding
    note = f"The text was read as {used}; if letters look wrong, use --encoding."
    as_expected = (used or "utf").startswith("utf") or used == encoding.lower()
    for separator in _SEPARATORS:
        yield "" if as_expected else note, _filled(_records(text, separator))


def _records(text: str, separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BYTES)
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n|\Z)", text))
    # Strict, because a quote that is never closed would silently swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            yield [cell.strip().replace("\r\n", "\n") for cell in record]
            line = reader.line_num + 1
    except csv.Error:
        raise CatalogFileError(
            "broken_quotes",
            f"The row that starts on line {line} has a quotation mark out of place, or the file "
            'is cut off. Inside a quoted cell, write a quotation mark twice ("").',
        ) from None


def _sheets(raw: bytes) -> Iterator[tuple[str, Iterator[Row]]]:
    try:
        _check_workbook_size(raw)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                rows = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                note = f"Only the sheet {quoted(sheet.name)} was read."
                yield (
                    note if len(workbook.sheet_names) > 1 else "",
                    _filled([_as_text(cell) for cell in row] for row in rows),
                )
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        RuntimeError,
        EOFError,
        ValueError,
    ):
        raise CatalogFileError(
            "not_a_table", "The file is damaged, or an archive that is not an xlsx workbook."
        ) from None


def _check_workbook_size(raw: bytes) -> None:
    """A sheet is loaded as one full rectangle, so one far-off cell could exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        archive.getinfo("xl/workbook.xml")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise too_large(f"{MAX_UNPACKED_BYTES // 2**20} MB once unpacked")
        for name in archive.namelist():
            if "worksheets/" in name:
                columns, height = set(), 0
                for cell in _FILLED_CELL.finditer(archive.read(name)):
                    columns.add(cell[1])
                    height = max(height, int(cell[2]))
                if max(map(_column_number, columns), default=0) * height > MAX_CELLS:
                    raise too_large(f"{MAX_CELLS:,} cells, counting empty ones")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * pow(26, place) for place, letter in enumerate(reversed(letters)))


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return Number(f"{cell:.15g}")  # the precision that spreadsheets show
    return str(cell).replace("\x00", "").strip()


def _filled(records: Iterable[list[str]]) -> Iterator[Row]:
    rows, width = 0, 1
    for number, record in enumerate(records, 1):
        if number > _MAX_LINES:
            raise too_large(f"{_MAX_LINES:,} rows, counting empty ones")
        if any(record):
            rows, width = rows + 1, max(width, min(len(record), MAX_COLUMNS))
            if rows * width > MAX_CELLS:
                raise too_large(f"{MAX_CELLS:,} cells, counting empty ones")
            if rows > MAX_ROWS:
                raise too_large(f"{MAX_ROWS:,} rows")
            if any(record[MAX_COLUMNS:]):
                raise too_large(f"{MAX_COLUMNS:,} columns")
            yield Row(number, record[:MAX_COLUMNS])


def too_large(limit: str) -> CatalogFileError:
    return CatalogFileError("file_too_large", f"The file is over the limit of {limit}; split it.")
