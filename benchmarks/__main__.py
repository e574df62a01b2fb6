"""`python -m benchmarks [ROW ...]`: measure, print and write benchmarks/results.json."""

import json
import os
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.speed.figures import TARGETS
from benchmarks.speed.isolation import django_start, leave_own_settings_behind

RESULTS = Path(__file__).resolve().with_name("results.json")


def main(
    rows: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(TARGETS)}.")] = None,
) -> None:
    """Measure each row beside its baseline. The exit status is 1 if one misses its target."""
    for name in set(rows or ()) - set(TARGETS):
        raise typer.BadParameter(f"There is no row {name!r}; choose from {', '.join(TARGETS)}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
    results = json.loads(RESULTS.read_text()) if rows and RESULTS.exists() else {}
    missed = False
    with tempfile.TemporaryDirectory(prefix="kavach-bench-") as folder:
        leave_own_settings_behind(Path(folder))
        django_start({"KAVACH_HOME": folder})
        from benchmarks.speed.lab import open_lab
        from benchmarks.speed.rows import MEASURES

        with open_lab(Path(folder)) as lab:
            for name in dict.fromkeys(rows or TARGETS):
                started, target = time.monotonic(), TARGETS[name]
                figure = MEASURES[name](lab)
                missed |= not target.is_met_by(figure.value)
                print(f"{name}: {target.verdict(figure.value)}")
                took = f"Took {time.monotonic() - started:.0f} s at load {os.getloadavg()[0]:.1f}"
                print(*(f"    {note}" for note in (*figure.notes, took)), sep="\n", flush=True)
                results[name] = {"value": round(figure.value, 3), "target": target.limit}
                RESULTS.write_text(json.dumps(results, indent=2) + "\n")
    sys.exit(int(missed))


if __name__ == "__main__":
    typer.run(main)
