"""The agent API through Django's test client."""

from itertools import count

from django.test import Client

CART_FIELDS = ("lines", "tax", "shipping", "total", "currency")
_keys = count(1)


def order_body(quote, **changes):
    """The body that orders a quote as it stands, but for `changes`."""
    return {"quote_id": quote["id"], **{name: quote[name] for name in CART_FIELDS}, **changes}


class Api:
    def __init__(self, buyer):
        self.buyer = buyer
        self.client = Client(headers=buyer.headers, enforce_csrf_checks=True)

    def get(self, path, **query):
        return self.client.get(f"/v1{path}", query)

    def post(self, path, body=None, *, key=None):
        headers = {} if key is None else {"Idempotency-Key": key}
        return self.client.post(f"/v1{path}", body, "application/json", headers=headers)

    def errand(self, **fields):
        body = {"mandate_id": self.buyer.mandate.id, "goal": "Restock the office", **fields}
        return self.post("/errands", body)

    def quote(self, item, quantity=1):
        errand = f"/errands/{self.errand().json()['id']}"
        self.post(f"{errand}/search", {"query": item.title})
        lines = [{"product_id": item.id, "quantity": quantity}]
        reply = self.post(f"{errand}/offers", {"seller_id": item.seller_id, "lines": lines})
        return reply.json()["quote"]

    def order(self, quote, *, key=None, **changes):
        return self.post("/orders", order_body(quote, **changes), key=key or f"k{next(_keys)}")
