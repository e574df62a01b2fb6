"""Facts for the pure rules, with no database: an order for two lamps that every rule allows."""

from nacl.signing import SigningKey

from kernel.clock import SECOND
from kernel.formats.claims import CartClaims, MandateClaims, PaymentClaims, QuoteClaims
from kernel.formats.jws import Signer, digest
from kernel.rules.policy import DAY
from kernel.rules.v2.facts import Facts
from kernel.terms import Cart, Line

AUDIENCE = "kavach/test"
NOW = 1_800_000_000
KERNEL, SELLER, AGENT, STRANGER = (
    Signer(kid, SigningKey(bytes([seed]) * 32))
    for seed, kid in enumerate(("kernel:1", "shop", "bot", "stranger"))
)


def at(seconds_from_now):
    return (NOW + seconds_from_now) * SECOND


def lamps(unit_price=7_000, quantity=2, currency="USD", **charges):
    line = Line(product_id="lamp", quantity=quantity, unit_price=unit_price)
    return Cart.of(line, currency=currency, **charges)


def facts(cart=None, *, quoted=None, signers=None, claims=None, product=None, **changes):
    """`claims` changes what a token says before it is signed; `changes` are laid over the facts."""
    cart = cart or lamps()
    quoted = quoted or cart
    signers = {"mandate": KERNEL, "quote": SELLER, "cart": KERNEL, "payment": KERNEL} | (
        signers or {}
    )
    tokens, said = {}, {}

    def sign(name, kind, **values):
        said[name] = kind(**{"aud": AUDIENCE, **values, **(claims or {}).get(name, {})})
        tokens[name] = signers[name].sign(said[name])
        return digest(tokens[name])

    mandate_hash = sign(
        "mandate",
        MandateClaims,
        jti="man_1",
        sub="bot",
        wallet="main",
        granted_by="owner",
        currency="USD",
        budget=1_000_000,
        per_order=None,
        max_quantity=None,
        constraints={},
        iat=NOW,
        exp=NOW + 30 * DAY,
    )
    quote_hash = sign(
        "quote",
        QuoteClaims,
        errand="err_1",
        seller="shop",
        transcript_hash="head",
        exp=NOW + 3 * DAY,
        **dict(quoted),
    )
    cart_hash = sign(
        "cart",
        CartClaims,
        sub="bot",
        mandate_hash=mandate_hash,
        quote_hash=quote_hash,
        **dict(cart),
    )
    amount = {"total": cart.total, "currency": cart.currency}
    sign("payment", PaymentClaims, sub="bot", cart_hash=cart_hash, **amount)

    values = {
        "now": at(0),
        "placed_at": at(0),
        "audience": AUDIENCE,
        "kernel_keys": {KERNEL.kid: KERNEL.public_key},
        "all_frozen": False,
        "cart": cart,
        "cart_token": tokens["cart"],
        "payment_token": tokens["payment"],
        "wallet": _WALLET,
        "agent": {"id": "bot", "public_key": None, "frozen": False, "waiting_orders": 0},
        "seller": _SELLER,
        "mandate": {
            "token": tokens["mandate"],
            "terms": said["mandate"],
            "revoked": False,
            "committed": 0,
        },
        "errand": _ERRAND,
        "quote": {
            **_QUOTE,
            "token": tokens["quote"],
            "cart": quoted,
            "offer": [{"product_id": id, "quantity": n} for id, n in quoted.quantities().items()],
            "expires_at": said["quote"].exp * SECOND,
        },
        "products": [{**_LAMP, "list_price": quoted.lines[0].unit_price, **(product or {})}],
    }
    for name, change in changes.items():
        is_part = isinstance(change, dict) and name in values
        values[name] = {**values[name], **change} if is_part else change
    return Facts.model_validate(values)


_WALLET = {
    "id": "main",
    "currency": "USD",
    "rail": "wallet",
    "sandbox": False,
    "frozen": False,
    "available": 1_000_000,
    "unreviewed_spend": 0,
}
_SELLER = {
    "id": "shop",
    "name": "Shop",
    "public_key": SELLER.public_key,
    "payee": "shop",
    "frozen": False,
    "last_payee": "shop",
    "last_denied_at": None,
}
_ERRAND = {
    "id": "err_1",
    "guardrails": True,
    "budget": None,
    "committed": 0,
    "constraints": {},
    "nth_in_hour": 1,
    "nth_operation": 3,
}
_QUOTE = {
    "id": "quo_1",
    "used": False,
    "nth_message": 1,
    "transcript_hash": "head",
    "lowest_rival": None,
    "accepts": False,
}
_LAMP = {
    "id": "lamp",
    "seller_id": "shop",
    "sku": "",
    "title": "Floor Lamp",
    "category": "Lighting",
    "attributes": {"bulb_type": "LED"},
    "category_checked": False,
    "checked_attributes": [],
    "found": True,
    "listed": True,
    "available": None,
    "waiting": False,
    "last_bought_at": None,
    "last_denied_at": None,
}
