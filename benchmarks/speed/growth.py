"""The same work on two installations, one with ten times the orders and products."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from itertools import product
from statistics import median

from django.test import Client

from benchmarks.speed import catalog
from benchmarks.speed.company import BULK, STAFF, purchases, shoppers, signed_in
from benchmarks.speed.figures import Figure, expect, seconds, take_turns
from benchmarks.speed.history import history_grow
from benchmarks.speed.hourly import hour_check, hour_pass
from benchmarks.speed.lab import DATABASES, Database, Lab
from kernel.models import State
from kernel.services.browsing import errand_search
from kernel.services.errands import errand_start

Work = Callable[[], list[float]]
# Milliseconds at each size, by database and kind of work.
Medians = dict[tuple[Database, str], tuple[float, float]]

SIZES = (10_000, 100_000)
NEW_ORDERS = 1_000
_HOURLY, _HOURLY_ROUNDS = "hourly check", 3
_ROUNDS, _WARM_UP, _WAITING = 11, 2, 20
QUERIES = (
    catalog.product(7).title,
    catalog.product(7).sku,
    "chair",
    "wireless keyboard",
    "black ergonomic oak desk",
    "quiet bamboo fan with a remote control",  # no product has all of these words
    "submarine",  # nor this one
)


def growth(lab: Lab) -> Figure:
    return _figure({key: pair for key, pair in _medians(lab).items() if key[1] != _HOURLY})


def hourly_growth(lab: Lab) -> Figure:
    return _figure({key: pair for key, pair in _medians(lab).items() if key[1] == _HOURLY})


def _figure(medians: Medians) -> Figure:
    notes = [
        f"{database}, {name}: {before:,.1f} to {after:,.1f} ms: {after / before:.2f}"
        for (database, name), (before, after) in medians.items()
    ]
    return Figure(max(after / before for before, after in medians.values()), notes)


@cache
def _medians(lab: Lab) -> Medians:
    """For both rows, as building the histories takes longer than all the measuring."""
    medians: Medians = {}
    with ExitStack() as stack, ThreadPoolExecutor() as together:
        sites = {key: stack.enter_context(lab.site(key[0])) for key in product(DATABASES, SIZES)}
        list(together.map(lambda key: sites[key].run(_prepare, key[1]), sites))
        for database, (name, work) in product(DATABASES, _WORK.items()):
            rivals = {size: partial(sites[database, size].run, work) for size in SIZES}
            medians[database, name] = _race(rivals, rounds=_ROUNDS, warm_up=_WARM_UP)
        placed = together.map(lambda site: site.run(hour_pass, NEW_ORDERS), sites.values())
        marks = dict(zip(sites, placed, strict=True))
        for database in DATABASES:
            rivals = {
                size: partial(sites[database, size].run, hour_check, marks[database, size])
                for size in SIZES
            }
            medians[database, _HOURLY] = _race(rivals, rounds=_HOURLY_ROUNDS, warm_up=0)
    return medians


def _race(rivals: Mapping[int, Work], *, rounds: int, warm_up: int) -> tuple[float, float]:
    times = take_turns(rivals, rounds=rounds, warm_up=warm_up)
    before, after = (median(times[size]) * 1000 for size in SIZES)
    return before, after


def _prepare(size: int) -> None:
    logging.disable(logging.INFO)  # a line for each page would bury the results
    history_grow(size)
    for purchase in purchases(_WAITING, quantity=BULK):
        purchase.submit(State.AWAITING_APPROVAL)


def _checkouts() -> list[float]:
    return [seconds(purchase.submit) for purchase in purchases(10)]


def _search(query: str) -> list[float]:
    shopper = shoppers()[0]
    errand = errand_start(agent=shopper.agent, mandate_id=shopper.mandate.id, goal="Look around")
    return [seconds(lambda: errand_search(agent=shopper.agent, errand_id=errand.id, query=query))]


@cache
def _browser() -> Client:
    return signed_in(STAFF)


def _page(path: str) -> list[float]:
    def load() -> None:
        expect(b"ord_" in _browser().get(path).content, f"{path} shows no order.")

    return [seconds(load)]


_WORK: dict[str, Work] = {
    "checkout": _checkouts,
    **{f"search for {query!r}": partial(_search, query) for query in QUERIES},
    "inbox": partial(_page, "/inbox/"),
    "order list": partial(_page, "/admin/kernel/order/"),
}
