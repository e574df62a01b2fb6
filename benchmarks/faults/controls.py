"""Shows that the checks can fail: each must notice harm done to a copy of the real evidence."""

import pickle
from collections.abc import Callable, Iterator

from benchmarks.faults import checks, plan
from benchmarks.faults.checks import Check, Evidence
from benchmarks.faults.tables import Row

Harm = Callable[[Evidence], object]


def _receipted(evidence: Evidence) -> Row:
    """A paid order whose receipt a client holds."""
    order_id = next(seen.id for seen in evidence.journal.sightings if seen.receipt)
    return next(order for order in evidence.books.orders if order["id"] == order_id)


def _pay_again(evidence: Evidence) -> None:
    entries = evidence.books.entries
    entries.append(next(entry for entry in entries if entry["order_id"]))


def _buy_again(evidence: Evidence) -> None:
    run = next(run for run in evidence.books.runs if run["order_id"])
    _receipted(evidence)["errand_id"] = run["errand_id"]


def _halve(limits: dict[str, int], subject: str) -> None:
    limits[subject] //= 2


HARMS: dict[Check, dict[str, Harm]] = {
    checks.nothing_acknowledged_is_lost: {
        "a lost order": lambda e: e.books.orders.remove(_receipted(e)),
        "a payment undone": lambda e: _receipted(e).update(state="EXPIRED"),
        "lost answers": lambda e: e.books.answers.clear(),
        "a lost run": lambda e: e.books.runs.pop(),
    },
    checks.nothing_is_paid_twice: {
        "a second ledger entry": _pay_again,
        "a second order under one key": lambda e: e.books.orders.append(e.books.orders[0]),
    },
    checks.no_limit_is_exceeded: {
        "an overdrawn wallet": lambda e: _halve(e.limits.funds, plan.SHORT_OF_FUNDS),
        "an overspent mandate": lambda e: _halve(e.limits.mandate_budget, plan.SHORT_OF_BUDGET),
        "too much unreviewed": lambda e: _halve(e.limits.unreviewed, plan.WATCHED),
        "oversold stock": lambda e: e.limits.stock.update(dict.fromkeys(e.limits.stock, 0)),
    },
    checks.no_rule_is_skipped: {
        "payments without approval": lambda e: e.books.answers.clear(),
        "an altered cart paid": lambda e: e.journal.altered_carts.append(
            _receipted(e)["idempotency_key"]
        ),
    },
    checks.no_hold_is_orphaned: {
        "an open hold": lambda e: e.books.holds[0].update(status="open"),
        "a cent left held": lambda e: e.books.wallets[0].update(held=1),
        "a unit left reserved": lambda e: e.books.products[0].update(reserved=1),
    },
    checks.the_counters_add_up: {
        "a wrong balance": lambda e: e.books.wallets[0].update(balance=-1),
    },
    checks.every_run_ends_and_buys_at_most_once: {
        "a run that hangs": lambda e: e.books.runs[0].update(done=False),
        "a run that buys twice": _buy_again,
    },
    checks.no_reply_is_a_server_error: {"a 500": lambda e: e.journal.surprises.append("500")},
    checks.the_load_reached_the_limits: {"nothing paid": lambda e: e.books.paid.clear()},
}


def unnoticed_harms(evidence: Evidence) -> Iterator[str]:
    """Meant for evidence that has passed every check."""
    original = pickle.dumps(evidence)
    for check in checks.CHECKS:
        for name, harm in HARMS[check].items():
            harmed = pickle.loads(original)
            harm(harmed)
            if not any(check(harmed)):
                yield f"{name} went unnoticed"
