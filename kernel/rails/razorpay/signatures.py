"""Razorpay's two signatures, both lowercase hex HMAC-SHA256.

The SDK's helpers are not used: they want the body as text, fail with `TypeError` on a malformed
signature, and accept anything signed with an empty secret.
"""

import hmac


def payment_is_signed(*, order_id: str, payment_id: str, signature: str, key_secret: str) -> bool:
    return _is_signed(f"{order_id}|{payment_id}".encode(), signature, key_secret)


def webhook_is_signed(*, body: bytes, signature: str, webhook_secret: str) -> bool:
    return _is_signed(body, signature, webhook_secret)


def _is_signed(message: bytes, signature: str, secret: str) -> bool:
    if not secret or not signature.isascii():
        return False
    return hmac.compare_digest(hmac.new(secret.encode(), message, "sha256").hexdigest(), signature)
