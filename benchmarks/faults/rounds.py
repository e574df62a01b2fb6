"""The work that goes on beside the orders. Each round is repeated until the run comes to rest."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.faults import plan
from benchmarks.faults.clients import Clients, Json, at_once
from benchmarks.faults.operator import Operator
from benchmarks.faults.pace import Pace
from benchmarks.faults.services import Services

_ROUND_SECONDS = 3
# What the bank does with each payment file in turn.
_FILE_FATES = ("accepted", "returned", "rejected", *["accepted"] * 7)
_BEHAVIOURS: dict[str, tuple[str, Json]] = {
    "accepted": ("accept", {}),
    "returned": ("return-later", {"days": 1}),
    "rejected": ("reject-file", {}),
}
_LOSES_ONE_WEBHOOK_IN = 5
_RAZORPAY_EVENTS = ("payment.authorized", "refund.processed", "payout.processed", "payout.failed")


def _bounces(key: str, amount: int) -> bool:
    return key.endswith("-1") and amount % 100 == plan.BOUNCING_CENTS


class Rounds:
    def __init__(
        self, services: Services, clients: Clients, operator: Operator, pace: Pace
    ) -> None:
        self._services, self._clients, self._operator = services, clients, operator
        self._pace, self._note = pace, clients.journal.events.append
        self._uploaded: set[str] = set()
        self._webhooks_seen = 0
        # Until the last of the bank's answers is imported, a paid payout may yet come back.
        self.at_the_bank = False
        self.finished = Counter[str]()
        self.all: dict[str, Callable[[], None]] = {
            plan.BANK: self._carry_files,
            plan.EXTERNAL: self._pay_claims,
            plan.RAZORPAYX: self._move_razorpay,
            "retries": partial(operator.do, "retry"),
        }

    def repeat(self, name: str) -> None:
        while True:
            self.all[name]()
            self.finished[name] += 1
            self._pace.pause(_ROUND_SECONDS, "the next round")

    def _carry_files(self) -> None:
        """A file whose upload got no reply goes again, and the bank must tell that it is a copy."""
        bank = self._services.bank
        for batch, content in self._operator.do("batch", uploaded=self._uploaded).items():
            self.at_the_bank = True
            fate = _FILE_FATES[len(self._uploaded) % len(_FILE_FATES)]
            behaviour, parameters = _BEHAVIOURS[fate]
            bank.behave(behaviour, parameters=parameters)
            self._ask_bank("upload", partial(bank.upload, content))
            self._uploaded.add(batch)
            self._note(f"Payment files: {fate}")
            bank.advance(7)
        for message in self._ask_bank("collect", bank.collect):
            self._operator.do("read", content=message)
        self.at_the_bank = False

    def _ask_bank(self, call: str, act: Callable[[], Any]) -> Any:
        while (reply := self._services.bank_line.carry(call, act)) is None:
            self._pace.pause(0.5, "the bank")
        return reply

    def _pay_claims(self) -> None:
        """Two copies of the company's system claim each payout at once, held or not."""
        for payout in self._external("due"):
            at_once(*[partial(self._claim, payout["id"])] * 2)
        for payout in self._external("sent"):  # the claim's reply was lost, so nothing was paid
            self._report(payout, paid=False)

    def _external(self, state: str) -> list[Json]:
        reply = self._clients.send("GET", f"/v1/payouts?state={state}", plan.OPERATOR)
        return list(reply.json()["items"])

    def _claim(self, payout_id: str) -> None:
        path = f"/v1/payouts/{payout_id}/claim"
        reply = self._clients.send("POST", path, plan.OPERATOR, expect={200, 409})
        if reply.is_success:
            claim = reply.json()
            if paid := not _bounces(claim["key"], claim["amount"]):
                transfer = claim["key"], claim["amount"], claim["pay_to"]["number"]
                self._services.claims_paid.append(transfer)
            self._report(claim, paid=paid)

    def _report(self, payout: Json, *, paid: bool) -> None:
        result = {"paid": paid, "attempt": payout["attempt"]}
        self._clients.send("POST", f"/v1/payouts/{payout['id']}/result", plan.OPERATOR, json=result)

    def _move_razorpay(self) -> None:
        """RazorpayX's banks answer, and Razorpay sends most of its webhooks, newest first."""
        razorpay = self._services.razorpay
        with razorpay.lock:
            for payout in razorpay.x.payouts.values():
                if payout["status"] == "processing":
                    fails = _bounces(payout["reference_id"], payout["amount"])
                    razorpay.x.move("failed" if fails else "processed", payout=payout)
            news, razorpay.account.webhooks = razorpay.account.webhooks, []
        for webhook in reversed([each for each in news if each.event in _RAZORPAY_EVENTS]):
            self._webhooks_seen += 1
            if self._webhooks_seen % _LOSES_ONE_WEBHOOK_IN:
                self._clients.notify("/v1/webhooks/razorpay", webhook.body, webhook.headers)
