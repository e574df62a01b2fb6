"""A UCP shop on loopback, in either version, over REST or MCP.

`tests/agents/ucp/test_conformance.py` holds it, and what Kavach sends it, to the specification.
"""

import base64
import json
import ssl
import threading
from contextlib import contextmanager, suppress
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

import jwt
from http_message_signatures import (
    HTTPMessageVerifier,
    InvalidSignature,
    MappingKeyResolver,
    algorithms,
)

NEW, OLD = "2026-08-25", "2026-04-08"
SCHEMAS = {"catalog.search": "catalog_search", "checkout": "checkout", "fulfillment": "fulfillment"}
PAPER, PENS = "gid://shop/ProductVariant/1", "gid://shop/ProductVariant/2"
TAX_PERCENT = 10


def product(item_id, title, price, *, description="Sold by the box.", category="Office", **variant):
    money, text = {"amount": price, "currency": "USD"}, {"plain": description}
    variant = {
        "id": item_id,
        "title": "Default Title",
        "description": text,
        "price": money,
    } | variant
    return {
        "id": f"product:{item_id}",
        "title": title,
        "description": text,
        "categories": [{"value": category}],
        "price_range": {"min": money, "max": money},
        "variants": [variant],
    }


def amounts(**by_type):
    return [{"type": kind, "amount": amount} for kind, amount in by_type.items()]


def error(code, severity="unrecoverable", **more):
    return {"type": "error", "code": code, "content": "No.", "severity": severity, **more}


class Shop:
    """`edit(call, reply)` may change a reply in place, and `intercept(web)` may answer instead."""

    def __init__(self, fetch_profile):
        self.fetch_profile = fetch_profile
        self.url = self.endpoint = ""
        self.versions, self.transport, self.capabilities = [NEW, OLD], "mcp", list(SCHEMAS)
        self.products = [product(PAPER, "A4 paper", 4_000), product(PENS, "Gel pens", 900)]
        self.shipping = {"express": 1_500, "standard": 500, "courier": 2_500}
        self.page_size, self.in_events = 10, False
        self.checkouts, self.heard, self.visits = {}, [], []
        self.edit = lambda call, reply: None
        self.intercept = lambda web: False

    def calls(self):
        return [each.call for each in self.heard]

    def set_price(self, item_id, price):
        self._variant(item_id)[1]["price"]["amount"] = price

    def profile(self, version):
        site = f"https://ucp.dev/{version}"
        endpoint = f"{self.endpoint or self.url}/{version}/{self.transport}"
        service = {"version": version, "transport": self.transport, "endpoint": endpoint}
        ucp = {
            "version": version,
            "services": {
                "dev.ucp.shopping": [{"version": version, "transport": "embedded"}, service]
            },
            "capabilities": {
                f"dev.ucp.shopping.{name}": [
                    {"version": version, "schema": f"{site}/schemas/shopping/{SCHEMAS[name]}.json"}
                ]
                for name in self.capabilities
            },
            "payment_handlers": {},
        }
        if version == self.versions[0]:
            older = {each: f"{self.url}/.well-known/ucp/{each}" for each in self.versions[1:]}
            ucp["supported_versions"] = older
        self.edit("profile", ucp)
        return {"ucp": ucp}

    def answer(self, version, call, body, checkout_id):
        ucp = {"version": version, "payment_handlers": {}}
        if call == "search_catalog":
            reply = {"ucp": ucp, **self._search(body)}
        elif call == "create_checkout" or checkout_id in self.checkouts:
            checkout_id = checkout_id or f"gid://shop/Checkout/{len(self.heard)}?key=k"
            if body:
                self.checkouts[checkout_id] = deepcopy(body)
            reply = {"ucp": ucp, **self._checkout(version, checkout_id)}
        else:
            reply = {
                "ucp": {"version": version, "status": "error"},
                "messages": [error("not_found")],
            }
        self.edit(call, reply)
        self.heard.append(SimpleNamespace(call=call, version=version, body=body, reply=reply))
        return reply

    def _search(self, request):
        found = [
            each for each in self.products if request["query"].lower() in each["title"].lower()
        ]
        start = int(request["pagination"].get("cursor", 0))
        end = start + min(self.page_size, request["pagination"]["limit"])
        pagination = {"has_next_page": end < len(found), "cursor": str(end)}
        return {"products": deepcopy(found[start:end]), "pagination": pagination}

    def _variant(self, item_id):
        return next((p, v) for p in self.products for v in p["variants"] if v["id"] == item_id)

    def _checkout(self, version, checkout_id):
        """Priced afresh each time. It asks for an email address, which Kavach never sends."""
        asked = self.checkouts[checkout_id]
        lines = [self._line(at, each) for at, each in enumerate(asked["line_items"])]
        methods = [
            self._method(version, each) for each in asked.get("fulfillment", {}).get("methods", ())
        ]
        parts = {"subtotal": sum(line["totals"][0]["amount"] for line in lines)}
        messages = [error("missing", "recoverable", path="$.buyer.email")]
        if methods:
            parts["fulfillment"] = self.shipping.get(
                methods[0]["groups"][0]["selected_option_id"], 0
            )
            parts["tax"] = parts["subtotal"] * TAX_PERCENT // 100
        elif "fulfillment" in self.capabilities:
            messages.append(error("missing", "recoverable", path="$.fulfillment"))
        token = base64.urlsafe_b64encode(checkout_id.encode()).decode().rstrip("=")
        return {
            "id": checkout_id,
            "status": asked.get("status", "incomplete"),
            "currency": "USD",
            "line_items": lines,
            "totals": amounts(**parts, total=sum(parts.values())),
            "fulfillment": {"methods": methods},
            "messages": messages,
            "links": [],
            "continue_url": f"{self.url}/checkouts/{token}",
        }

    def _line(self, at, asked):
        listed, variant = self._variant(asked["item"]["id"])
        item = {"id": variant["id"], "title": listed["title"], "price": variant["price"]["amount"]}
        cost = item["price"] * asked["quantity"]
        totals = amounts(subtotal=cost, total=cost)
        return {"id": f"li_{at}", "item": item, "quantity": asked["quantity"], "totals": totals}

    def _method(self, version, asked):
        """It gives the address an id of its own, and at first chooses its first option."""
        kind = {"type": "shipping_address"} if version == NEW else {}
        (destination,) = asked["destinations"]
        assert asked["selected_destination_id"] == destination["id"]
        options = [
            {
                "id": name,
                "title": f"To {destination['street_address']}",
                "totals": amounts(total=price),
            }
            for name, price in self.shipping.items()
        ]
        (chosen,) = asked.get("groups", [{"selected_option_id": next(iter(self.shipping), None)}])
        lines = {"line_item_ids": asked["line_item_ids"]}
        return {
            "id": "shipping_1",
            "type": "shipping",
            **lines,
            "destinations": [destination | kind | {"id": "dest_1"}],
            "selected_destination_id": "dest_1",
            "groups": [{**chosen, "id": "package_1", **lines, "options": options}],
        }


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def route(self):
        shop = self.server.shop
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        shop.visits.append(
            SimpleNamespace(host=self.headers["Host"], path=self.path, body=self.body)
        )
        if shop.intercept(self):
            return None
        if self.path.startswith("/.well-known/ucp"):
            return self.reply(shop.profile(self.path[17:] or shop.versions[0]))
        _, version, transport, *rest = self.path.split("/")
        if not self._is_signed(version):
            return self.reply({"code": "signature_invalid", "content": "No."}, 401)
        sent = json.loads(self.body or "null")
        return self._mcp(version, sent) if transport == "mcp" else self._rest(version, sent, *rest)

    do_GET = do_POST = do_PUT = route  # noqa: N815

    def _is_signed(self, version):
        agent = self.headers["UCP-Agent"].removeprefix('profile="').removesuffix('"')
        profile = self.server.shop.fetch_profile(agent)
        assert profile["ucp"]["version"] == version
        keys = {
            k["kid"]: jwt.PyJWK(k).key
            for k in profile["keys" if version == NEW else "signing_keys"]
        }
        verifier = HTTPMessageVerifier(
            signature_algorithm=algorithms.ECDSA_P256_SHA256,
            key_resolver=MappingKeyResolver(public_keys=keys, private_keys={}),
        )
        url = f"{self.server.scheme}://{self.headers['Host']}{self.path}"
        writes = ["idempotency-key", "content-digest", "content-type"] if self.body else []
        with suppress(InvalidSignature):
            return verifier.verify(
                SimpleNamespace(method=self.command, url=url, headers=self.headers),
                require_components=["@method", "@authority", "@path", "ucp-agent", *writes],
                body=self.body,
            )
        return False

    def _rest(self, version, sent, resource, name=""):
        calls = {"POST": "create_checkout", "PUT": "update_checkout", "GET": "get_checkout"}
        call = "search_catalog" if resource == "catalog" else calls[self.command]
        reply = self.server.shop.answer(version, call, sent, unquote(name))
        self.reply(reply, 201 if call == "create_checkout" else 200)

    def _mcp(self, version, sent):
        shop, arguments = self.server.shop, sent["params"]["arguments"]
        assert sent["method"] == "tools/call"
        assert arguments["meta"]["ucp-agent"]["profile"] in self.headers["UCP-Agent"]
        body = arguments.get("catalog") or arguments.get("checkout")
        reply = shop.answer(version, sent["params"]["name"], body, arguments.get("id"))
        result = {"jsonrpc": "2.0", "id": sent["id"], "result": {"structuredContent": reply}}
        if not shop.in_events:
            return self.reply(result)
        events = f": hello\r\n\r\nevent: message\r\ndata: {json.dumps(result)}\r\n\r\n"
        return self.reply(events.encode(), Content_Type="text/event-stream")

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content_Type": "application/json", "Content_Length": len(body)}
        for name, value in (usual | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)
        return True

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(shop, certificate=None):
    """Yields its port. With a `trustme` certificate it speaks https."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.shop, server.scheme = shop, "https" if certificate else "http"
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
