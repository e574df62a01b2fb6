from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from approvals.models import Delivery, Topic
from approvals.notify.messages import Message, active_webhooks, first_time, listening
from kernel.access import Role
from kernel.models import Heartbeat
from kernel.text import make_storable

_MAX_SUBJECT = 200
_MAX_TEXT = 3_000
_AUDIT_JOBS = {
    "audit": "Kavach's audit log failed its check",
    "seal": "Kavach's audit log cannot be sealed",
}


@transaction.atomic
def staff_alert(*, key: str, subject: str, text: str) -> None:
    """Tell the operators by mail, and the webhooks that take alerts, once for each key."""
    if not first_time(f"alert:{key}"):
        return
    subject, text = make_storable(subject[:_MAX_SUBJECT]), make_storable(text[:_MAX_TEXT])
    data: dict[str, object] = {"key": key, "subject": subject, "text": text}
    message = Message("staff.alert", subject, text, data)
    operators = User.objects.filter(is_active=True, groups__name=Role.OPERATOR)
    Delivery.objects.bulk_create(
        message.by_mail(operators.values_list("email", flat=True), text)
        + message.by_webhook(listening(active_webhooks(), Topic.ALERTS))
    )


def alert_on_failed_audit() -> None:
    """Once a day for as long as verifying or sealing fails."""
    for check in Heartbeat.objects.filter(name__in=_AUDIT_JOBS, ok=False):
        staff_alert(
            key=f"{check.name}:{check.at.date()}",
            subject=_AUDIT_JOBS[check.name],
            text=f"{check.detail}\n\nRun `kavach audit verify` for the whole report.\n"
            f"{settings.KAVACH_BASE_URL}/admin/",
        )
