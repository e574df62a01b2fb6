"""Appending to audit chains, inside the transaction that the events describe."""

import re
from datetime import datetime
from typing import Literal, Self

from django.db import connection, models
from django.db.transaction import TransactionManagementError

from kernel import clock
from kernel.access import Actor
from kernel.audit import gate
from kernel.formats.events import GENESIS, event_body, event_hash
from kernel.models import Event, UnsealedHead
from kernel.store import sql
from kernel.tracing import request_id

Subject = Literal[
    "address",
    "agent",
    "change",
    "errand",
    "installation",
    "mandate",
    "order",
    "policy",
    "seller",
    "user",
    "wallet",
]

# A name is written into event bodies unescaped.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.:-]+")
_HEAD = "SELECT seq, hash FROM kernel_event WHERE chain = %s ORDER BY seq DESC LIMIT 1"


def chain_name(subject: Subject, subject_id: object) -> str:
    name = f"{subject}:{subject_id}"
    if not _PLAIN_NAME.fullmatch(name):
        raise ValueError(f"{name!r} cannot name an audit chain")
    return name


class Chain:
    """The open end of one subject's chain. Hold that subject's lock while you use it."""

    def __init__(self, name: str, seq: int = 0, head: str = GENESIS) -> None:
        self.name = name
        self.seq = seq
        self.head = head
        self._unsaved: list[Event] = []

    @classmethod
    def resume(cls, name: str) -> Self:
        last = sql.fetch(_HEAD, [name])
        return cls(name, *last[0]) if last else cls(name)

    def add(self, action: str, actor: Actor, at: datetime, /, **data: object) -> None:
        self.seq += 1
        rest = {
            "at": clock.to_micros(at),
            "action": action,
            "actor": actor.name,
            "via": actor.via,
            "request": request_id.get(),
            "data": data,
        }
        body = event_body(chain=self.name, seq=self.seq, prev=self.head, rest=rest)
        self.head = event_hash(body)
        self._unsaved.append(
            Event(
                chain=self.name,
                seq=self.seq,
                body=body,
                hash=self.head,
                action=action,
                actor=actor.name,
                at=at,
            )
        )

    def save(self) -> None:
        for row in self.take_new_rows():
            row.save(force_insert=True)

    def take_new_rows(self) -> list[models.Model]:
        """The new events and their head, which the caller must insert in this transaction."""
        if not connection.in_atomic_block:
            raise TransactionManagementError("An event must commit with what it describes.")
        events, self._unsaved = self._unsaved, []
        if not events:
            return []
        at = events[-1].at
        head = UnsealedHead(chain=self.name, seq=self.seq, hash=self.head, created_at=at)
        return [*events, head]


def record(
    subject: Subject, subject_id: object, action: str, actor: Actor, /, **data: object
) -> None:
    """Append one event to the chain of a subject that this transaction has locked or created."""
    chain = Chain.resume(chain_name(subject, subject_id))
    stamp = gate.admit(chain.name, chain.seq + 1, action, actor, data)
    chain.add(action, actor, clock.now(), **data, **stamp)
    chain.save()
