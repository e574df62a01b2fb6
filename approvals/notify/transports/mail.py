"""SMTP. Django writes the mail, but its backend blocks and cannot be stopped at a deadline."""

import re
from contextlib import suppress

from aiosmtplib import SMTP, SMTPException, SMTPRecipientsRefused
from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.message import sanitize_address
from django.core.mail.utils import DNS_NAME

from approvals.models import Delivery
from approvals.notify.transports import NotDeliveredError

# RFC 3463's permanent faults of an address, but for 5.1.7 and 5.1.8, which are the sender's.
_NO_SUCH_MAILBOX = re.compile(r"5\.1\.(?![78]\b)\d+\b")


class MailTransport:
    def __init__(self) -> None:
        signs_in = settings.EMAIL_HOST_USER and settings.EMAIL_HOST_PASSWORD
        self._smtp = SMTP(
            hostname=settings.EMAIL_HOST,
            port=settings.EMAIL_PORT,
            username=settings.EMAIL_HOST_USER if signs_in else None,
            password=settings.EMAIL_HOST_PASSWORD,
            use_tls=settings.EMAIL_USE_SSL,
            start_tls=settings.EMAIL_USE_TLS,
            local_hostname=str(DNS_NAME),
            timeout=None,
        )

    async def send(self, delivery: Delivery) -> None:
        if not settings.EMAIL_HOST:
            raise NotDeliveredError("No mail server is set up; whoever runs Kavach must name one.")
        try:
            await self._send(delivery)
        except (SMTPException, OSError, ValueError) as error:
            raise NotDeliveredError.because(error, gone=_no_such_mailbox(error)) from None

    async def close(self) -> None:
        try:
            with suppress(SMTPException, OSError):
                await self._smtp.quit()
        finally:
            self._smtp.close()

    async def _send(self, delivery: Delivery) -> None:
        headers = {"Message-ID": f"<{delivery.id}@{DNS_NAME}>", "Auto-Submitted": "auto-generated"}
        mail = EmailMessage(delivery.subject, delivery.body, to=[delivery.to], headers=headers)
        sender, to = (sanitize_address(each, "utf-8") for each in (mail.from_email, delivery.to))
        content = mail.message().as_bytes(linesep="\r\n")  # type: ignore[call-arg]
        try:
            if not self._smtp.is_connected:
                await self._smtp.connect()
            await self._smtp.sendmail(sender, [to], content)
        except BaseException:  # a deadline too: a late reply must not pass for the next mail's
            self._smtp.close()
            raise


def _no_such_mailbox(error: Exception) -> bool:
    """A bare 550 is also how a server refuses to relay, or turns away a sender."""
    refusals = error.recipients if isinstance(error, SMTPRecipientsRefused) else ()
    return any(each.code >= 500 and _NO_SUCH_MAILBOX.match(each.message) for each in refusals)
