"""Tokens as version 1 read them: EdDSA, one audience, and no lifetime of their own."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from typing import Literal, TypeVar

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey
from pydantic import BaseModel

from kernel.rules.v1.records import Amount, Cart, Claims, Currency, Facts, MandateClaims, Seconds

C = TypeVar("C", bound=Claims)


class TokenError(Exception):
    """Its message completes the sentence "The token ..."."""


class Header(BaseModel):
    alg: Literal["EdDSA"]
    typ: str
    kid: str
    crit: None = None


class CartBearingClaims(Cart, Claims):
    model_config = Claims.model_config

    def holds(self, cart: Cart) -> bool:
        return all(getattr(self, name) == value for name, value in cart)


class QuoteClaims(CartBearingClaims):
    errand: str
    seller: str
    transcript_hash: str
    exp: Seconds


class CartClaims(CartBearingClaims):
    sub: str
    mandate_hash: str
    quote_hash: str


class PaymentClaims(Claims):
    sub: str
    cart_hash: str
    total: Amount
    currency: Currency


def token_faults(facts: Facts) -> Iterator[tuple[str, str]]:
    """Each token that fails, and how."""
    checks = {"mandate": _mandate, "quote": _quote, "cart": _cart, "payment": _payment}
    for name, holds in checks.items():
        try:
            if not holds(facts):
                yield name, "does not hold this order's terms"
        except TokenError as fault:
            yield name, str(fault)


def _mandate(facts: Facts) -> bool:
    claims = _verify(facts, "mandate", facts.mandate.token, MandateClaims, facts.kernel_keys)
    parties = (claims.sub, claims.wallet)
    return claims == facts.mandate.terms and parties == (facts.agent.id, facts.wallet.id)


def _quote(facts: Facts) -> bool:
    quote, seller = facts.quote, facts.seller
    claims = _verify(facts, "quote", quote.token, QuoteClaims, {seller.id: seller.public_key})
    stated = (claims.seller, claims.exp * 1_000_000)
    return claims.holds(quote.cart) and stated == (seller.id, quote.expires_at)


def _cart(facts: Facts) -> bool:
    claims = _verify(facts, "cart", facts.cart_token, CartClaims, _buyer_keys(facts))
    stated = (claims.sub, claims.mandate_hash, claims.quote_hash)
    chain = (facts.agent.id, _digest(facts.mandate.token), _digest(facts.quote.token))
    return claims.holds(facts.cart) and stated == chain


def _payment(facts: Facts) -> bool:
    claims = _verify(facts, "payment", facts.payment_token, PaymentClaims, _buyer_keys(facts))
    stated = (claims.sub, claims.cart_hash, claims.total, claims.currency)
    cart = facts.cart
    return stated == (facts.agent.id, _digest(facts.cart_token), cart.total, cart.currency)


def _buyer_keys(facts: Facts) -> Mapping[str, str]:
    agent = facts.agent
    return {agent.id: agent.public_key} if agent.public_key else facts.kernel_keys


def _verify(facts: Facts, name: str, token: str, kind: type[C], keys: Mapping[str, str]) -> C:
    try:
        head, payload, signature = token.split(".")
        header = Header.model_validate_json(_decode(head))
        if header.kid not in keys:
            raise TokenError("names a key that may not sign it")
        key = VerifyKey(_decode(keys[header.kid]))
        key.verify(f"{head}.{payload}".encode(), _decode(signature))
    except (BadSignatureError, ValueError):
        raise TokenError("is malformed, or has a signature that does not verify") from None
    claims = read(token, kind)
    if (header.typ, claims.aud) != (f"kavach-{name}+jwt", facts.audience):
        raise TokenError("is of another type or for another installation")
    return claims


def read(token: str, kind: type[C]) -> C:
    try:
        return kind.model_validate_json(_decode(token.split(".")[1]))
    except (IndexError, ValueError):
        raise TokenError("lacks its claims") from None


def _digest(text: str) -> str:
    return _encode(hashlib.sha256(text.encode()).digest())


def _encode(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).rstrip(b"=").decode()


def _decode(text: str) -> bytes:
    raw = base64.urlsafe_b64decode(text + "==")
    if _encode(raw) != text:
        raise ValueError("not unpadded base64url")
    return raw
