"""`python -m benchmarks.faults`. The exit status is 0 only if every promise held."""

import argparse
import logging
import shutil
import signal
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.faults.clients import SurpriseError
from benchmarks.faults.pace import OutOfTimeError
from benchmarks.faults.plan import FEWEST_ORDERS, plan_draw
from benchmarks.faults.stack import StackError
from benchmarks.faults.trial import Verdict, trial_run

FULL = {"orders": 10_000, "kills": 55, "outages": 3, "seconds": 3_600}
SHORT = {"orders": FEWEST_ORDERS, "kills": 4, "outages": 1, "seconds": 900}
_PROBLEMS_SHOWN = 10


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.faults",
        description="Place orders while processes are killed, servers restart and outside "
        "services fail, then check the books. It starts all of them itself, and touches no other.",
    )
    add = parser.add_argument
    add("--short", action="store_true", help="the small run that CI makes")
    add("--embedded", action="store_true", help="one `kavach serve` on SQLite")
    add("--seed", type=int, default=1, help="decides the orders and the faults")
    add("--orders", type=int, help=f"how many to place; at least {SHORT['orders']}")
    add("--kills", type=int, help="how many processes to kill")
    add("--outages", type=int, help="how often each server and service fails in each way")
    add("--seconds", type=int, help="fail once it has taken this long")
    parser.set_defaults(**SHORT if parser.parse_args().short else FULL)
    arguments = parser.parse_args()
    if arguments.orders < SHORT["orders"]:
        parser.error(f"it takes {SHORT['orders']} orders to be sure of reaching every limit")
    if min(arguments.kills, arguments.outages, arguments.seconds) < 0:
        parser.error("--kills, --outages and --seconds cannot be negative")
    return arguments


def _print(verdict: Verdict) -> None:
    """The figures are the rows of a Markdown table."""
    rows = defaultdict[str, list[str]](list)
    for label, figure in verdict.figures.items():
        row, _, name = label.partition(": ")
        rows[row].append(f"{name} {figure:,}")
    for row, figures in rows.items():
        print(f"| {row} | {'; '.join(figures)} |")
    for promise, problems in verdict.problems.items():
        print(f"{'FAILED' if problems else 'ok':>8}  {promise}")
        for problem in problems[:_PROBLEMS_SHOWN]:
            print(f"{'':>10}- {problem}")


def main() -> int:
    options = vars(_arguments())
    del options["short"]
    seconds = options.pop("seconds")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("benchmarks").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the children end too
    folder = Path(tempfile.mkdtemp(prefix="kavach-faults-"))
    print(f"Seed {options['seed']}. Logs are in {folder}, and are kept on failure.", flush=True)
    try:
        plan = plan_draw(**options)
        verdict = trial_run(plan, folder, embedded=options["embedded"], seconds=seconds)
    except (OutOfTimeError, StackError, SurpriseError) as error:
        print(f"FAILED: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    _print(verdict)
    if verdict.ok:
        shutil.rmtree(folder)
    return 0 if verdict.ok else 1


if __name__ == "__main__":
    sys.exit(main())
