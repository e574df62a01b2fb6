"""Terminal output in which text from users, sellers and agents stays text."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any

from rich import box
from rich.console import Console, ConsoleOptions, ConsoleRenderable, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.segment import Segment
from rich.table import Column, Table

from kernel.text import printable


class TextConsole(Console):
    """Reads no markup and passes on no escape code. Style with `rich.text.Text`.

    Rich reads markup in a panel's title whatever the console says, so pass a `Text` there.
    """

    def __init__(self, file: IO[str] | None = None, **options: Any) -> None:
        super().__init__(file=file, markup=False, emoji=False, highlight=False, **options)

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else segment._replace(text=printable(segment.text))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Call it with (done, total) and, if that changes, the label. Only a terminal shows it."""
    console = TextConsole(sys.stderr)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    hidden = not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total, label=label: bar.update(
            task, completed=done, total=total, description=label
        )


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Long cells fold, because an id that is cut short cannot be copied."""
    columns = (Column(header, overflow="fold") for header in headers)
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        grid.add_row(*map(_cell, row))
    return grid


def fields(values: Mapping[str, object]) -> Table:
    """One record, as a label and a value on each line."""
    grid = Table.grid(Column(style="bold"), Column(overflow="fold"), padding=(0, 2))
    for label, value in values.items():
        grid.add_row(label, _cell(value))
    return grid


def filled_fields(values: Mapping[str, object]) -> Table:
    return fields({label: value for label, value in values.items() if value})


def _cell(value: object) -> RenderableType:
    if isinstance(value, ConsoleRenderable):
        return value
    return "-" if value is None else str(value)
