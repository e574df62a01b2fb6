"""Handing messages to a mail server or a webhook. A transport keeps its connection open."""

from typing import Protocol, Self

from approvals.models import Delivery


class NotDeliveredError(Exception):
    """`wait` is how many seconds the whole destination asked to be left alone.

    `gone` means that the mailbox or the address does not exist, which ends the retries.
    """

    def __init__(self, why: str, *, wait: int = 0, gone: bool = False) -> None:
        super().__init__(why)
        self.wait = wait
        self.gone = gone

    @classmethod
    def because(cls, error: Exception, *, gone: bool = False) -> Self:
        return cls(f"{type(error).__name__}: {error}"[:500], gone=gone)


class Transport(Protocol):
    """It sets no timeout and reads no table: the caller cancels it at the attempt's deadline."""

    async def send(self, delivery: Delivery) -> None: ...

    async def close(self) -> None: ...
