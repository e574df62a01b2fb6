import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from kavach_site.terminal import AsJson, KavachCommand
from kernel.errors import InvalidError
from kernel.firewall import screen
from kernel.text import is_storable

MAX_LINE = 2_000_000


class Command(KavachCommand):
    help = "Run the firewall over a file of seller texts."

    def handle(
        self,
        file: Annotated[Path, typer.Argument(help='JSON Lines, each with a "text" field.')],
        as_json: AsJson = False,
    ) -> None:
        scanned, lines = 0, []
        for number, text in _texts(file):
            scanned += 1
            screened = screen(text)
            if screened.quarantined:
                lines.append(number)
                if not as_json:
                    self.say(f"Line {number} ({', '.join(screened.findings)}): {text[:80]!r}")
        self.report(
            {"scanned": scanned, "quarantined": len(lines), "lines": lines},
            f"Scanned {scanned:,}, quarantined {len(lines):,}.",
            as_json=as_json,
        )


def _texts(file: Path) -> Iterator[tuple[int, str]]:
    # Bad bytes are carried as far as their line, so that the error can name it.
    with file.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE + 1), ""), start=1):
            if len(line) > MAX_LINE:
                raise _bad_line(number, f"is over {MAX_LINE:,} characters")
            if line.strip():
                yield number, _text_of(line, number)


def _text_of(line: str, number: int) -> str:
    if not is_storable(line):
        raise _bad_line(number, "is not UTF-8 text; save the file as UTF-8")
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        problem = f"is not JSON ({error.msg}: column {error.pos + 1}); put one object on each line"
        raise _bad_line(number, problem) from None
    except (RecursionError, ValueError):
        raise _bad_line(number, "is nested too deeply or holds too long a number") from None
    text = record.get("text") if isinstance(record, dict) else None
    if not isinstance(text, str):
        raise _bad_line(number, 'is not an object whose "text" is a string')
    return text


def _bad_line(number: int, problem: str) -> InvalidError:
    return InvalidError("invalid_line", f"Line {number} {problem}.", "file")
