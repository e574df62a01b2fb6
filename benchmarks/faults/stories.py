"""What payers, shops, suppliers and the operator do about one order on a rail."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.faults import plan
from benchmarks.faults.clients import Clients, Json, SurpriseError
from benchmarks.faults.journal import Refund
from benchmarks.faults.operator import Operator
from benchmarks.faults.pace import Pace
from benchmarks.faults.plan import Purchase
from benchmarks.faults.rounds import Rounds
from benchmarks.faults.services import Services
from benchmarks.faults.statements import Letter
from tests.support.stripe_issuing import event, signature

_LOOK_SECONDS = 3
_SHOP_RETRY_SECONDS = 5
_SWEEP_SECONDS = 15


def _is_ready(order: Json) -> bool:
    return bool(order["final"] or order["next"] == "pay")


class Stories:
    def __init__(
        self, services: Services, clients: Clients, operator: Operator, rounds: Rounds, pace: Pace
    ) -> None:
        self._services, self._clients, self._operator = services, clients, operator
        self._rounds, self._pace, self._journal = rounds, pace, clients.journal
        services.stripe.issuing.webhook = self._ask_kavach

    def play(self, purchase: Purchase, order: Json) -> None:
        if not _is_ready(order):
            order = self._await(order, _is_ready)
        if order["final"] and order["state"] != "SETTLED":
            raise SurpriseError(f"{purchase.key} should have been allowed: {order['summary']}")
        parts = {plan.CARD: self._pay_by_card, plan.CHECKOUT: self._pay_in_checkout}
        parts.get(order["wallet_id"], self._supply)(purchase, order)

    def _supply(self, purchase: Purchase, order: Json) -> None:
        if purchase.story == "refunded":  # before its payout or after, as the race falls
            self._refund(order)
        if not purchase.item.on_receipt:
            return
        answer = {"action": "decline" if purchase.story == "declined" else "accept"}
        link = self._letter(order).path
        self._clients.send("POST", link, data=answer, expect={200, 303, 409, 410})
        if purchase.story == "declined":
            self._journal.refunds.append(Refund(order["id"], purchase.total, missing_goods=True))
        elif purchase.story == "short":
            self._receive(order, lines={purchase.item.id: purchase.quantity - 1}, close=True)
            price = purchase.item.price
            self._journal.refunds.append(Refund(order["id"], price, missing_goods=True))
        elif purchase.story == "frozen":
            with self._seller_frozen(order):
                self._receive(order)
                self._give_the_payer_a_turn(order["wallet_id"])
        else:
            self._receive(order)

    def _letter(self, order: Json) -> Letter:
        letters, number = self._services.suppliers.letters, order["purchase_order"]
        while not (found := [each for each in letters if each.number == number]):
            self._pace.pause(0.5, f"purchase order {number}")
        return found[0]

    def _receive(self, order: Json, **receipt: Any) -> None:
        self._operator.do("receive", done={"fulfilment_ended"}, order_id=order["id"], **receipt)

    def _refund(self, order: Json) -> None:
        refund: Json = {"amount": plan.REFUND, "key": "once", "reason": "It came dented"}
        self._operator.do("refund", wait={"payout_in_flight"}, order_id=order["id"], **refund)
        self._journal.refunds.append(Refund(order["id"], plan.REFUND))

    def _give_the_payer_a_turn(self, method: str) -> None:
        if method == plan.RAZORPAYX:
            self._pace.pause(_SWEEP_SECONDS, "Kavach's sweep")
        else:
            whole_round = self._rounds.finished[method] + 2
            self._pace.wait(lambda: self._rounds.finished[method] >= whole_round, "a round", 0.5)

    def _pay_in_checkout(self, purchase: Purchase, order: Json) -> None:
        if purchase.story == "frozen":
            with self._seller_frozen(order):
                self._confirm(self._pay(order, "authorized"))
                self._await_end(order)
            return
        if purchase.story == "bounced":  # the payer tries again, and then closes the browser
            self._pay(order, "failed")
            self._pay(order, "authorized")
        else:
            self._confirm(self._pay(order, "authorized"))
        self._await_end(order)
        if purchase.story == "refunded":
            self._refund(order)

    def _pay(self, order: Json, outcome: str) -> Json:
        razorpay = self._services.razorpay
        with razorpay.lock:
            return dict(razorpay.account.pay(order["payment"]["order_id"], outcome))

    def _confirm(self, confirmation: Json) -> None:
        path = "/v1/checkout/confirm"
        self._clients.send("POST", path, json=confirmation, expect={200, 202, 402})

    def _pay_by_card(self, purchase: Purchase, order: Json) -> None:
        issuing, card = self._services.stripe.issuing, self._card(order)
        if purchase.story == "frozen":
            with self._seller_frozen(order, card):
                if (charge := self._authorize(card, order))["approved"]:
                    issuing.capture(charge)
                self._await_end(order)
            return
        while not (charge := self._authorize(card, order))["approved"]:
            self._pace.pause(_SHOP_RETRY_SECONDS, "the shop's next try")
            if self._await(order, _is_ready)["final"]:  # it was tried too often
                return
        if purchase.story == "reversed":
            issuing.end(charge, "reversed")
        else:
            issuing.capture(charge, purchase.item.price if purchase.story == "short" else None)
        refunds = purchase.story == "refunded"
        if refunds:
            issuing.refund(card, plan.REFUND)
            self._journal.refunds.append(Refund(order["id"], plan.REFUND))
        self._tell_kavach("issuing_authorization.updated", charge)
        self._await(order, lambda order: order["final"] and (order["refunded"] or not refunds))

    def _card(self, order: Json) -> str:
        """The card network's id for the number that the agent is given."""
        path = f"/v1/orders/{order['id']}/card"
        number = self._clients.send("GET", path, order["agent_id"]).json()["number"]
        cards = self._services.stripe.issuing.secrets.copy()
        return str(next(card for card, secrets in cards.items() if secrets["number"] == number))

    def _authorize(self, card: str, order: Json) -> Json:
        charge: Json = self._services.stripe.issuing.authorize(card, order["total"])
        if not charge["approved"]:
            self._journal.events.append("Charges: declined")
            self._tell_kavach("issuing_authorization.created", charge)
        return charge

    def _ask_kavach(self, charge: Json) -> bool:
        reply = self._tell_kavach("issuing_authorization.request", charge)
        return bool(reply and reply["approved"]) and not self._services.stripe.line.loses(
            "approval"
        )

    def _tell_kavach(self, kind: str, charge: Json) -> Json | None:
        body = event(kind, charge)
        headers = {"Stripe-Signature": signature(body)}
        return self._clients.notify("/v1/webhooks/stripe", body, headers)

    @contextmanager
    def _seller_frozen(self, order: Json, card: str = "") -> Iterator[None]:
        with self._operator.freezing("seller", order["seller_id"]):
            yield
            outside, account = self._services.statements(str), plan.account_of(order["seller_id"])
            moved = [each.amount for each in outside.transfers if each.account == account]
            moved += [each.amount for each in outside.charges if each.order_id == order["id"]]
            charges = self._services.stripe.issuing.authorizations
            moved += [e["amount"] for e in charges if e["approved"] and e["card"]["id"] == card]
            self._journal.moved_while_frozen[order["id"]] = sum(moved)

    def _await_end(self, order: Json) -> None:
        self._await(order, lambda order: order["final"])

    def _await(self, order: Json, condition: Callable[[Json], object]) -> Json:
        while not condition(order := self._clients.look_at(order)):
            self._pace.pause(_LOOK_SECONDS, f"order {order['idempotency_key']}")
        return order
