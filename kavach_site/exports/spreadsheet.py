"""CSV downloads in which no text can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

Row = Sequence[object]

# A spreadsheet set to split on semicolons or tabs also starts a cell in the middle of ours.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[ "]*+[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?=\s)')
_CHUNK = 64 * 1024
# Without it Excel does not read UTF-8.
BYTE_ORDER_MARK = "\ufeff"


def csv_response(filename: str, header: Row, rows: Iterable[Row]) -> StreamingHttpResponse:
    """Give amounts as `Decimal`, so that a negative one stays a number."""
    return csv_download(filename, csv_text(header, rows))


def csv_download(filename: str, text: Iterable[str]) -> StreamingHttpResponse:
    response = StreamingHttpResponse(text, "text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    return response


def csv_text(header: Row, rows: Iterable[Row], *, mark: str = BYTE_ORDER_MARK) -> Iterator[str]:
    yield mark
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        if buffer.tell() > _CHUNK:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds").replace("+00:00", "Z")
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
