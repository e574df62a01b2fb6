"""What staff do to webhooks and deliveries. Each act goes into the audit log."""

import base64
import secrets
from collections.abc import Collection, Mapping
from urllib.parse import urlsplit

import httpx
from django.db import transaction
from django.forms import model_to_dict

from approvals.models import MAIL, SELLER_LANE, Delivery, Topic, Webhook
from approvals.notify.alerts import staff_alert
from approvals.notify.lanes import lanes_wake
from approvals.notify.messages import Message
from approvals.notify.settlements import held
from approvals.selectors import undelivered
from kernel import clock, lookup
from kernel.access import SYSTEM, Actor, Role, require_role
from kernel.errors import ConflictError, InvalidError
from kernel.services.changes import covered
from kernel.services.common import create_unique
from kernel.services.journal import journal_note
from kernel.services.revisions import require_revision, revision_of
from kernel.text import MAX_LABEL, check_id, check_text, new_id


def _secret_if_new(webhook: Webhook, arguments: Mapping[str, object]) -> str | None:
    is_signed = webhook.format != Webhook.Format.SLACK
    return webhook.secret if is_signed and not arguments.get("webhook_id") else None


@covered(secret=_secret_if_new)
@transaction.atomic
def webhook_set(
    *,
    actor: Actor,
    webhook_id: str | None = None,
    name: str,
    url: str = "",
    format: str = Webhook.Format.JSON,
    topics: Collection[str] = tuple(Topic),
    sandbox: bool = False,
    active: bool = True,
    revision: str | None = None,
    add_as: str | None = None,
) -> Webhook:
    """Add one or, given its id, change one. There an empty `url` keeps the address.

    A caller that may repeat itself makes the new one's id first, and gives it as `add_as`.
    """
    require_role(actor, Role.OWNER)
    webhook = (
        lookup.get(Webhook.objects.select_for_update(no_key=True), webhook_id)
        if webhook_id
        else None
    )
    before = _view(webhook) if webhook else None
    webhook = webhook or Webhook(id=check_id(add_as or new_id("whk")), secret=_new_secret())
    require_revision(revision, webhook_revision(webhook))
    webhook.name = check_text(name, param="name", limit=MAX_LABEL)
    old_url, webhook.url = webhook.url, _check_url(url or webhook.url)
    webhook.format, webhook.topics = format, sorted(topics)
    webhook.sandbox, webhook.active = sandbox, active
    if before:
        webhook.save()
    else:
        create_unique(webhook, name=webhook.name)
    lanes_wake(webhook.id)
    action = "webhook.changed" if before else "webhook.added"
    # The log has only the origin, so it must say when the rest of the address changes.
    moved = {"new_address": True} if before and webhook.url != old_url else {}
    journal_note(actor=actor, action=action, before=before, after=_view(webhook), **moved)
    return webhook


def webhook_revision(webhook: Webhook) -> str:
    return revision_of(model_to_dict(webhook))


@transaction.atomic
def webhook_gone(webhook: Webhook) -> None:
    """Switch it off after a 410, unless an owner has given it another address meanwhile."""
    if not Webhook.objects.filter(pk=webhook.id, url=webhook.url, active=True).update(active=False):
        return
    before = _view(webhook)
    after = before | {"active": False}
    journal_note(actor=SYSTEM, action="webhook.changed", before=before, after=after, status=410)
    staff_alert(
        key=new_id("gone"),
        subject=f"The webhook {webhook.name} was switched off",
        text=f"{origin_of(webhook)} answered 410 Gone. Later settlements and refunds wait until "
        "an owner switches it on again. An operator can then retry the message that failed.",
        to=Role.OWNER,
    )


@covered(secret=lambda webhook, _: webhook.secret)
@transaction.atomic
def webhook_rotate(*, actor: Actor, webhook_id: str, revision: str | None = None) -> Webhook:
    require_role(actor, Role.OWNER)
    webhook = lookup.get(Webhook.objects.select_for_update(no_key=True), webhook_id)
    require_revision(revision, webhook_revision(webhook))
    webhook.secret = _new_secret()
    webhook.save(update_fields=["secret"])
    journal_note(actor=actor, action="webhook.rotated", webhook=webhook.id)
    return webhook


@transaction.atomic
def webhook_remove(*, actor: Actor, webhook_id: str) -> None:
    """What had yet to reach it goes too."""
    require_role(actor, Role.OWNER)
    webhook = lookup.get(Webhook.objects.select_for_update(no_key=True), webhook_id)
    unsent = Delivery.objects.filter(lane=webhook.id, status__in=Delivery.UNSENT)
    before, (dropped, _) = _view(webhook), unsent.delete()
    webhook.delete()
    journal_note(actor=actor, action="webhook.removed", before=before, dropped=dropped)


@transaction.atomic
def webhook_test(*, actor: Actor, webhook_id: str) -> Delivery:
    require_role(actor, Role.OWNER)
    webhook = _switched_on(webhook_id)
    text = f"{actor.name} sent this to try the webhook {webhook.name}."
    message = Message("webhook.test", "A test from Kavach", text, {"text": text})
    lanes_wake(webhook.id)
    journal_note(actor=actor, action="webhook.tested", webhook=webhook.id)
    return Delivery.objects.bulk_create(message.by_webhook([webhook]))[0]


@transaction.atomic
def delivery_retry(*, actor: Actor, delivery_id: str) -> Delivery:
    """Make it due now, under the same id, so that a receiver which has it already can tell."""
    delivery = _lock_unsent(actor, delivery_id)
    if delivery.lane != MAIL and not delivery.lane.startswith(SELLER_LANE):
        _switched_on(delivery.lane)
    if Delivery.objects.filter(held(), pk=delivery.id).exists():
        message = "A freeze or a refund of its order holds it back; retry it once that is over."
        raise ConflictError("delivery_held", message)
    lanes_wake(delivery.lane)
    delivery.status = Delivery.Status.PENDING
    delivery.due_at = delivery.scheduled_at = clock.now()
    delivery.save(update_fields=["status", "due_at", "scheduled_at"])
    journal_note(actor=actor, action="delivery.retried", delivery=delivery.id, to=delivery.to)
    return delivery


@transaction.atomic
def deliveries_retry(*, actor: Actor) -> int:
    """After an outage: all that is undelivered, but for webhooks that are switched off."""
    require_role(actor, Role.OPERATOR)
    lanes = [MAIL, *Webhook.objects.filter(active=True).values_list("id", flat=True)]
    lanes += undelivered().filter(lane__startswith=SELLER_LANE).values_list("lane", flat=True)
    lanes_wake(*lanes)
    failed = undelivered().filter(lane__in=lanes)
    now = clock.now()
    count = failed.update(status=Delivery.Status.PENDING, due_at=now, scheduled_at=now)
    journal_note(actor=actor, action="deliveries.retried", count=count)
    return count


@transaction.atomic
def delivery_discard(*, actor: Actor, delivery_id: str) -> None:
    delivery = _lock_unsent(actor, delivery_id)
    about = {"delivery": delivery.id, "to": delivery.to, "order": delivery.order_id}
    delivery.delete()
    journal_note(actor=actor, action="delivery.discarded", **about)


def _lock_unsent(actor: Actor, delivery_id: str) -> Delivery:
    require_role(actor, Role.OPERATOR)
    delivery = lookup.get(Delivery.objects.select_for_update(no_key=True), delivery_id)
    if delivery.status == Delivery.Status.SENT:
        raise ConflictError("already_delivered", "This message has already been delivered.")
    if delivery.status == Delivery.Status.WITHDRAWN:
        message = "Its order was refunded in full or has moved on, so it is not sent."
        raise ConflictError("withdrawn", message)
    return delivery


def _check_url(url: str) -> str:
    url = check_text(url, param="address", limit=1000)
    try:
        parts = httpx.URL(url)
        sound = parts.scheme in ("http", "https") and parts.host and urlsplit(url).port != 0
    except (httpx.InvalidURL, ValueError):
        sound = False
    if not sound or " " in url:
        raise InvalidError("invalid_url", "This is not an http or https address.", "url")
    return url


def origin_of(webhook: Webhook) -> str:
    """All of the address that is ever shown or logged: for Slack, the path is the password."""
    url = httpx.URL(webhook.url)
    return f"{url.scheme}://{url.netloc.decode()}"


def _switched_on(webhook_id: str) -> Webhook:
    webhook = lookup.get(Webhook.objects.all(), webhook_id)
    if not webhook.active:
        raise ConflictError("webhook_off", f"The webhook {webhook.name} is switched off.")
    return webhook


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def _view(webhook: Webhook) -> dict[str, object]:
    fields = ("id", "name", "format", "topics", "sandbox", "active")
    return {name: getattr(webhook, name) for name in fields} | {"origin": origin_of(webhook)}
