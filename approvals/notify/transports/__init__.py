"""Handing messages to a mail server or a webhook. A transport keeps its connection open."""

import socket
import ssl
from typing import Protocol, Self

import httpx
from aiosmtplib import SMTPConnectError, SMTPRecipientsRefused, SMTPResponseException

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
        return cls(_in_words(error)[:500], gone=gone)


class Transport(Protocol):
    """It sets no timeout and reads no table: the caller cancels it at the attempt's deadline."""

    async def send(self, delivery: Delivery) -> None: ...

    async def close(self) -> None: ...


def _in_words(error: Exception) -> str:
    cause: BaseException | None = error
    while cause:
        match cause:
            case ssl.SSLCertVerificationError(verify_message=why):
                return f"Its certificate is not valid: {why}"
            case ssl.SSLError(reason=str()):
                return "No secure connection could be made with it."
            case socket.gaierror():
                return "Its name was not found in the DNS."
        cause = cause.__cause__ or cause.__context__
    match error:
        case httpx.ConnectError():
            return "It could not be reached."
        case SMTPConnectError():
            return "The mail server could not be reached."
        case SMTPRecipientsRefused(recipients=[refusal]):
            return _in_words(refusal)
        case SMTPResponseException():
            return f"The mail server answered {error.code} {error.message}"
    return f"Sending broke off. {error}".strip()
