"""The outside world: the tests' stand-ins, on loopback, each behind a line that fails."""

import asyncio
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from email import message_from_bytes, policy
from functools import partial
from typing import Any

from standardwebhooks import Webhook

from benchmarks.faults import plan
from benchmarks.faults.journal import Journal
from benchmarks.faults.lines import Line
from benchmarks.faults.statements import ON_WEBHOOK, Event, Letter, Movement, Statements
from benchmarks.faults.tables import Row
from tests.approvals.receivers import Hooks, Mailbox, Post
from tests.support import razorpay_standin, stripe_issuing
from tests.support.bank import running_bank

_RAZORPAYX_CALLS = ("contact", "fund_account", "payout")


class Razorpay(razorpay_standin.StandIn):
    request_queue_size = 64

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self.line = Line("Razorpay", journal, patience=4)
        self.x_line = Line("RazorpayX", journal, patience=4)

    def answer(self, request: razorpay_standin.Request) -> Any:
        line = self.x_line if request.call.startswith(_RAZORPAYX_CALLS) else self.line
        return line.carry(request.call, partial(super().answer, request))


class Issuing(stripe_issuing.Issuing):
    def ask(self, authorization: Row) -> bool:
        """The account is set to decline when no answer comes."""
        ask: Any = self.webhook
        return bool(ask(authorization))


class Stripe(stripe_issuing.StandIn):
    request_queue_size = 64

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self.issuing = Issuing()
        self.line, self.lock = Line("Stripe", journal, patience=5), threading.Lock()

    def answer(self, call: str, *request: Any) -> Any:
        answer = super().answer

        def act() -> Any:
            with self.lock:
                return answer(call, *request)

        return self.line.carry(call, act)


class Suppliers(Mailbox):
    """Their mail server."""

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self.line = Line("mail", journal, patience=10)
        self.letters: list[Letter] = []

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:  # noqa: N802
        mail: Any = message_from_bytes(envelope.content, policy=policy.default)
        number = re.match(r"\s*Purchase order (\S+)", mail["Subject"])

        def keep() -> bool:
            if number:
                (path,) = re.findall(r"/supplier/\S+", mail.get_content())
                self.letters.append(Letter(str(mail["Message-ID"]), number[1], mail["To"], path))
            return True

        if not await asyncio.to_thread(self.line.carry, "purchase order" if number else "", keep):
            server.transport.abort()
        return "250 OK"


class Accounts(Hooks):
    """The company's own system, which pays on `order.settled` as the manual says to."""

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self.line = Line("webhooks", journal, every=100, patience=10)
        self.secret = ""
        self.heard: list[Event] = []
        self._paid: dict[str, Movement] = {}
        self._refunded: dict[str, int] = {}

    def answer(self, post: Post) -> Any:
        event = Webhook(self.secret).verify(post.body, post.headers)
        return self.line.carry(event["type"], partial(self._act, post.headers["webhook-id"], event))

    def transfers(self) -> Iterator[Movement]:
        """Less what it has recovered for refunds."""
        for purchase, paid in list(self._paid.items()):
            yield paid._replace(amount=paid.amount - self._refunded[purchase])

    def _act(self, event_id: str, event: Row) -> tuple[int, dict[str, str]]:
        order = event["data"]
        self.heard.append(Event(event_id, event["type"], order.get("id", "")))
        if event["type"] in ("order.settled", "order.refunded"):
            purchase = order["purchase_id"]
            self._refunded[purchase] = max(self._refunded.get(purchase, 0), order["refunded"])
            if event["type"] == "order.settled":
                account = plan.account_of(order["payee"])
                payment = Movement(ON_WEBHOOK, order["id"], order["total"], account)
                self._paid.setdefault(purchase, payment)
        return 200, {}


class Services:
    def __init__(self, journal: Journal, cleanup: ExitStack) -> None:
        self.bank, self.bank_line = cleanup.enter_context(running_bank()), Line("bank", journal)
        self.razorpay: Razorpay = cleanup.enter_context(Razorpay(journal))
        self.stripe: Stripe = cleanup.enter_context(Stripe(journal))
        self.suppliers: Suppliers = cleanup.enter_context(Suppliers(journal))
        self.accounts: Accounts = cleanup.enter_context(Accounts(journal))
        # What the company's own system has paid for its claims: the key, the amount, the account.
        self.claims_paid: list[tuple[str, int, str]] = []
        lines = [self.bank_line, self.razorpay.line, self.razorpay.x_line, self.stripe.line]
        lines += [self.suppliers.line, self.accounts.line]
        self.lines = {line.service: line for line in lines}

    @property
    def settings(self) -> dict[str, str]:
        mail = {"EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": str(self.suppliers.port)}
        return {
            **self.razorpay.settings(),
            **self.stripe.settings,
            **mail,
            "EMAIL_SECURITY": "none",
        }

    def statements(self, order_of: Callable[[str], str]) -> Statements:
        """`order_of` takes a purchase's id, which is all that a bank knows of an order."""
        transfers = [
            Movement(method, order_of(key.rpartition("-")[0]), amount, account)
            for method, made in self._transfers().items()
            for key, amount, account in made
        ]
        issuing = self.stripe.issuing
        with self.stripe.lock:
            cards = {
                card: order_of(form["metadata[kavach_key]"].removeprefix("kavach-card-"))
                for card, form in issuing.forms.items()
            }
        charges, refunds = self._checkout()
        for moved in issuing.transactions[:]:
            book = charges if moved["amount"] < 0 else refunds
            book.append(Movement(plan.CARD, cards.get(moved["card"], ""), abs(moved["amount"])))
        return Statements(
            transfers=[*transfers, *self.accounts.transfers()],
            charges=charges,
            refunds=refunds,
            cards=[
                {"order_id": order_id, "status": issuing.cards[card]["status"]}
                for card, order_id in cards.items()
            ],
            letters=self.suppliers.letters[:],
            events=self.accounts.heard[:],
        )

    def _transfers(self) -> dict[str, list[tuple[str, int, str]]]:
        x = self.razorpay.x
        with self.razorpay.lock:
            upi = {key: each["vpa"]["address"] for key, each in x.fund_accounts.items()}
            payouts = [
                (each["reference_id"], each["amount"], upi[each["fund_account_id"]])
                for each in x.payouts.values()
                if each["status"] in ("processing", "processed")
            ]
        booked = [
            (each["end_to_end_id"], each["amount"], each["creditor_iban"])
            for each in self.bank.transfers()
        ]
        return {plan.BANK: booked, plan.RAZORPAYX: payouts, plan.EXTERNAL: self.claims_paid[:]}

    def _checkout(self) -> tuple[list[Movement], list[Movement]]:
        account = self.razorpay.account

        def movement(payment_id: str, amount: int) -> Movement:
            order = account.orders[account.payments[payment_id]["order_id"]]
            return Movement(plan.CHECKOUT, order["receipt"], amount)

        with self.razorpay.lock:
            payments, refunds = account.payments.values(), account.refunds.values()
            return (
                [movement(each["id"], each["amount"]) for each in payments if each["captured"]],
                [movement(each["payment_id"], each["amount"]) for each in refunds],
            )
