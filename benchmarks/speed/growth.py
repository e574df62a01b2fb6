"""The same work on two installations, one with ten times the orders and products."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from statistics import median

from django.test import Client

from benchmarks.speed import catalog
from benchmarks.speed.company import BULK, STAFF, purchases, shoppers, signed_in
from benchmarks.speed.figures import Figure, expect, seconds, take_turns
from benchmarks.speed.history import history_grow
from benchmarks.speed.lab import DATABASES, Lab, Site
from kernel.models import State
from kernel.services.browsing import errand_search
from kernel.services.errands import errand_start

SIZES = (10_000, 100_000)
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
    ratios, notes = [], []
    for database in DATABASES:
        with lab.site(database) as small, lab.site(database) as large:
            sites = dict(zip(SIZES, (small, large), strict=True))
            with ThreadPoolExecutor() as both:
                list(both.map(Site.run, sites.values(), [_prepare] * len(sites), sites))
            for name, work in _WORK.items():
                rivals = {size: partial(site.run, work) for size, site in sites.items()}
                times = take_turns(rivals, rounds=_ROUNDS, warm_up=_WARM_UP)
                before, after = (median(times[size]) * 1000 for size in SIZES)
                ratios.append(after / before)
                notes.append(
                    f"{database}, {name}: {before:.1f} to {after:.1f} ms: {ratios[-1]:.2f}"
                )
    return Figure(max(ratios), notes)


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


_WORK: dict[str, Callable[[], list[float]]] = {
    "checkout": _checkouts,
    **{f"search for {query!r}": partial(_search, query) for query in QUERIES},
    "inbox": partial(_page, "/inbox/"),
    "order list": partial(_page, "/admin/kernel/order/"),
}
