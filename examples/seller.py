"""A supplier's own service for Kavach, in one file. docs/sellers.md gives the protocol.

    pip install "pyjwt[crypto]"
    python seller.py key seller.pem                 # prints the public key to register
    python seller.py serve seller.pem kit.json      # kit.json is from `kavach seller export`

It quotes list prices, and comes down as far as a product's floor price when asked. It prints
each purchase order once, and accepts it.
"""

import argparse
import hashlib
import json
import os
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import jwt
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jwt.utils import base64url_encode

QUOTE_SECONDS = 7 * 24 * 3600  # long enough for a person to approve the order
MAX_REQUEST = 1024 * 1024
PRINTED = ("number", "lines", "total", "currency", "ship_to", "link")

Json = dict[str, Any]


def digest(token: str) -> str:
    return base64url_encode(hashlib.sha256(token.encode()).digest()).decode()


class Shop:
    def __init__(self, private_key: bytes, kit: Json) -> None:
        self.private_key = private_key
        self.id, self.audience = kit["seller"], kit["audience"]
        self.kavach_keys = jwt.PyJWKSet(kit["keys"])
        self.products = {product["id"]: product for product in kit["products"]}
        self.orders: dict[str, Json] = {}

    def answer(self, offer_token: str) -> Json:
        offer = self.read(offer_token, "kavach-offer+jwt")
        terms = self.terms(offer)
        if terms is None:
            reply, message = "decline", "I do not sell that."
        elif terms["lines"] == offer["lines"]:
            reply, message = "accept", "Agreed."
        else:
            reply, message = "counter", "Here is my price."
        sign = partial(self.sign, errand=offer["errand"])
        counter = sign("kavach-counter+jwt", prev=digest(offer_token), reply=reply, message=message)
        if terms is None:
            return {"counter": counter}
        expiry = int(time.time()) + QUOTE_SECONDS
        quote = sign("kavach-quote+jwt", transcript_hash=digest(counter), exp=expiry, **terms)
        return {"counter": counter, "quote": quote}

    def terms(self, offer: Json) -> Json | None:
        """Your own pricing goes here. Amounts are whole minor units."""
        lines = []
        for line in offer["lines"]:
            product = self.products.get(line["product_id"])
            if product is None or product["currency"] != offer["currency"]:
                return None
            if line["quantity"] < product.get("min_quantity", 1):
                return None
            breaks = (b for b in product.get("breaks", ()) if line["quantity"] >= b["min_quantity"])
            listed = min([product["price"], *(each["price"] for each in breaks)])
            price = min(max(line["unit_price"] or listed, product["floor_price"] or listed), listed)
            lines.append({**line, "unit_price": price})
        total = sum(line["quantity"] * line["unit_price"] for line in lines)
        charges = {"tax": 0, "shipping": 0}
        return {"lines": lines, **charges, "total": total, "currency": offer["currency"]}

    def bill(self, request_token: str) -> Json:
        request = self.read(request_token, "kavach-bill-request+jwt")
        # Kavach checked this quote's signature, and has signed the request that carries it.
        quote = jwt.decode(request["quote"], options={"verify_signature": False})
        terms = {name: quote[name] for name in ("lines", "tax", "shipping", "total", "currency")}
        prev = digest(request_token)
        return {"bill": self.sign("kavach-bill+jwt", errand=request["errand"], prev=prev, **terms)}

    def take(self, order_token: str) -> Json:
        """Store it for good before you answer. It may come twice, with one `purchase_id`."""
        order = self.read(order_token, "kavach-purchase-order+jwt")
        if self.orders.setdefault(order["purchase_id"], order) is order:
            print(json.dumps({name: order[name] for name in PRINTED}), flush=True)
        threading.Thread(target=accept, args=[order["link"]]).start()
        return {}

    def read(self, token: str, typ: str) -> Json:
        header = jwt.get_unverified_header(token)
        key = self.kavach_keys[header["kid"]]
        claims = jwt.decode(token, key, ["EdDSA"], audience=self.audience, leeway=300)
        if header["typ"] != typ or claims["seller"] != self.id:
            raise jwt.InvalidTokenError("It is of another type, or for another seller.")
        return claims

    def sign(self, typ: str, **claims: Any) -> str:
        claims = {"aud": self.audience, "seller": self.id, **claims}
        return jwt.encode(claims, self.private_key, "EdDSA", {"typ": typ, "kid": self.id})


def accept(link: str) -> None:
    """The link takes `action=decline` and `action=ship` too."""
    with suppress(OSError):  # accepted before, or out of reach: then a person is asked to look
        urlopen(link, b"action=accept", timeout=10).close()


class Handler(BaseHTTPRequestHandler):
    shop: Shop
    timeout = 10

    def do_POST(self) -> None:
        try:
            length = int(self.headers.get("Content-Length", 0))
            envelope = json.loads(self.rfile.read(min(max(length, 0), MAX_REQUEST)))
            if "offer" in envelope:
                reply = self.shop.answer(envelope["offer"])
            elif "purchase_order" in envelope:
                reply = self.shop.take(envelope["purchase_order"])
            else:
                reply = self.shop.bill(envelope["bill_request"])
        except (jwt.PyJWTError, KeyError, TypeError, ValueError) as error:
            self.log_error("Refused: %r", error)
            self.send_error(400, "Not an envelope signed by Kavach")
            return
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def make_key(path: Path) -> None:
    key = Ed25519PrivateKey.generate()
    with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
        file.write(key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()))
    print(base64url_encode(key.public_key().public_bytes_raw()).decode())


def serve(key: Path, kit: Path, host: str, port: int) -> None:
    Handler.shop = Shop(key.read_bytes(), json.loads(kit.read_bytes()))
    with ThreadingHTTPServer((host, port), Handler) as server:
        print(f"{Handler.shop.id} is selling at http://{host}:{server.server_port}/", flush=True)
        server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description="An example seller for Kavach.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("key", help="make a private key").add_argument("key", type=Path)
    serving = commands.add_parser("serve", help="answer offers")
    serving.add_argument("key", type=Path)
    serving.add_argument("kit", type=Path)
    serving.add_argument("--host", default="127.0.0.1")
    serving.add_argument("--port", type=int, default=9000)
    given = parser.parse_args()
    try:
        if given.command == "key":
            make_key(given.key)
        else:
            serve(given.key, given.kit, given.host, given.port)
    except OSError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
