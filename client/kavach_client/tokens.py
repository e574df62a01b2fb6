"""Signing carts with the agent's own key, and checking Kavach's receipts. EdDSA only."""

import base64
import hashlib
import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from kavach_client.errors import ReceiptError
from kavach_client.models import Cart, Mandate, Order, Quote, Receipt


class AgentKey:
    """An Ed25519 key. Register `public_key` with `kavach agent add ID --public-key KEY`."""

    def __init__(self, seed: bytes) -> None:
        self._key = SigningKey(seed)

    @classmethod
    def generate(cls) -> Self:
        return cls(bytes(SigningKey.generate()))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            return cls(_decode(Path(path).read_text(encoding="utf-8-sig").strip()))
        except ValueError:
            raise ValueError(f"{path} does not hold a key written by AgentKey.save.") from None

    def save(self, path: str | Path) -> None:
        """To a new file that only its owner can read. An existing key is never overwritten."""
        with open(path, "x", encoding="ascii", opener=partial(os.open, mode=0o600)) as file:
            file.write(f"{_encode(bytes(self._key))}\n")

    @property
    def public_key(self) -> str:
        return _encode(bytes(self._key.verify_key))

    def sign_order(self, mandate: Mandate, quote: Quote, cart: Cart) -> dict[str, str]:
        """The same cart always gives the same tokens, so a retry is the same request."""
        granted = json.loads(_decode(mandate.token.split(".")[1]))
        parties = {"aud": granted["aud"], "sub": granted["sub"]}
        chain = {"mandate_hash": _digest(mandate.token), "quote_hash": _digest(quote.token)}
        cart_token = self._sign("kavach-cart+jwt", {**parties, **chain, **cart.terms()})
        payment = {"cart_hash": _digest(cart_token), "total": cart.total, "currency": cart.currency}
        payment_token = self._sign("kavach-payment+jwt", {**parties, **payment})
        return {"cart_token": cart_token, "payment_token": payment_token}

    def _sign(self, typ: str, claims: dict[str, Any]) -> str:
        header = {"alg": "EdDSA", "typ": typ, "kid": claims["sub"]}
        parts = (
            json.dumps(part, sort_keys=True, separators=(",", ":")) for part in (header, claims)
        )
        signed = ".".join(_encode(part.encode()) for part in parts)
        return f"{signed}.{_encode(self._key.sign(signed.encode()).signature)}"


def verify_receipt(order: Order, jwks: Mapping[str, Any]) -> Receipt:
    """Check, without the network, that one of these keys signed for exactly this order."""
    if not order.receipt:
        raise ReceiptError(f"Only a settled order has a receipt; this one is {order.state}.")
    keys = {key["kid"]: key["x"] for key in jwks["keys"]}
    try:
        head, claims, signature = order.receipt.split(".")
        header = json.loads(_decode(head))
        if (header["alg"], header["typ"]) != ("EdDSA", "kavach-receipt+jwt"):
            raise ReceiptError("The token is not a receipt.")
        key = VerifyKey(_decode(keys[header["kid"]]))
        key.verify(f"{head}.{claims}".encode(), _decode(signature))
        receipt = Receipt.model_validate_json(_decode(claims))
    except (BadSignatureError, KeyError, TypeError, ValueError):
        raise ReceiptError("The receipt is not signed by any of these keys.") from None
    signed = (receipt.order, receipt.sub, receipt.seller, receipt.total, receipt.currency)
    charged = min(order.charged or order.total, order.total)  # a shop may take less, never more
    if signed != (order.id, order.agent_id, order.seller_id, charged, order.currency):
        raise ReceiptError("The receipt is for another order, or for other terms.")
    return receipt


def _digest(token: str) -> str:
    return _encode(hashlib.sha256(token.encode()).digest())


def _encode(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def _decode(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")
