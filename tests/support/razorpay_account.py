"""A Razorpay account in memory, behaving as Razorpay's documentation describes.

`razorpay_standin` puts it behind HTTP. Nothing here imports Kavach.
"""

import hmac
import json
import re
import secrets
import string
import time
from dataclasses import dataclass

ORDER_FIELDS = {"amount", "currency", "receipt", "notes", "partial_payment", "payment"}
REFUND_FIELDS = {"amount", "speed", "notes", "receipt"}
SIX_MONTHS = 184 * 24 * 3600
BUSY = "Request failed because another payment operation is in progress."
LOW_BALANCE = "Your account does not have enough balance to carry out the refund operation."
TOO_OLD = "Refund is not supported by the bank because the payment is more than 6 months old"


class ApiError(Exception):
    def __init__(self, description, status=400):
        self.status = status
        self.body = {"error": {"code": "BAD_REQUEST_ERROR", "description": description}}


def require(condition, description):
    if not condition:
        raise ApiError(description)


def sign(message, secret):
    return hmac.new(secret.encode(), message, "sha256").hexdigest()


def new_id(prefix):
    alphabet = string.ascii_letters + string.digits
    return f"{prefix}_{''.join(secrets.choice(alphabet) for _ in range(14))}"


def collection(items, query=None):
    if query is not None:
        count, skip = int(query.get("count", 10)), int(query.get("skip", 0))
        require(count <= 100, "The count may not be greater than 100.")
        items = items[::-1][skip : skip + count]
    return {"entity": "collection", "count": len(items), "items": items}


@dataclass(frozen=True)
class Webhook:
    """One event, as it stood when it happened. A test delivers it when and as often as it likes."""

    event: str
    body: bytes
    headers: dict


class Account:
    def __init__(self, key_id="rzp_test_KavachStandIn1", key_secret="kavach_key_secret"):
        self.key_id = key_id
        self.key_secret = key_secret
        self.webhook_secret = "kavach_webhook_secret"
        self.repeated_receipt = "reject"  # or "duplicate", or "same": the documentation says each
        self.listing_lags = False  # new orders are missing from listings
        self.always_captures = False  # captures even what an order asked to capture by hand
        self.refund_status = "processed"
        self.default_speed = "normal"  # the dashboard's; "optimum" is instant, for a fee
        self.busy = False  # another operation holds each payment
        self.settled_out = 0  # moved to the holder's bank, so it cannot fund a refund
        self.orders, self.payments, self.refunds = {}, {}, {}
        self.webhooks = []
        self._manual = set()
        self._refund_keys = {}

    # The API

    def order_create(self, body):
        require(set(body) <= ORDER_FIELDS, "Some fields are not required and should not be sent.")
        require(type(body.get("amount")) is int, "The amount must be an integer.")
        require(body["amount"] >= 100, "The amount must be at least INR 1.00.")
        require(body.get("currency") == "INR", "Currency is not supported.")
        receipt, notes = body.get("receipt"), body.get("notes") or []
        require(len(receipt or "") <= 40, "The receipt may not be greater than 40 characters.")
        require(len(notes) <= 15, "The notes may not have more than 15 items.")
        require(all(len(str(notes[key])) <= 256 for key in notes), "A note is too long.")
        capture = body.get("payment", {})
        periods = capture.get("capture_options", {})
        require(periods.get("automatic_expiry_period", 12) >= 12, "The period is too short.")
        require(periods.get("manual_expiry_period", 0) <= 7200, "The period is too long.")
        for earlier in self.orders.values():
            if receipt and earlier["receipt"] == receipt:
                require(self.repeated_receipt != "reject", "Order receipt should be unique.")
                if self.repeated_receipt == "same":
                    return earlier
        order = self.add(
            self.orders,
            "order",
            entity="order",
            amount=body["amount"],
            amount_paid=0,
            amount_due=body["amount"],
            currency=body["currency"],
            receipt=receipt,
            offer_id=None,
            status="created",
            attempts=0,
            notes=notes,
        )
        if capture.get("capture") == "manual":
            self._manual.add(order["id"])
        return order

    def order_list(self, query):
        wanted = query.get("receipt", "")
        orders = [order for order in self.orders.values() if wanted in (order["receipt"] or "")]
        return collection([] if self.listing_lags else orders, query)

    def order_fetch(self, order_id):
        require(order_id in self.orders, "The id provided does not exist.")
        return self.orders[order_id]

    def order_payments(self, order_id):
        self.order_fetch(order_id)
        return collection([p for p in self.payments.values() if p["order_id"] == order_id])

    def payment_fetch(self, payment_id):
        require(payment_id in self.payments, "The id provided does not exist.")
        return self.payments[payment_id]

    def payment_capture(self, payment_id, body):
        payment = self.payment_fetch(payment_id)
        require(not self.busy, BUSY)
        require(not payment["captured"], "This payment has already been captured.")
        require(payment["status"] == "authorized", "Only authorized payments can be captured.")
        require(body.get("amount") == payment["amount"], "Capture amount must equal the amount.")
        require(body.get("currency") == payment["currency"], "The currency does not match.")
        self.capture(payment_id)
        return payment

    def refund_create(self, payment_id, body, key=None):
        payment = self.payment_fetch(payment_id)
        require(isinstance(body, dict) and set(body) <= REFUND_FIELDS, "The body is not valid.")
        require(key is None or re.fullmatch(r"[\w-]{10,}", key, re.ASCII), "The key is not valid.")
        if key in self._refund_keys:
            first_request, refund = self._refund_keys[key]
            require(first_request == (payment_id, body), "The key was used for another request.")
            return refund
        require(not self.busy, BUSY)
        require(time.time() - payment["created_at"] <= SIX_MONTHS, TOO_OLD)
        require(payment["status"] == "captured", "The payment is not captured or fully refunded.")
        left = payment["amount"] - payment["amount_refunded"]
        amount = body.get("amount", left)
        require(type(amount) is int and amount >= 100, "The amount must be at least INR 1.00.")
        require(amount <= left, "The refund amount is greater than the amount captured.")
        require(len(body.get("receipt") or "") <= 40, "The receipt is too long.")
        require(not self.settled_out or amount <= self.kept() - self.settled_out, LOW_BALANCE)
        speed = body.get("speed", self.default_speed)
        require(speed in ("normal", "optimum"), "The selected speed is invalid.")
        refund = self.add(
            self.refunds,
            "rfnd",
            entity="refund",
            amount=amount,
            currency=payment["currency"],
            payment_id=payment_id,
            status="pending",
            speed_processed="instant" if speed == "optimum" else "normal",
            receipt=body.get("receipt"),
            notes=body.get("notes") or [],
        )
        if key is not None:
            self._refund_keys[key] = ((payment_id, body), refund)
        self._count_refunded(payment, amount)
        self.announce("refund.created", refund=refund, payment=payment)
        if self.refund_status != "pending":
            self.finish_refund(refund["id"], self.refund_status)
        return refund

    def refund_list(self, payment_id, query):
        self.payment_fetch(payment_id)
        return collection(
            [r for r in self.refunds.values() if r["payment_id"] == payment_id], query
        )

    # What payers, banks and the dashboard do

    def pay(self, order_id, outcome="authorized", **differences):
        """Try to pay, ending `authorized`, `failed` or still `created`.

        Returns what Checkout hands to the page.
        """
        order = self.order_fetch(order_id)
        statuses = {payment["status"] for payment in self.order_payments(order_id)["items"]}
        require(order["status"] != "paid" and "authorized" not in statuses, "Already paid.")
        order.update(status="attempted", attempts=order["attempts"] + 1)
        payment = self.add(
            self.payments,
            "pay",
            entity="payment",
            amount=order["amount"],
            currency=order["currency"],
            status="created",
            order_id=order_id,
            method="upi",
            captured=False,
            amount_refunded=0,
            refund_status=None,
            description="चाय / tea, ₹",
            email="payer@example.com",
            notes=[],
        )
        payment.update(differences)
        if outcome == "authorized":
            self.authorize(payment["id"])
        elif outcome == "failed":
            self.fail(payment["id"])
        return self.confirmation(order_id, payment["id"])

    def confirmation(self, order_id, payment_id):
        return {
            "razorpay_order_id": order_id,
            "razorpay_payment_id": payment_id,
            "razorpay_signature": sign(f"{order_id}|{payment_id}".encode(), self.key_secret),
        }

    def fail(self, payment_id):
        self.payments[payment_id]["status"] = "failed"
        self.announce("payment.failed", payment=self.payments[payment_id])

    def authorize(self, payment_id):
        """Also for a payment that had failed: the bank may answer days later."""
        payment = self.payments[payment_id]
        payment["status"] = "authorized"
        self.announce("payment.authorized", payment=payment)
        if self.always_captures or payment["order_id"] not in self._manual:
            self.capture(payment_id)

    def capture(self, payment_id):
        payment = self.payments[payment_id]
        payment.update(status="captured", captured=True)
        self.announce("payment.captured", payment=payment)
        if order := self.orders.get(payment["order_id"]):
            order.update(status="paid", amount_paid=payment["amount"], amount_due=0)
            self.announce("order.paid", payment=payment, order=order)

    def lapse(self, payment_id):
        """An authorisation that nobody captured goes back to the payer."""
        payment = self.payments[payment_id]
        self._count_refunded(payment, payment["amount"])

    def finish_refund(self, refund_id, status):
        refund = self.refunds[refund_id]
        refund["status"] = status
        payment = self.payments[refund["payment_id"]]
        if status == "failed":
            self._count_refunded(payment, -refund["amount"])
        self.announce(f"refund.{status}", refund=refund, payment=payment)

    def kept(self):
        """What the account's holder has collected and not given back."""
        captured = [payment for payment in self.payments.values() if payment["captured"]]
        return sum(payment["amount"] - payment["amount_refunded"] for payment in captured)

    def signed(self, body, event=""):
        headers = {
            "X-Razorpay-Signature": sign(body, self.webhook_secret),
            "X-Razorpay-Event-Id": new_id("evt")[4:],
        }
        return Webhook(event, body, headers)

    def _count_refunded(self, payment, amount):
        payment["amount_refunded"] += amount
        in_full = payment["amount_refunded"] == payment["amount"]
        payment["status"] = "refunded" if in_full else "captured"
        partial = "partial" if payment["amount_refunded"] else None
        payment["refund_status"] = "full" if in_full else partial

    def add(self, table, prefix, **fields):
        entity = {"id": new_id(prefix), **fields, "created_at": int(time.time())}
        table[entity["id"]] = entity
        return entity

    def announce(self, event, **entities):
        envelope = {
            "entity": "event",
            "account_id": "acc_KavachStandIn1",
            "event": event,
            "contains": list(entities),
            "payload": {name: {"entity": entity} for name, entity in entities.items()},
            "created_at": int(time.time()),
        }
        # Raw UTF-8, escaped slashes and odd spacing: parsing and dumping it changes the bytes.
        text = json.dumps(envelope, ensure_ascii=False, separators=(" ,", ":  "))
        self.webhooks.append(self.signed(text.replace("/", "\\/").encode(), event))
