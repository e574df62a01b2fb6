"""Agents and approvers, who know Kavach only by its HTTP API and retry as its docs tell them to."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from typing import Any

import httpx

from benchmarks.faults.journal import Answer, Journal, Sighting
from benchmarks.faults.lines import Line
from benchmarks.faults.pace import Pace
from benchmarks.faults.plan import APPROVERS, CARD, HASTY, RAILS, RUN_GOAL, Errand, Purchase

Json = dict[str, Any]

_BACKOFF_SECONDS = 0.2


class SurpriseError(Exception):
    """A reply that leaves a client with no way to go on."""


def at_once(*calls: Callable[[], Any]) -> list[Any]:
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


class Clients:
    def __init__(
        self, http: httpx.Client, urls: list[str], company: Json, journal: Journal, pace: Pace
    ) -> None:
        self.journal = journal
        # The freeze that is known to be in force on a wallet, by a name of its own.
        self.freezes: dict[str, str] = {}
        self._http, self._urls, self._pace = http, cycle(urls), pace
        self._line = Line("Kavach", journal)
        self._secrets, self._mandates = company["secrets"], company["mandates"]

    def do_errand(self, errand: Errand, follow: Callable[[Purchase, Json], None]) -> None:
        errand_id = self.open_errand(errand)
        for purchase in errand.purchases:
            self._pace.take_turn()
            order = self.buy(errand.agent, errand_id, purchase)
            if purchase.story:
                follow(purchase, order)
        if errand.with_run:
            self.start_run(errand.agent, key=f"run-{errand_id}")

    def open_errand(self, errand: Errand) -> str:
        mandate = self._mandates[f"{errand.agent}/{errand.wallet}"]
        terms = {"mandate_id": mandate, "goal": "Restock", "budget": errand.budget}
        errand_id: str = self._post(errand.agent, "/errands", terms, expect={201}).json()["id"]
        if errand.budget:
            self.journal.errand_budgets[errand_id] = errand.budget
        searches: list[Json] = [{"query": "paper"}]
        if errand.wallet in RAILS:
            sellers = {each.item.seller for each in errand.purchases if errand.wallet != CARD}
            searches = [{"query": "toner", "seller_id": seller} for seller in sellers]
        for search in searches:
            self._post(errand.agent, f"/errands/{errand_id}/search", search)
        return errand_id

    def buy(self, agent: str, errand_id: str, purchase: Purchase) -> Json:
        """Returns the order as checkout first showed it, after seeing to any approval."""
        cart = self.quoted_cart(agent, errand_id, purchase)
        if purchase.trick == "alter_cart":
            cart |= {"shipping": 1, "total": cart["total"] + 1}
            self.journal.altered_carts.append(purchase.key)
        keys = {
            "twin": [purchase.key, purchase.key],
            "reuse_quote": [purchase.key, f"{purchase.key}-again"],
        }.get(purchase.trick, [purchase.key])
        orders: list[Json] = at_once(*(partial(self.order, agent, cart, key) for key in keys))
        waiting = {each["id"]: each for each in orders if each["state"] == "AWAITING_APPROVAL"}
        for order in waiting.values():
            self._race_to_answer(order, purchase)
        return orders[0]

    def start_run(self, agent: str, key: str) -> None:
        terms = {"mandate_id": self._mandates[f"{agent}/{HASTY}"], "goal": RUN_GOAL}
        reply = self._post(agent, "/runs", terms, key, {202, 403})
        if reply.is_success:
            self.journal.runs.append(reply.json()["id"])
        elif reply.json()["code"] != "limit_reached":  # runs pile up while the workers are down
            raise SurpriseError(reply.text)

    def look_at(self, order: Json) -> Json:
        return self._note_order(self.send("GET", f"/v1/orders/{order['id']}", order["agent_id"]))

    def quoted_cart(self, agent: str, errand_id: str, purchase: Purchase) -> Json:
        item, quantity = purchase.item, purchase.quantity
        if item.seller.startswith(CARD):
            claim = {
                "url": f"https://{item.seller}.example/cart",
                "lines": [{"title": "Toner", "quantity": quantity, "unit_price": item.price}],
                "total": purchase.total,
                "currency": RAILS[CARD],
            }
            quote = self._post(agent, f"/errands/{errand_id}/claims", claim, expect={201}).json()
        else:
            lines = [{"product_id": item.id, "quantity": quantity}]
            offer = {"seller_id": item.seller, "lines": lines}
            quote = self._post(agent, f"/errands/{errand_id}/offers", offer).json()["quote"]
        fields = ("lines", "tax", "shipping", "total", "currency")
        return {"quote_id": quote["id"], **{name: quote[name] for name in fields}}

    def order(self, agent: str, cart: Json, key: str) -> Json:
        freezes = self.freezes.copy()
        order = self._note_order(self._post(agent, "/orders", cart, key, {201, 202, 402}))
        if (freeze := freezes.get(order["wallet_id"])) and freeze in self.freezes.values():
            self.journal.placed_while_frozen.append(key)
        return order

    def _race_to_answer(self, order: Json, purchase: Purchase) -> None:
        if purchase.rival == "silence":
            return
        first, second, third = APPROVERS
        last = partial(self._answer, order, third, approved=purchase.rival != "denial")
        at_once(
            partial(self._answer, order, first, approved=True),
            partial(self._answer, order, second, approved=True),
            partial(self._cancel, order) if purchase.rival == "cancellation" else last,
        )

    def _answer(self, order: Json, by: str, *, approved: bool) -> None:
        answer = {"approved": approved, "digest": order["approval"]["digest"]}
        reply = self._post(by, f"/approvals/{order['id']}/answer", answer, expect={200, 409})
        if reply.is_success:
            self._note_order(reply)
        if reply.is_success or reply.json()["code"] == "already_answered":
            self.journal.answers.append(Answer(order["id"], by, approved))
        else:
            self.journal.events.append("Answers: too late")

    def _cancel(self, order: Json) -> None:
        reply = self._post(
            order["agent_id"], f"/orders/{order['id']}/cancel", {}, expect={200, 409}
        )
        if reply.is_success:
            self._note_order(reply)

    def _note_order(self, reply: httpx.Response) -> Json:
        order: Json = reply.json()
        reasons = order["approval"]["reasons"] if order["approval"] else []
        self.journal.sightings.append(
            Sighting(
                id=order["id"],
                key=order["idempotency_key"],
                state=order["state"],
                total=order["total"],
                receipt=order["receipt"] or "",
                codes=tuple(each["code"] for each in order["violations"] + reasons),
            )
        )
        return order

    def _post(
        self, who: str, path: str, body: Json, key: str = "", expect: Collection[int] = (200,)
    ) -> httpx.Response:
        return self.send("POST", f"/v1{path}", who, key=key, expect=expect, json=body)

    def send(
        self,
        method: str,
        path: str,
        who: str = "",
        *,
        key: str = "",
        expect: Collection[int] = (200,),
        **body: Any,
    ) -> httpx.Response:
        """Sends the same request to each web process in turn, until one of them answers it."""
        headers = {"Authorization": f"Bearer {self._secrets[who]}"} if who else {}
        headers |= {"Idempotency-Key": key} if key else {}
        retried, call = False, path.rpartition("/")[2] if method == "POST" else ""
        while True:
            reply = self.send_once(method, path, headers=headers, **body)
            if reply is not None and reply.status_code not in expect:
                self._note_failure(reply)
            elif reply is not None and not (reply.is_success and self._line.loses(call)):
                if retried and "Idempotent-Replayed" in reply.headers:
                    self.journal.events.append("Requests: retried and found done")
                return reply
            retried = True
            self._pace.pause(_BACKOFF_SECONDS, f"a reply to {method} {path}")

    def send_once(self, method: str, path: str, **request: Any) -> httpx.Response | None:
        try:
            return self._http.request(method, next(self._urls) + path, **request)
        except httpx.ConnectError:
            return None
        except httpx.TransportError:
            self.journal.events.append("Requests: cut off")
            return None

    def notify(self, path: str, body: bytes, headers: dict[str, str]) -> Json | None:
        """A service's webhook, which is tried once. Returns the reply if it is a 200."""
        reply = self.send_once("POST", path, content=body, headers=headers)
        if reply is None:
            return None
        if reply.is_success:
            return dict(reply.json())
        self._note_failure(reply)
        return None

    def _note_failure(self, reply: httpx.Response) -> None:
        if reply.status_code in (429, 503):
            self.journal.events.append(f"Requests: answered with {reply.status_code}")
            return
        if reply.status_code == 403 and reply.json()["code"] == "frozen":
            self.journal.events.append("Requests: put off by a freeze")
            return
        surprise = f"{reply.url.path} gave {reply.status_code}: {reply.text[:200]!r}"
        if not reply.is_server_error:
            raise SurpriseError(surprise)
        self.journal.surprises.append(surprise)
