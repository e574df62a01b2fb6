"""`mock-bank`, an outside reading of ISO 20022, on loopback. Its books are the outside count."""

import threading
from contextlib import contextmanager

import httpx
from mockbank.server import Config, make_server

PAYER = "NL41MOCK0000000001"
CLOSED = "NL84MOCK0000000003"
UNKNOWN_BANK = "NL57MOCK0000000004"
PAYING = {"currency": "EUR", "from_account": PAYER, "from_name": "ACME Corporation"}


class Bank:
    def __init__(self, http):
        self.http = http

    def behave(self, behaviour, account="ACME", **fields):
        body = {"behaviour": behaviour, **fields}
        self.http.patch(f"/_mock/accounts/{account}", json=body).raise_for_status()

    def upload(self, content):
        return self.http.post("/payments", content=content).status_code

    def advance(self, days=5):
        """Five days pass a weekend, so that whatever was uploaded is booked and on a statement."""
        self.http.post("/_mock/advance", params={"days": days}).raise_for_status()

    def sent(self, kind=""):
        """Every message of that type so far, oldest first, for all of its accounts."""
        messages = self.http.get("/_mock/messages", params={"type": kind}).json()
        return [each["body"].encode() for each in messages]

    def statements(self):
        return [each for each in self.sent("camt.053") if b"<Id>MB-C053-ACME" in each]

    def collect(self):
        """The messages for the payer's account that have not been collected before."""
        messages = self.http.get("/_mock/mailbox").json()
        return [each["body"].encode() for each in messages if each["account"] == "ACME"]

    def transfers(self):
        """Those that it has booked and not returned."""
        payments = self.http.get("/_mock/payments").json()
        return [each for each in payments if each["booked_at"] and not each["returned_at"]]

    def paid(self):
        return sorted((each["end_to_end_id"], each["amount"]) for each in self.transfers())


@contextmanager
def running_bank():
    with make_server(Config(host="127.0.0.1", port=0, quiet=True)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=90) as http:
                yield Bank(http)
        finally:
            server.shutdown()
