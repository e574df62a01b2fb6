"""Agents and approvers, who know Kavach only by its HTTP API and retry as its docs tell them to."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from typing import Any

import httpx

from benchmarks.faults.journal import Answer, Journal, Sighting
from benchmarks.faults.pace import Pace
from benchmarks.faults.plan import APPROVERS, HASTY, RUN_GOAL, Errand, Purchase

Json = dict[str, Any]

_BACKOFF_SECONDS = 0.2


class SurpriseError(Exception):
    """A reply that leaves a client with no way to go on."""


def _at_once(*calls: Callable[[], Any]) -> list[Any]:
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


class Clients:
    def __init__(self, http: httpx.Client, urls: list[str], company: Json, pace: Pace) -> None:
        self.journal = Journal()
        self._http, self._urls, self._pace = http, cycle(urls), pace
        self._secrets, self._mandates = company["secrets"], company["mandates"]

    def do_errand(self, errand: Errand) -> None:
        errand_id = self.open_errand(errand)
        for purchase in errand.purchases:
            self._pace.take_turn()
            self.buy(errand.agent, errand_id, purchase)
        if errand.with_run:
            self.start_run(errand.agent, key=f"run-{errand_id}")

    def open_errand(self, errand: Errand) -> str:
        mandate = self._mandates[f"{errand.agent}/{errand.wallet}"]
        terms = {"mandate_id": mandate, "goal": "Restock", "budget": errand.budget}
        errand_id: str = self._post(errand.agent, "/errands", terms, expect={201}).json()["id"]
        if errand.budget:
            self.journal.errand_budgets[errand_id] = errand.budget
        self._post(errand.agent, f"/errands/{errand_id}/search", {"query": "paper"})
        return errand_id

    def buy(self, agent: str, errand_id: str, purchase: Purchase) -> Json:
        """Returns the order as checkout first showed it, after seeing to any approval."""
        cart = self._quoted_cart(agent, errand_id, purchase)
        if purchase.trick == "alter_cart":
            cart |= {"shipping": 1, "total": cart["total"] + 1}
            self.journal.altered_carts.append(purchase.key)
        keys = {
            "twin": [purchase.key, purchase.key],
            "reuse_quote": [purchase.key, f"{purchase.key}-again"],
        }.get(purchase.trick, [purchase.key])
        orders: list[Json] = _at_once(*(partial(self._order, agent, cart, key) for key in keys))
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

    def _quoted_cart(self, agent: str, errand_id: str, purchase: Purchase) -> Json:
        line = {"product_id": purchase.item.id, "quantity": purchase.quantity}
        offer = {"seller_id": purchase.item.seller, "lines": [line]}
        quote = self._post(agent, f"/errands/{errand_id}/offers", offer).json()["quote"]
        fields = ("lines", "tax", "shipping", "total", "currency")
        return {"quote_id": quote["id"], **{name: quote[name] for name in fields}}

    def _order(self, agent: str, cart: Json, key: str) -> Json:
        return self._note_order(self._post(agent, "/orders", cart, key, {201, 202, 402}))

    def _race_to_answer(self, order: Json, purchase: Purchase) -> None:
        if purchase.rival == "silence":
            return
        first, second, third = APPROVERS
        last = partial(self._answer, order, third, approved=purchase.rival != "denial")
        _at_once(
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
            self.journal.events.append("answers that came too late")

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
        """Sends the same request to each web process in turn, until one of them answers it."""
        headers = {"Authorization": f"Bearer {self._secrets[who]}"}
        headers |= {"Idempotency-Key": key} if key else {}
        retried, note = False, self.journal.events.append
        while True:
            try:
                reply = self._http.post(f"{next(self._urls)}/v1{path}", json=body, headers=headers)
            except httpx.ConnectError:
                pass
            except httpx.TransportError:
                note("requests cut off")
            else:
                if reply.status_code in expect:
                    if retried and "Idempotent-Replayed" in reply.headers:
                        note("retries that found the work done")
                    return reply
                self._note_failure(reply)
            retried = True
            self._pace.pause(_BACKOFF_SECONDS, f"a reply to POST /v1{path}")

    def _note_failure(self, reply: httpx.Response) -> None:
        if reply.status_code in (429, 503):
            self.journal.events.append(f"replies of {reply.status_code}")
            return
        surprise = f"POST {reply.url.path} gave {reply.status_code}: {reply.text[:200]!r}"
        if not reply.is_server_error:
            raise SurpriseError(surprise)
        self.journal.surprises.append(surprise)
