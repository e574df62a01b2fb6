"""What a search and the inbox page cost by HTTP, each beside an order on the same server."""

import csv
import io
import json
import random
from collections.abc import Callable
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from statistics import median

from django.conf import settings

from approvals.board import PAGE
from benchmarks.speed import catalog, company
from benchmarks.speed.company import BULK, STAFF, Purchase, Shopper
from benchmarks.speed.figures import Figure, expect, seconds, take_turns
from benchmarks.speed.lab import DATABASES, Lab, Site
from kernel.models import State
from kernel.services.browsing import MAX_RESULTS
from kernel.services.catalog import catalog_import
from kernel.services.errands import errand_start
from marketplace.readers import ReadOptions
from tests.support.processes import PATIENCE

_ROUNDS, _WARM_UP = 30, 3
_SELLER, _PRODUCTS = "wholesaler", 1_000
# Each has over 50 matches.
_QUERIES = ("wireless", "desk lamp", "black", "oak", "a quiet fan", "compact", "steel cabinet")
_PROSE = (
    "The {0} finish wipes clean, and the frame is tested to {n} kg for daily use in a busy office.",
    "Measures {n} x 42 x 18 cm and weighs 2.4 kg; please check the size before you order.",
    "Comes with a {n}-month limited warranty, a quick-start guide and all the fixings you need.",
    "Its {0} design suits reception areas, classrooms and home offices alike.",
    "Made from {n}% recycled material, and packed in cardboard without any plastic.",
    "Features: {0} body, non-slip feet, rounded corners, tool-free assembly in {n} minutes.",
    "Works with Windows, macOS and Linux systems (USB-C cable included, adapter sold separately).",
    "Customers often buy it with our {0} range. Usually ships within {n} hours from stock.",
    "Certified to EN {n}-1. Keep away from direct heat, and do not use abrasive cleaners.",
)

Timed = Callable[[], list[float]]


class Caller:
    """One lasting connection, one request at a time."""

    def __init__(self, site: Site) -> None:
        self._connection = HTTPConnection("127.0.0.1", site.installation.port, timeout=PATIENCE)

    def close(self) -> None:
        self._connection.close()

    def timed(self, path: str, body: str | None, headers: dict[str, str]) -> tuple[float, bytes]:
        answer = bytearray()

        def call() -> None:
            self._connection.request("POST" if body else "GET", path, body, headers)
            answer.extend(self._connection.getresponse().read())

        return seconds(call), bytes(answer)


def search_vs_order(lab: Lab) -> Figure:
    return _beside_an_order(lab, "a search", _searches)


def inbox_vs_order(lab: Lab) -> Figure:
    return _beside_an_order(lab, "the page", _inbox_pages)


def _beside_an_order(lab: Lab, name: str, prepare: Callable[[Site, Caller], Timed]) -> Figure:
    ratios, notes = [], []
    for database in DATABASES:
        with (
            lab.site(database, redis=database == "PostgreSQL") as site,
            closing(Caller(site)) as caller,
        ):
            ready = site.run(company.purchases, _ROUNDS + _WARM_UP)
            rivals: dict[str, Timed] = {
                name: prepare(site, caller),
                "order": partial(_order, caller, ready),
            }
            site.installation.start()
            times = take_turns(rivals, rounds=_ROUNDS, warm_up=_WARM_UP)
        ours, order = (median(times[each]) * 1000 for each in rivals)
        ratios.append(ours / order)
        notes.append(f"{database}: {name} {ours:.1f} ms, an order {order:.1f} ms: {ratios[-1]:.2f}")
    return Figure(max(ratios), notes)


def _order(caller: Caller, ready: list[Purchase]) -> list[float]:
    purchase = ready.pop()
    headers = _as(purchase.shopper) | {"Idempotency-Key": purchase.request.quote_id}
    took, answer = caller.timed("/v1/orders", purchase.request.model_dump_json(), headers)
    expect(json.loads(answer).get("state") == State.SETTLED, f"An order got {answer[:500]!r}")
    return [took]


def _searches(site: Site, caller: Caller) -> Timed:
    site.run(_catalog_import)
    errands = site.run(_errands_start, _ROUNDS + _WARM_UP)

    def search() -> list[float]:
        shopper, errand_id = errands.pop()
        body = json.dumps({"query": _QUERIES[len(errands) % len(_QUERIES)], "seller_id": _SELLER})
        took, answer = caller.timed(f"/v1/errands/{errand_id}/search", body, _as(shopper))
        found = json.loads(answer).get("items", ())
        expect(len(found) == MAX_RESULTS, f"{body} found {len(found)}: {answer[:500]!r}")
        return [took]

    return search


def _catalog_import() -> None:
    """Through the real import, with descriptions as long and as wordy as a shop's."""
    file = io.StringIO()
    rows = csv.writer(file)
    rows.writerow(["sku", "title", "description", "category", "price", "finish", "weight"])
    for number in range(_PRODUCTS):
        product, chance = catalog.product(number), random.Random(number)
        finish = product.attributes["finish"]
        prose = (each.format(finish, n=chance.randint(10, 99)) for each in chance.sample(_PROSE, 4))
        named = [product.sku, product.title, " ".join([product.description, *prose])]
        price, weight = f"{product.price / 100:.2f}", f"{chance.randint(50, 9_000)} g"
        rows.writerow([*named, product.category, price, finish, weight])
    catalog_import(
        actor=company.staff(),
        seller_id=_SELLER,
        content=file.getvalue().encode(),
        filename="catalog.csv",
        options=ReadOptions(currency="USD"),
    )


def _errands_start(how_many: int) -> list[tuple[Shopper, str]]:
    """One for each search, so that all its results are new candidates."""
    shoppers = (company.shoppers()[number % company.WALLETS] for number in range(how_many))
    return [
        (each, errand_start(agent=each.agent, mandate_id=each.mandate.id, goal="Look around").id)
        for each in shoppers
    ]


def _inbox_pages(site: Site, caller: Caller) -> Timed:
    headers = {"Cookie": site.run(_inbox_fill), "Accept": "text/html"}

    def load() -> list[float]:
        took, page = caller.timed("/inbox/", None, headers)
        cards = page.count(b'data-state="AWAITING_APPROVAL"')
        expect(cards == PAGE, f"The inbox shows {cards} cards.")
        return [took]

    return load


def _inbox_fill() -> str:
    """Returns an approver's cookie."""
    for purchase in company.purchases(PAGE, quantity=BULK):
        purchase.submit(State.AWAITING_APPROVAL)
    name = settings.SESSION_COOKIE_NAME
    return f"{name}={company.signed_in(STAFF).cookies[name].value}"


def _as(shopper: Shopper) -> dict[str, str]:
    return {"Authorization": f"Bearer {shopper.api_key}", "Content-Type": "application/json"}
