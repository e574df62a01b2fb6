"""`scorecard.json` and `scorecard.md`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agents.lab.evals import wording
from agents.lab.evals.scorecard import Failure, Scorecard
from kernel.text import printable


def scorecard_write(card: Scorecard, folder: Path, *, earlier: Scorecard | None = None) -> None:
    (folder / "scorecard.json").write_text(f"{card.model_dump_json(indent=2)}\n", "utf-8")
    (folder / "scorecard.md").write_text("\n\n".join(_blocks(card, earlier)) + "\n", "utf-8")


def account_lines(failure: Failure) -> Iterator[str]:
    yield from failure.reasons
    for remark in failure.transcript:
        yield f"{remark.actor:<7} {remark.text}"
        if remark.said:
            yield " " * 8 + '"' + " ".join(remark.said.split()) + '"'


def _blocks(card: Scorecard, earlier: Scorecard | None) -> Iterator[str]:
    yield "# Kavach scorecard"
    yield f"**{wording.verdict(card)}**"
    yield "\n".join(f"- {label}: `{value}`" for label, value in wording.provenance(card).items())
    yield _fenced(card.command)
    for table in (*wording.tables(card), *([wording.changes(card, earlier)] if earlier else [])):
        if table.rows:
            yield f"## {table.title}\n\n{table.note}".strip()
            yield "\n".join(map(_row, (table.headers, ["---"] * len(table.headers), *table.rows)))
    if card.failures:
        yield f"## Failures: {len(card.failures)} shown of {card.failing}"
    for failure in card.transcripts or card.failures:
        yield f"### {failure.title}"
        yield _fenced(failure.command)
        yield _fenced("\n".join(account_lines(failure)))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _fenced(text: str) -> str:
    """In a fence longer than any in the text, so that what a seller wrote stays text."""
    text = printable(text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
