"""Secrets that the database must hold, under a key that it does not."""

import hashlib

from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from kernel.formats.jws import b64decode, b64encode
from kernel.keys import keyring


def secret_encrypt(text: str) -> str:
    """The nonce is a keyed hash of the text, so a query can still look for an exact value."""
    ring, plain = keyring(), text.encode()
    nonce = hashlib.blake2b(plain, key=ring.subkey("nonces"), digest_size=SecretBox.NONCE_SIZE)
    return b64encode(SecretBox(ring.subkey("secrets")).encrypt(plain, nonce.digest()))


def secret_decrypt(stored: str) -> str | None:
    """None if it was altered, or is another installation's."""
    try:
        return SecretBox(keyring().subkey("secrets")).decrypt(b64decode(stored)).decode()
    except (CryptoError, ValueError):
        return None
