"""Razorpay's HTTP API on loopback, for the real SDK to talk to, with faults on request."""

import base64
import json
import re
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from django.db import connections

from tests.support.razorpay_account import Account, ApiError
from tests.support.razorpayx_account import PayoutAccount

ROUTES = {
    "create": ("POST", "/v1/orders"),
    "list": ("GET", "/v1/orders"),
    "order": ("GET", "/v1/orders/([^/]+)"),
    "payments": ("GET", "/v1/orders/([^/]+)/payments"),
    "fetch": ("GET", "/v1/payments/([^/]+)"),
    "capture": ("POST", "/v1/payments/([^/]+)/capture"),
    "refund": ("POST", "/v1/payments/([^/]+)/refund"),
    "refunds": ("GET", "/v1/payments/([^/]+)/refunds"),
    "contact": ("POST", "/v1/contacts"),
    "fund_account": ("POST", "/v1/fund_accounts"),
    "fund_account_fetch": ("GET", "/v1/fund_accounts/([^/]+)"),
    "payout": ("POST", "/v1/payouts"),
    "payout_fetch": ("GET", "/v1/payouts/([^/]+)"),
    "payouts": ("GET", "/v1/payouts"),
}


@dataclass(frozen=True)
class Fault:
    """What goes wrong with one request."""

    acts: int = 1  # how often Razorpay carries it out: 0 if it is lost, 2 if a proxy repeats it
    reply: tuple | None = None  # (status, body) sent in place of the true reply
    drops: bool = False  # the connection closes with no reply
    delays: bool = False  # the reply waits for `StandIn.release`
    before: object = None  # called first, to stage a race
    after: object = None  # called before the reply is sent


_HTML = b"<html><body><h1>504 Gateway Time-out</h1></body></html>"
REQUEST_LOST = Fault(acts=0, drops=True)
REPLY_LOST = Fault(drops=True)
REPLY_DELAYED = Fault(delays=True)
REPEATED = Fault(acts=2)
HTML_504 = Fault(reply=(504, _HTML))
OUTAGE = Fault(acts=0, reply=(504, _HTML))


def error_reply(status, code="BAD_REQUEST_ERROR", description="No."):
    body = {"error": {"code": code, "description": description}}
    return Fault(acts=0, reply=(status, json.dumps(body).encode()))


@dataclass(frozen=True)
class Request:
    call: str  # a key of ROUTES
    target: str | None
    query: dict
    body: object
    headers: dict


def _stage(race):
    try:
        race()
    finally:
        connections.close_all()  # this thread ends with its request


class StandIn(ThreadingHTTPServer):
    """Use it as a context manager; `reset` gives each test a fresh account."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.RLock()
        self._released = threading.Event()
        self.reset()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.release()
        self.shutdown()
        self.server_close()

    def reset(self):
        self.release()
        self.account = Account()
        self.x = PayoutAccount(self.account)
        self.requests = []
        self.standing_fault = None  # applies to every request
        self._faults = defaultdict(deque)

    def settings(self):
        return {
            "RAZORPAY_KEY_ID": self.account.key_id,
            "RAZORPAY_KEY_SECRET": self.account.key_secret,
            "RAZORPAY_WEBHOOK_SECRET": self.account.webhook_secret,
            "RAZORPAY_BASE_URL": self.url,
        }

    def spoil(self, call, *faults):
        """The next requests of this kind each meet one of `faults`."""
        assert call in ROUTES
        self._faults[call].extend(faults)

    def recover(self):
        self.standing_fault = None
        self._faults.clear()

    def release(self):
        released, self._released = self._released, threading.Event()
        released.set()

    def calls(self):
        return [request.call for request in self.requests]

    def answer(self, request):
        """The status and body to send, or None to hang up."""
        with self.lock:
            released = self._released
            self.requests.append(request)
            queued = self._faults[request.call]
            fault = queued.popleft() if queued else self.standing_fault or Fault()
        if fault.before:
            _stage(fault.before)
        with self.lock:
            replies = [self._carry_out(request) for _ in range(fault.acts)]
        if fault.after:
            _stage(fault.after)
        if fault.delays:
            released.wait(60)
        return None if fault.drops else fault.reply or replies[-1]

    def _carry_out(self, request):
        account, target, body = self.account, request.target, request.body
        key = request.headers.get("X-Refund-Idempotency")
        actions = {
            "create": lambda: account.order_create(body),
            "list": lambda: account.order_list(request.query),
            "order": lambda: account.order_fetch(target),
            "payments": lambda: account.order_payments(target),
            "fetch": lambda: account.payment_fetch(target),
            "capture": lambda: account.payment_capture(target, body),
            "refund": lambda: account.refund_create(target, body, key),
            "refunds": lambda: account.refund_list(target, request.query),
            "contact": lambda: self.x.contact_create(body),
            "fund_account": lambda: self.x.fund_account_create(body),
            "fund_account_fetch": lambda: self.x.fund_account_fetch(target),
            "payout": lambda: self.x.payout_create(
                body, request.headers.get("X-Payout-Idempotency")
            ),
            "payout_fetch": lambda: self.x.payout_fetch(target),
            "payouts": lambda: self.x.payout_list(request.query),
        }
        credentials = base64.b64encode(f"{account.key_id}:{account.key_secret}".encode()).decode()
        try:
            if request.headers.get("Authorization") != f"Basic {credentials}":
                raise ApiError("Authentication failed", status=401)
            if request.call not in actions:
                raise ApiError("The requested URL was not found on the server.")
            return 200, json.dumps(actions[request.call]()).encode()
        except ApiError as error:
            return error.status, json.dumps(error.body).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        call, target = "unknown", None
        for name, (method, pattern) in ROUTES.items():
            if method == self.command and (match := re.fullmatch(pattern, url.path)):
                call, target = name, next(iter(match.groups()), None)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        request = Request(call, target, dict(parse_qsl(url.query)), body, dict(self.headers))
        if reply := self.server.answer(request):
            with suppress(ConnectionError):  # the caller gave up waiting
                self._send(*reply)

    def do_POST(self):
        self.do_GET()

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if body[:1] == b"<" else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        """`StandIn.requests` is the log."""
