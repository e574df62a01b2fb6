from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from approvals.models import Delivery, Topic
from approvals.notify.messages import Message, all_webhooks, first_time, listening, said_key
from kernel.access import Actor, Role
from kernel.models import Heartbeat
from kernel.text import make_storable, new_id
from marketplace.models import Seller

_MAX_SUBJECT = 200
_MAX_TEXT = 3_000
_AUDIT_JOBS = {
    "audit": "Kavach's audit log failed its check",
    "seal": "Kavach's audit log cannot be sealed",
}


def staff_alert(*, key: str, subject: str, text: str, to: Role = Role.OPERATOR) -> None:
    """Tell those in a role by mail, and the webhooks that take alerts, once for each key."""
    people = User.objects.filter(is_active=True, groups__name=to)
    alert_send(
        key=key, subject=subject, text=text, addresses=people.values_list("email", flat=True)
    )


@transaction.atomic
def alert_send(*, key: str, subject: str, text: str, addresses: Iterable[str]) -> None:
    if not first_time(f"alert:{key}"):
        return
    subject, text = make_storable(subject[:_MAX_SUBJECT]), make_storable(text[:_MAX_TEXT])
    data: dict[str, object] = {"key": key, "subject": subject, "text": text}
    message = Message("staff.alert", subject, text, data)
    Delivery.objects.bulk_create(
        message.by_mail(addresses, text)
        + message.by_webhook(listening(all_webhooks(), Topic.ALERTS))
    )


def alert_key(key: str) -> str:
    """How `Said` knows that alert, for a caller that checks many without writing."""
    return said_key(f"alert:{key}")


def alert_on_new_payee(seller: Seller, actor: Actor, before: str, after: str, **_: object) -> None:
    if not seller.sandbox:
        staff_alert(
            key=new_id("payee"),
            subject=f"The payee of seller {seller.id} was changed",
            text=f"{actor.name} changed the payee of seller {seller.id} from {before!r} to "
            f"{after!r}. If that is a surprise, freeze the seller.\n"
            f"{settings.KAVACH_BASE_URL}/admin/",
            to=Role.OWNER,
        )


def alert_on_failed_audit() -> None:
    """Once a day for as long as verifying or sealing fails."""
    for check in Heartbeat.objects.filter(name__in=_AUDIT_JOBS, ok=False):
        staff_alert(
            key=f"{check.name}:{check.at.date()}",
            subject=_AUDIT_JOBS[check.name],
            text=f"{check.detail}\n\n{settings.KAVACH_BASE_URL}/admin/attention/",
        )
