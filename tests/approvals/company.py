"""A company on a real server, whose agent places orders that wait for its two approvers."""

from itertools import count
from unittest import mock

from tests.support.api import order_body

SET_UP = """
import json
from approvals.notify.manage import webhook_set
from kernel.services.mandates import mandate_grant
from tests.approvals.doors import signed_in
from tests.support import cast

policy = '''
[review]
split_window = "0s"
denial_window = "0s"
[[review.tiers]]
above = "1000.00"
[[review.tiers]]
above = "2000.00"
approvers = 2
[[review.tiers]]
above = "3000.00"
window = "3s"
[[review.tiers]]
above = "4000.00"
window = "1h"
'''
cast.wallet(funds=10**8, policy=policy)
bot = cast.buyer(budget=10**8)
for price in (1_500, 2_500, 2_600, 3_500, 4_500):
    cast.product(f"Crate{price}", price * 100)
cast.wallet("rupees", currency="INR", rail="razorpay", policy='[review]\\nnew_sellers = true')
rupees = mandate_grant(actor=cast.owner(), agent_id="bot", wallet_id="rupees", budget=10**6)
cast.product("Crate9000", 900_000, currency="INR")
webhook_set(actor=cast.owner(), name="Payments", url=HOOK_URL)
people = [cast.approver(name) for name in ("ana", "ben")]
sessions = {each.name: signed_in(each).cookies["sessionid"].value for each in people}
mandates = [bot.mandate.id, rupees.id]
calm = cast.buyer("calm")
calm = {"headers": calm.headers, "mandate": calm.mandate.id}
made = {"headers": bot.headers, "mandates": mandates, "sessions": sessions, "calm": calm}
print(json.dumps(made))
"""

ONE_PERSON, TWO_PEOPLE, FLEETING, URGENT = 1_500, 2_500, 3_500, 4_500
REPEATED = 2_600  # only one test orders it, so its first order is no repeat
IN_RUPEES = 9_000


class Company:
    def __init__(self, server, hooks, mailbox, razorpay):
        self.server, self.hooks, self.mailbox, self.razorpay = server, hooks, mailbox, razorpay
        made = server.python(SET_UP.replace("HOOK_URL", repr(hooks.url))).json
        (self.mandate, self.rupee_mandate), self.sessions = made["mandates"], made["sessions"]
        server.http.headers.update(made["headers"])
        self.calm = made["calm"]
        self._keys, self.placed = count(), []

    def post(self, path, body=None):
        headers = {"Idempotency-Key": str(next(self._keys))}
        return self.server.http.post(f"/v1{path}", json=body, headers=headers).json()

    def order(self, price, goal="Restock", mandate=None):
        errand = self.post("/errands", {"mandate_id": mandate or self.mandate, "goal": goal})["id"]
        (item,) = self.post(f"/errands/{errand}/search", {"query": f"Crate{price}"})["items"]
        offer = {"seller_id": "shop", "lines": [{"product_id": item["id"], "quantity": 1}]}
        quote = self.post(f"/errands/{errand}/offers", offer)["quote"]
        order = self.post("/orders", order_body(quote))
        assert order["state"] == "AWAITING_APPROVAL", order
        self.placed.append(order["id"])
        return order["id"]

    def mailed_order(self, price):
        """By an agent that never cancels, since mail about one that keeps doing so is held back."""
        with mock.patch.dict(self.server.http.headers, self.calm["headers"]):
            order = self.order(price, mandate=self.calm["mandate"])
        self.placed.remove(order)
        return order

    def read(self, order_id):
        return self.server.http.get(f"/v1/orders/{order_id}").json()

    def cancel(self, order_id):
        self.post(f"/orders/{order_id}/cancel")
