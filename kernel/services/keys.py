"""The kernel's signing key: publishing it, and replacing it without orphaning old records."""

from pathlib import Path
from typing import TYPE_CHECKING

from django.db import transaction

from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.audit.log import log_seal
from kernel.formats.jws import Signer
from kernel.formats.notes import VerifierKey
from kernel.keys import KernelKey, keyring, keyring_path, keyring_write
from kernel.models import Installation
from kernel.store import locks

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey


def verifier_key() -> VerifierKey:
    return keyring().trust.keys[-1]


def key_origin() -> str:
    """The installation that the keys belong to. Refuses if they cannot be read."""
    return keyring().origin


def key_file() -> Path:
    """For backing it up and checking its permissions."""
    return keyring_path()


def hosted_seller_signer(seller_id: str) -> Signer:
    """It leaves the kernel, and signs for that one seller."""
    return keyring().hosted_seller(seller_id)


def shop_request_key() -> "EllipticCurvePrivateKey":
    """It leaves the kernel, and signs only requests to UCP shops, which must all take P-256."""
    from cryptography.hazmat.primitives.asymmetric import ec  # 7 MB that only shops need

    curve, seed = ec.SECP256R1(), int.from_bytes(keyring().subkey("ucp-requests"))
    return ec.derive_private_key(1 + seed % (curve.group_order - 1), curve)


def key_rotate(*, actor: Actor) -> VerifierKey:
    """Sign with a new key from now on. What the old keys signed stays valid."""
    require_role(actor, Role.OWNER)
    with transaction.atomic():
        installation = locks.lock(Installation, 1)
        ring = keyring()
        rotated = ring.with_key(KernelKey.generate())
        before, after = ({"key": str(key)} for key in rotated.trust.keys[-2:])
        chains.record(
            "installation",
            installation.pk,
            "installation.key_rotated",
            actor,
            before=before,
            after=after,
            rotation=rotated.rotations[-1],
        )
        keyring_write(rotated)
    log_seal()
    return rotated.trust.keys[-1]


def key_set() -> dict[str, object]:
    """Every public key as an RFC 7517 key set, the one now in use first."""
    ring = keyring()
    keys = [
        {
            "kty": "OKP",
            "crv": "Ed25519",
            "alg": "EdDSA",
            "use": "sig",
            "kid": key.kid,
            "x": key.public_key,
            "verifier_key": str(verifier),
        }
        for key, verifier in zip(ring.keys, ring.trust.keys, strict=True)
    ]
    return {"keys": keys[::-1], "rotations": ring.rotations}
