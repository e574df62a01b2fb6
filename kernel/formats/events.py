"""An audit event's exact text: one line of ASCII JSON, hashed as it is stored."""

import hashlib
from collections.abc import Mapping

from pydantic_core import to_json

FORMAT_VERSION = 1
GENESIS = "0" * 64

_OPENING = f'{{"v":{FORMAT_VERSION},"chain":"'


def canonical(value: object) -> str:
    """Compact ASCII JSON, which either database stores unchanged whatever the text holds."""
    return to_json(value, ensure_ascii=True).decode("ascii")


def link_prefix(chain: str, seq: int, prev: str) -> str:
    """How an event's body starts. A verifier can follow the links without parsing any JSON."""
    return f'{_OPENING}{chain}","seq":{seq},"prev":"{prev}",'


def event_body(*, chain: str, seq: int, prev: str, rest: Mapping[str, object]) -> str:
    return link_prefix(chain, seq, prev) + canonical(rest).removeprefix("{")


def event_hash(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def leaf_entry(chain: str, seq: int, head: str) -> bytes:
    """What the Merkle log holds of a chain: that its event number `seq` had this hash."""
    return f"{chain} {seq} {head}".encode()
