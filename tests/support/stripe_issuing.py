"""Stripe Issuing on loopback, for the real SDK to talk to, written from Stripe's documentation.

`Issuing` is the account and the card network; a test plays the shop through its methods.
"""

import hashlib
import hmac
import json
import re
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

KEY, WEBHOOK_SECRET, CARDHOLDER = "sk_test_standin", "whsec_standin", "ich_standin"
PAPERCO = {"network_id": "1000001", "name": "PAPERCO LTD", "category_code": "5943"}
CASINO = {"network_id": "7000007", "name": "LUCKY <b>7</b>\x00", "category_code": "7995"}
ROUTES = {
    "create": ("POST", "/v1/issuing/cards"),
    "retrieve": ("GET", "/v1/issuing/cards/([^/]+)"),
    "update": ("POST", "/v1/issuing/cards/([^/]+)"),
    "authorizations": ("GET", "/v1/issuing/authorizations"),
    "transactions": ("GET", "/v1/issuing/transactions"),
}
LIMIT = "spending_controls[spending_limits][0][amount]"
PAYMENTS = "lifecycle_controls[cancel_after][payment_count]"
CHECK = 100  # up to this, an authorization is no payment until it is captured
PAGE = 2  # fewer than were asked for, so that every list has pages
_serial = count(1)


class ApiError(Exception):
    def __init__(self, message, status=400, kind="invalid_request_error"):
        self.status, self.body = status, {"error": {"type": kind, "message": message}}


def signature(body, secret=WEBHOOK_SECRET, age=0):
    at = int(time.time()) - age
    signed = hmac.new(secret.encode(), b"%d.%s" % (at, body), hashlib.sha256)
    return f"t={at},v1={signed.hexdigest()}"


def event(kind, subject):
    body = {"id": f"evt_{next(_serial)}", "object": "event", "type": kind}
    return json.dumps({**body, "data": {"object": subject}}).encode()


class Issuing:
    def __init__(self):
        self.cards, self.forms, self.secrets = {}, {}, {}
        self.authorizations, self.transactions = [], []
        self._replies = {}
        # Takes a body and its signature, and returns the response. Without it Stripe approves.
        self.webhook = None
        # Takes every other event in the same way.
        self.listener = None

    def create(self, form, key):
        if key in self._replies:
            first_form, reply = self._replies[key]
            if form != first_form:
                raise ApiError("That key was used with other parameters.", kind="idempotency_error")
            return reply
        if form.get("cardholder") != CARDHOLDER:
            raise ApiError(f"No such cardholder: '{form.get('cardholder')}'")
        serial = next(_serial)
        card_id, number = f"ic_{serial}", f"40000099{serial:08}"
        address = {"line1": "1 Main Street", "line2": None, "city": "Austin", "country": "US"}
        self.cards[card_id] = {
            "id": card_id,
            "object": "issuing.card",
            "brand": "Visa",
            "cardholder": {"id": CARDHOLDER, "name": "Acme", "billing": {"address": address}},
            "currency": form["currency"],
            "exp_month": 8,
            "exp_year": 2031,
            "last4": number[-4:],
            "status": form.get("status", "inactive"),
            "type": form["type"],
        }
        self.forms[card_id], self.secrets[card_id] = form, {"number": number, "cvc": "739"}
        self._replies[key] = form, dict(self.cards[card_id])
        return self.cards[card_id]

    def retrieve(self, card_id, expand):
        return self._card(card_id) | {name: self.secrets[card_id][name] for name in expand}

    def update(self, card_id, form):
        if self._card(card_id)["status"] == "canceled":
            raise ApiError("This card is canceled, and cannot be updated.")
        self.cards[card_id]["status"] = form["status"]
        return self.cards[card_id]

    def page(self, objects, query):
        found = [e for e in reversed(objects) if e["created"] >= int(query.get("created[gte]", 0))]
        if card := query.get("card"):
            found = [each for each in found if each["card"] in (card, self._card(card))]
        if after := query.get("starting_after"):
            found = found[[each["id"] for each in found].index(after) + 1 :]
        return {"object": "list", "data": found[:PAGE], "has_more": len(found) > PAGE}

    def _card(self, card_id):
        if card_id not in self.cards:
            raise ApiError(f"No such issuing card: '{card_id}'", 404)
        return self.cards[card_id]

    def request(self, card_id, amount, merchant=PAPERCO):
        """A new authorization, as it stands while Stripe waits for an answer."""
        currency = self.cards[card_id]["currency"]
        return {
            "id": f"iauth_{next(_serial)}",
            "object": "issuing.authorization",
            "amount": 0,
            "approved": False,
            "card": self.cards[card_id],
            "created": int(time.time()),
            "currency": currency,
            "merchant_data": merchant,
            "pending_request": {"amount": amount, "currency": currency},
            "status": "pending",
        }

    def authorize(self, card_id, amount, merchant=PAPERCO, *, on_timeout=None):
        """With `on_timeout`, the answer comes too late and the account's setting decides."""
        card, form = self.cards[card_id], self.forms[card_id]
        made = self.request(card_id, amount, merchant)
        earlier = (e for e in self.authorizations if e["card"] is card and e["approved"])
        spent = sum(each["amount"] for each in earlier if each["status"] in ("pending", "closed"))
        approved = card["status"] == "active" and spent + amount <= int(form[LIMIT])
        if approved:
            answer = self.ask(made) if self.webhook else True
            approved = answer if on_timeout is None else on_timeout
        made.update(amount=amount, approved=approved, pending_request=None)
        made["status"] = "pending" if approved else "closed"
        self.authorizations.append(made)
        if approved and amount > CHECK and form.get(PAYMENTS) == "1":
            card["status"] = "canceled"
        self._tell("issuing_authorization.created", made)
        return made

    def ask(self, authorization):
        body = event("issuing_authorization.request", authorization)
        reply = self.webhook(body, signature(body))
        assert (reply.status_code, "Stripe-Version" in reply.headers) == (200, True)
        return reply.json()["approved"]

    def end(self, authorization, status):
        authorization["status"] = status
        self._tell("issuing_authorization.updated", authorization)

    def capture(self, authorization, amount=None, *, close=True):
        """No limit, answer or cancellation stops it."""
        if close:
            authorization["status"] = "closed"
        card_id, merchant = authorization["card"]["id"], authorization["merchant_data"]
        taken = amount or authorization["amount"]
        self._move(card_id, "capture", -taken, merchant, authorization["id"])

    def force_capture(self, card_id, amount, merchant=PAPERCO):
        self._move(card_id, "capture", -amount, merchant)

    def refund(self, card_id, amount, merchant=PAPERCO):
        """Below zero, it reverses a refund."""
        self._move(card_id, "refund", amount, merchant)

    def _move(self, card_id, kind, amount, merchant, authorization=None):
        moved = {
            "id": f"ipi_{next(_serial)}",
            "object": "issuing.transaction",
            "amount": amount,
            "authorization": authorization,
            "card": card_id,
            "created": int(time.time()),
            "currency": self.cards[card_id]["currency"],
            "merchant_data": merchant,
            "type": kind,
        }
        self.transactions.append(moved)
        self._tell("issuing_transaction.created", moved)

    def _tell(self, kind, subject):
        """Twice, as Stripe may."""
        body = event(kind, subject)
        for _ in range(2 if self.listener else 0):
            assert self.listener(body, signature(body)).status_code == 200


def request_lost(act):
    return None


def reply_lost(act):
    act()


def outage(act):
    return 504, b"<html><h1>504 Gateway Time-out</h1></html>"


def cut_short(act):
    status, body = act()
    return status, body[:-1]


class StandIn(ThreadingHTTPServer):
    """A fault takes the function that carries a request out, and returns the reply or None."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.settings = {
            "STRIPE_SECRET_KEY": KEY,
            "STRIPE_WEBHOOK_SECRET": WEBHOOK_SECRET,
            "STRIPE_CARDHOLDER": CARDHOLDER,
            "STRIPE_BASE_URL": f"http://127.0.0.1:{self.server_port}",
        }
        self.reset()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.issuing, self.key, self.calls = Issuing(), KEY, []
        self.faults, self.standing_fault = defaultdict(deque), None

    def answer(self, call, target, fields, headers):
        self.calls.append(call)
        issuing, form = self.issuing, dict(fields)
        expand = [value for name, value in fields if name.startswith("expand[")]
        actions = {
            "create": lambda: issuing.create(form, headers["Idempotency-Key"]),
            "retrieve": lambda: issuing.retrieve(target, expand),
            "update": lambda: issuing.update(target, form),
            "authorizations": lambda: issuing.page(issuing.authorizations, form),
            "transactions": lambda: issuing.page(issuing.transactions, form),
        }

        def act():
            try:
                if headers["Authorization"] != f"Bearer {self.key}":
                    raise ApiError("Invalid API Key provided.", 401)
                return 200, json.dumps(actions[call]()).encode()
            except ApiError as error:
                return error.status, json.dumps(error.body).encode()

        fault = self.faults[call].popleft() if self.faults[call] else self.standing_fault
        return fault(act) if fault else act()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        ((call, match),) = (
            (name, match)
            for name, (method, pattern) in ROUTES.items()
            if method == self.command and (match := re.fullmatch(pattern, url.path))
        )
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        target = next(iter(match.groups()), None)
        if reply := self.server.answer(call, target, parse_qsl(form or url.query), self.headers):
            with suppress(ConnectionError):  # the caller gave up waiting
                self._send(*reply)

    def do_POST(self):
        self.do_GET()

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        """`StandIn.calls` is the log."""
