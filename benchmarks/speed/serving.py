"""`kavach serve` under load: its rate of orders, and its memory."""

import json
import subprocess
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from statistics import median
from typing import Any, Self

from benchmarks.speed import company
from benchmarks.speed.company import ORDERS_PER_ERRAND, WALLETS, Purchase, Shopper
from benchmarks.speed.figures import Figure, expect, seconds, take_turns
from benchmarks.speed.lab import DATABASES, Lab, Site
from benchmarks.speed.one_write import table_create
from kernel.terms import Cart
from tests.support.processes import PATIENCE

CONNECTIONS = 16
_ROUNDS, _WARM_UP, _BURST = 7, 2, WALLETS * ORDERS_PER_ERRAND
_ORDERS_BEFORE_WEIGHING = 10_000


class Callers:
    """Threads with a lasting connection each. A richer client would cost more than the baseline."""

    def __init__(self, site: Site) -> None:
        self._port = site.installation.port
        self._own = threading.local()
        self._threads = ThreadPoolExecutor(CONNECTIONS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)

    def rate(self, calls: Sequence[Callable[[], object]]) -> float:
        return len(calls) / seconds(lambda: list(self._threads.map(lambda call: call(), calls)))

    def post(self, path: str, body: str, headers: dict[str, str], status: int) -> bytes:
        if not hasattr(self._own, "connection"):
            self._own.connection = HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE)
        headers = {"Content-Type": "application/json", **headers}
        self._own.connection.request("POST", path, body.encode(), headers)
        response = self._own.connection.getresponse()
        answer: bytes = response.read()
        expect(response.status == status, f"{path} answered {response.status}: {answer[:500]!r}")
        return answer

    def order(self, purchase: Purchase) -> Callable[[], bytes]:
        headers = _as(purchase.shopper) | {"Idempotency-Key": purchase.request.quote_id}
        return partial(self.post, "/v1/orders", purchase.request.model_dump_json(), headers, 201)


def http_vs_one_write(lab: Lab) -> Figure:
    ratios, notes = [], []
    for database in DATABASES:
        settings = {"DJANGO_SETTINGS_MODULE": "benchmarks.speed.settings.one_write"}
        with lab.site(database, redis=database == "PostgreSQL", **settings) as site:
            orders, writes = _rates(site)
        ratios.append(median(ours / theirs for ours, theirs in zip(orders, writes, strict=True)))
        rates = f"{median(orders):.0f} orders a second, {median(writes):.0f} writes"
        notes.append(f"{database}: {rates}: {ratios[-1]:.2f}")
    return Figure(min(ratios), notes)


def _rates(site: Site) -> tuple[list[float], list[float]]:
    site.run(table_create)
    bursts = [site.run(company.purchases, _BURST) for _ in range(_ROUNDS + _WARM_UP)]
    site.installation.start()
    with Callers(site) as callers:
        write = partial(callers.post, "/baseline/notes", '{"text": "Hello"}', {}, 201)

        def orders() -> list[float]:
            # Errand by errand as they came, all the connections would queue on two wallets.
            burst = bursts.pop()
            mixed = (each for n in range(ORDERS_PER_ERRAND) for each in burst[n::ORDERS_PER_ERRAND])
            return [callers.rate([callers.order(each) for each in mixed])]

        rivals = {"orders": orders, "writes": lambda: [callers.rate([write] * 2 * _BURST)]}
        rates = take_turns(rivals, rounds=_ROUNDS, warm_up=_WARM_UP)
    return rates["orders"], rates["writes"]


def embedded_rss_mb(lab: Lab) -> Figure:
    with lab.site("SQLite") as site, Callers(site) as callers:
        shoppers = site.run(company.shoppers)
        pid = site.installation.start().web.child.pid
        at_start = _resident_mb(pid)
        errands = [
            partial(_errand, callers, shoppers[number % WALLETS], company.seller_to_visit(number))
            for number in range(_ORDERS_BEFORE_WEIGHING // ORDERS_PER_ERRAND)
        ]
        rate = callers.rate(errands) * ORDERS_PER_ERRAND
        note = f"{at_start:.0f} MB at the start; {rate:.0f} whole purchases a second"
        return Figure(_resident_mb(pid), [note])


def _errand(callers: Callers, shopper: Shopper, seller_id: str) -> None:
    def post(path: str, status: int = 200, **body: object) -> Any:
        return json.loads(callers.post(path, json.dumps(body), _as(shopper), status))

    started = post("/v1/errands", 201, mandate_id=shopper.mandate.id, goal="Restock the office")
    errand = f"/v1/errands/{started['id']}"
    found = post(f"{errand}/search", seller_id=seller_id)["items"]
    expect(len(found) == ORDERS_PER_ERRAND, f"A search found {len(found)} products.")
    for listing in found:
        lines = [{"product_id": listing["id"], "quantity": 1}]
        quote = post(f"{errand}/offers", seller_id=seller_id, lines=lines)["quote"]
        cart = Cart(**{name: quote[name] for name in Cart.model_fields})
        request = shopper.sign(quote_id=quote["id"], quote_token=quote["token"], cart=cart)
        callers.order(Purchase(shopper, request))()


def _as(shopper: Shopper) -> dict[str, str]:
    return {"Authorization": f"Bearer {shopper.api_key}"}


def _resident_mb(pid: int) -> float:
    kibibytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))
    return kibibytes * 1024 / 1e6
