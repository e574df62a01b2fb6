"""One run from start to verdict: set up, load and strike, come to rest, check."""

import logging
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.faults.checks import CHECKS, Evidence
from benchmarks.faults.clients import Clients
from benchmarks.faults.controls import unnoticed_harms
from benchmarks.faults.pace import OutOfTimeError, Pace
from benchmarks.faults.plan import Plan
from benchmarks.faults.saboteur import Saboteur
from benchmarks.faults.stack import Stack
from benchmarks.faults.tables import books_read, pending_work

logger = logging.getLogger(__name__)

CLIENTS = 8
_REPLY_SECONDS = 60
_REST_SECONDS = 180  # a dead worker's lease lasts 30 s, and may be taken by one that dies too


@dataclass(frozen=True)
class Verdict:
    figures: dict[str, int]
    # For each promise, how it was broken.
    problems: dict[str, list[str]]

    @property
    def ok(self) -> bool:
        return not any(self.problems.values())


def trial_run(plan: Plan, folder: Path, *, embedded: bool, seconds: float) -> Verdict:
    began, pace = time.monotonic(), Pace(seconds)
    with ExitStack() as cleanup:
        stack = Stack(folder, cleanup, embedded=embedded)
        company = stack.found_company(plan.limits)
        for process in stack.site.processes:
            process.launch()
        pace.wait(stack.ready, "every process to start")
        http = cleanup.enter_context(httpx.Client(timeout=_REPLY_SECONDS, trust_env=False))
        clients = Clients(http, stack.urls, company, pace)
        _load_and_strike(plan, stack, clients, pace)
        unfinished = _come_to_rest(stack, pace)
        stack.site.kill()
        evidence = Evidence(books_read(stack.select), clients.journal, plan.limits)
        problems = _problems(evidence, stack, pace) | {"the jobs catch up": unfinished}
        figures = _figures(evidence, stack) | {"seconds": round(time.monotonic() - began)}
    return Verdict(figures, problems)


def _load_and_strike(plan: Plan, stack: Stack, clients: Clients, pace: Pace) -> None:
    failures: list[BaseException] = []

    def stop_on_failure(errand: Future[None]) -> None:
        if not errand.cancelled() and (failure := errand.exception()):
            failures.append(failure)
            pace.call_off()

    saboteur, pool = Saboteur(stack, clients, pace, plan.seed), ThreadPoolExecutor(CLIENTS)
    try:
        errands = [pool.submit(clients.do_errand, errand) for errand in plan.errands]
        for errand in errands:
            errand.add_done_callback(stop_on_failure)
        for number, fault in enumerate(plan.faults, 1):
            saboteur.strike(fault, orders_until=plan.orders * number // (len(plan.faults) + 1))
            logger.info(
                "Fault %d of %d, at order %d: %s", number, len(plan.faults), pace.begun, fault
            )
        pace.allowed = plan.orders
        pace.wait(lambda: stack.ready() and all(e.done() for e in errands), "the last orders", 0.5)
        for errand in errands:
            errand.result()
    except BaseException as error:
        cause = failures[0] if failures and isinstance(error, OutOfTimeError) else error
        pace.call_off()
        stack.site.kill()  # or the clients would sit out their timeouts
        raise cause from None
    finally:
        pool.shutdown(cancel_futures=True)


def _come_to_rest(stack: Stack, pace: Pace) -> list[str]:
    """Nothing is nudged: the scheduled jobs alone must finish what the faults left behind."""
    logger.info("Waiting for the background jobs")
    deadline = time.monotonic() + _REST_SECONDS
    while (unfinished := pending_work(stack.select)) and time.monotonic() < deadline:
        pace.pause(0.5, "the background jobs")
    return unfinished


def _problems(evidence: Evidence, stack: Stack, pace: Pace) -> dict[str, list[str]]:
    logger.info("Checking")
    problems = {check.__name__.replace("_", " "): list(check(evidence)) for check in CHECKS}
    if not any(problems.values()):
        problems["the checks notice planted harm"] = list(unnoticed_harms(evidence))
    audit = stack.site.kavach("audit", "verify", check=False, timeout=pace.seconds_left)
    problems["audit verify passes"] = [audit.err or audit.out] if audit.status else []
    return problems


def _figures(evidence: Evidence, stack: Stack) -> dict[str, int]:
    books, journal = evidence.books, evidence.journal
    states = Counter(f"orders {order['state'].lower()}" for order in books.orders)
    exits = Counter(f"runs that ended {run['exit'] or 'never'}" for run in books.runs)
    resumed = stack.select(
        "SELECT DISTINCT run_id FROM agents_visit WHERE CAST(story AS text) LIKE '%taken over%'"
    )
    return {
        "orders": len(books.orders),
        **dict(sorted(states.items())),
        "answers": len(books.answers),
        "runs": len(books.runs),
        **dict(sorted(exits.items())),
        "runs taken over in a shop": len(resumed),
        **dict(sorted(Counter(journal.events).items())),
    }
