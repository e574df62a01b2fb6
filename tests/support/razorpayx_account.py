"""The RazorpayX side of an account in memory, behaving as Razorpay's documentation describes."""

import re
import time

from tests.support.razorpay_account import collection, new_id, require

NUMBER = "7878780080316316"
SEVEN_DAYS = 7 * 24 * 3600
LAKH = 100_000_00
FEES, TAX = 590, 90  # the first includes the second
REQUIRED = {"account_number", "fund_account_id", "amount", "currency", "mode", "purpose"}
OPTIONAL = {"queue_if_low_balance", "reference_id", "narration", "notes"}
MODES = {
    "vpa": {"UPI": (100, LAKH)},
    "bank_account": {"IMPS": (100, 5 * LAKH), "NEFT": (100, 10**12), "RTGS": (2 * LAKH, 10**12)},
}
NEXT = {
    "pending": {"queued", "scheduled", "processing", "rejected"},
    "queued": {"processing", "cancelled", "failed"},
    "processing": {"processed", "reversed", "failed"},
    "processed": {"reversed"},
    "failed": {"reversed"},
    "reversed": {"failed"},
}
NAME = r"[A-Za-z0-9 '_/().-]{2,%d}[A-Za-z0-9.]"
UNKNOWN = "The id provided does not exist."
LOW_BALANCE = "Your account does not have enough balance to carry out the payout operation."
OTHER_BODY = "Different request body sent for the same Idempotency Header."


class PayoutAccount:
    def __init__(self, account):
        self._account = account
        self.funds = 100 * LAKH
        self.needs_approval = False
        self.listing_lags = False
        self.contacts, self.fund_accounts, self.payouts = {}, {}, {}
        self.keys = {}

    # The API

    def contact_create(self, body):
        require(re.fullmatch(NAME % 49, body.get("name", "")), "The name field is invalid.")
        require(body.get("type") in ("vendor", "customer", "employee", "self"), "Invalid type.")
        require(len(body.get("reference_id", "")) <= 40, "The reference id is too long.")
        return self._once(self.contacts, "cont", body)

    def fund_account_create(self, body):
        require(body.get("contact_id") in self.contacts, UNKNOWN)
        require(body.get("account_type") in MODES, "Invalid account type.")
        details = body[body["account_type"]]
        if body["account_type"] == "vpa":
            require("@" in details["address"], "Invalid VPA.")
        else:
            require(re.fullmatch(NAME % 119, details["name"]), "The name field is invalid.")
            require(len(details["ifsc"]) == 11, "The IFSC must be 11 characters.")
            require(5 <= len(details["account_number"]) <= 35, "The account number is invalid.")
        return self._once(self.fund_accounts, "fa", body)

    def fund_account_fetch(self, fund_account_id):
        require(fund_account_id in self.fund_accounts, UNKNOWN)
        return self.fund_accounts[fund_account_id]

    def payout_create(self, body, key):
        """Only the header stops a second payout, and only for seven days."""
        require(re.fullmatch(r"[\w -]{4,36}", key or "", re.ASCII), "Idempotency key is missing.")
        if key in self.keys and time.time() - self.keys[key][1]["created_at"] < SEVEN_DAYS:
            require(self.keys[key][0] == body, OTHER_BODY)
            return self.keys[key][1]
        require(REQUIRED <= set(body) <= REQUIRED | OPTIONAL, "The fields are not as required.")
        require(body["account_number"] == NUMBER, "The account number is invalid.")
        require(type(body["amount"]) is int and body["currency"] == "INR", "Invalid amount.")
        require(len(body.get("reference_id", "")) <= 40, "The reference id is too long.")
        kind = self.fund_account_fetch(body["fund_account_id"])["account_type"]
        least, most = MODES[kind].get(body["mode"], (1, 0))
        require(least <= body["amount"] <= most, "The mode cannot carry this payout.")
        funded = body["amount"] + FEES <= self.funds - self.debited()
        require(funded or body.get("queue_if_low_balance"), LOW_BALANCE)
        shown = {
            name: body[name] for name in set(body) - {"account_number", "queue_if_low_balance"}
        }
        payout = self._account.add(self.payouts, "pout", **shown, fees=0, tax=0, utr=None)
        self.keys[key] = (body, payout)
        self._enter(
            payout, "pending" if self.needs_approval else "processing" if funded else "queued"
        )
        return payout

    def payout_fetch(self, payout_id):
        require(payout_id in self.payouts, UNKNOWN)
        return self.payouts[payout_id]

    def payout_list(self, query):
        require(query.get("account_number") == NUMBER, "The account number is invalid.")
        wanted = query.get("reference_id")
        found = [p for p in self.payouts.values() if wanted in (None, p.get("reference_id"))]
        return collection([] if self.listing_lags else found, query)

    # What banks and the dashboard do

    @property
    def last(self):
        return list(self.payouts.values())[-1]

    def move(self, status, description=None, payout=None):
        payout = payout or self.last
        assert status in NEXT[payout["status"]]
        self._enter(payout, status, description)

    def process_all(self):
        for payout in self.payouts.values():
            if payout["status"] == "processing":
                self._enter(payout, "processed")

    # Its books

    def paid(self):
        """The amounts that have reached suppliers, or are on their way."""
        return [p["amount"] for p in self.payouts.values() if p["status"].startswith("process")]

    def debited(self):
        gone = [p for p in self.payouts.values() if p["status"].startswith("process")]
        return sum(payout["amount"] + payout["fees"] for payout in gone)

    def _enter(self, payout, status, description=None):
        payout.update(status=status, status_details={"description": description})
        if status == "processing":
            payout.update(fees=FEES, tax=TAX)
        elif status == "processed":
            payout["utr"] = new_id("UTR").replace("_", "")
        event = "initiated" if status == "processing" else status
        self._account.announce(f"payout.{event}", payout=payout)

    def _once(self, table, prefix, body):
        same = (each for each in table.values() if body.items() <= each.items())
        return next(same, None) or self._account.add(table, prefix, **body)
