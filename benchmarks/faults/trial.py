"""One run from start to verdict: set up, load and strike, come to rest, check."""

import logging
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.faults import checks, outside_checks
from benchmarks.faults.checks import Evidence
from benchmarks.faults.clients import Clients
from benchmarks.faults.controls import HARMS, unnoticed_harms
from benchmarks.faults.journal import Journal
from benchmarks.faults.lines import SENDS, Line, lost, struck
from benchmarks.faults.load import Load
from benchmarks.faults.operator import Operator
from benchmarks.faults.pace import OutOfTimeError, Pace
from benchmarks.faults.plan import Plan
from benchmarks.faults.saboteur import Saboteur
from benchmarks.faults.services import Services
from benchmarks.faults.stack import Stack
from benchmarks.faults.tables import books_read, pending_work

logger = logging.getLogger(__name__)

_REPLY_SECONDS = 60
_STALL_SECONDS = 180  # a dead worker's lease must run out, and may be taken by one that dies too
_LOSES_ONE_COMMIT_IN = 100
_FAULTS = ("Kills", "Outages", "Times that a service")


@dataclass(frozen=True)
class Verdict:
    # By "row: name".
    figures: dict[str, int]
    # For each promise, how it was broken.
    problems: dict[str, list[str]]

    @property
    def ok(self) -> bool:
        return not any(self.problems.values())


def trial_run(plan: Plan, folder: Path, *, embedded: bool, seconds: float) -> Verdict:
    began, pace, journal = time.monotonic(), Pace(seconds), Journal()
    with ExitStack() as cleanup:
        services = Services(journal, cleanup)
        stack = Stack(folder, cleanup, services.settings, embedded=embedded)
        commits = Line("PostgreSQL", journal, every=_LOSES_ONE_COMMIT_IN)
        commits.losing = False
        if not embedded:
            stack.relay_commits(commits, cleanup)
        operator = Operator(stack.desk_address, journal, pace)
        company = _open_for_business(plan, stack, services, operator, pace)
        http = cleanup.enter_context(httpx.Client(timeout=_REPLY_SECONDS, trust_env=False))
        clients = Clients(http, stack.urls, company, journal, pace)
        with Load(plan, services, clients, operator, pace) as load:
            try:
                commits.losing = True
                _strike(plan, Saboteur(stack, clients, operator, pace, plan.seed), pace)
                pace.wait(lambda: stack.ready() and load.placed, "the last orders", 0.5)
                commits.losing = False
                unfinished = _come_to_rest(stack, load, pace)
            except OutOfTimeError as error:
                raise load.failure or error from None
            finally:
                stack.site.kill()  # or the clients would sit out their timeouts
        if load.failure:
            raise load.failure
        evidence = _evidence(plan, stack, services, journal)
        problems = _problems(evidence, stack, seconds) | {"the jobs catch up": unfinished}
        figures = _figures(evidence, stack)
        figures["This run: seconds"] = round(time.monotonic() - began)
    return Verdict(figures, problems)


def _open_for_business(
    plan: Plan, stack: Stack, services: Services, operator: Operator, pace: Pace
) -> dict[str, dict[str, str]]:
    stack.desk.launch()
    pace.wait(lambda: stack.ready(stack.desk), "the desk to open")
    company: dict[str, dict[str, str]] = operator.do(
        "found", limits=plan.limits, rail_items=plan.rail_items, webhook_url=services.accounts.url
    )
    services.accounts.secret = company["secrets"]["webhook"]
    for process in stack.site.processes:
        if process is not stack.desk:
            process.launch()
    pace.wait(stack.ready, "every process to start")
    logger.info("Placing %d orders", plan.orders)
    return company


def _strike(plan: Plan, saboteur: Saboteur, pace: Pace) -> None:
    for number, fault in enumerate(plan.faults, 1):
        saboteur.strike(fault, orders_until=plan.orders * number // (len(plan.faults) + 1))
        logger.info("Step %d of %d, at order %d: %s", number, len(plan.faults), pace.begun, fault)
    pace.allowed = plan.orders


def _come_to_rest(stack: Stack, load: Load, pace: Pace) -> list[str]:
    """The scheduled jobs and the usual rounds must finish what the faults left behind."""
    logger.info("Waiting for the background jobs")
    least, deadline = float("inf"), 0.0
    while True:
        before = load.unfinished  # what ends meanwhile may leave work, and work may start more
        work = pending_work(stack.select) | dict.fromkeys([*before, *load.unfinished], 1)
        if sum(work.values()) < least:
            least, deadline = sum(work.values()), time.monotonic() + _STALL_SECONDS
        if not work or time.monotonic() > deadline:
            return list(work)
        pace.pause(1, ", ".join(work))


def _evidence(plan: Plan, stack: Stack, services: Services, journal: Journal) -> Evidence:
    books = books_read(stack.select)
    orders = {each["purchase_id"]: each["order_id"] for each in books.purchases}
    required = Counter(
        lost(service, call)
        for service, calls in SENDS.items()
        for call in calls
        if not (stack.embedded and service == "PostgreSQL")
    )
    required.update(map(struck, plan.spells))
    outside = services.statements(lambda purchase: orders.get(purchase, purchase))
    return Evidence(books, journal, plan.limits, outside, required)


def _problems(evidence: Evidence, stack: Stack, seconds: float) -> dict[str, list[str]]:
    logger.info("Checking")
    problems = {
        check.__name__.replace("_", " "): list(check(evidence))
        for check in (*checks.CHECKS, *outside_checks.CHECKS)
    }
    if not any(problems.values()):
        problems["the checks notice planted harm"] = list(unnoticed_harms(evidence))
    audit = stack.site.kavach("audit", "verify", check=False, timeout=seconds)
    problems["audit verify passes"] = [audit.err or audit.out] if audit.status else []
    return problems


def _figures(evidence: Evidence, stack: Stack) -> dict[str, int]:
    books, outside = evidence.books, evidence.outside
    events = Counter(sorted(evidence.journal.events))
    faults = (count for name, count in events.items() if name.startswith(_FAULTS))
    resumed = stack.select(
        "SELECT DISTINCT run_id FROM agents_visit WHERE CAST(story AS text) LIKE '%taken over%'"
    )
    return {
        "Orders: in all": len(books.orders),
        **Counter(sorted(f"Orders: {order['state'].lower()}" for order in books.orders)),
        "Faults: in all": sum(faults),
        **Counter(f"Transfers: {each.service}" for each in outside.transfers),
        **Counter(f"Charges: {each.service}" for each in outside.charges),
        "Refunds: in all": len(evidence.journal.refunds),
        **Counter(f"Refunds: {each.service}" for each in outside.refunds),
        "Purchase orders: received": len(set(outside.letters)),
        "Purchase orders: copies": len(outside.letters) - len(set(outside.letters)),
        "Webhook events: received": len(set(outside.events)),
        "Webhook events: copies": len(outside.events) - len(set(outside.events)),
        "Answers: recorded": len(books.answers),
        "Runs: in all": len(books.runs),
        **Counter(f"Runs: {run['exit'] or 'never ended'}" for run in books.runs),
        "Runs: taken over in a shop": len(resumed),
        **events,
        "This run: kinds of planted harm": sum(map(len, HARMS.values())),
    }
