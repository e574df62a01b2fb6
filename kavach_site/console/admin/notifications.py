"""Webhooks, which an owner sets, and deliveries, which an operator retries."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect

from approvals.models import MAIL, Delivery, Topic, Webhook
from approvals.notify import manage
from approvals.notify.lanes import on_hold
from approvals.notify.messages import PURCHASE_ORDER
from approvals.selectors import UNDELIVERED, undelivered
from kavach_site.console.common import display
from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.editing import NOT_REISSUED, EditForm
from kavach_site.console.common.fields import once_field
from kavach_site.console.common.filters import choice_filter, text_filter
from kavach_site.console.common.pages import done, posted
from kavach_site.console.common.roles import actor_of
from kernel.access import Role
from kernel.errors import ConflictError
from kernel.models import Order

_OUTCOMES = {
    "undelivered": UNDELIVERED,
    "queued": Q(status=Delivery.Status.PENDING, error=""),
    "held": Q(status=Delivery.Status.PENDING) & on_hold(),
    "sent": Q(status=Delivery.Status.SENT),
    "withdrawn": Q(status=Delivery.Status.WITHDRAWN),
}


class WebhookForm(forms.Form):
    name = forms.CharField(max_length=200)
    url = forms.CharField(
        label="Address",
        max_length=1000,
        help_text="Only its host is shown afterwards, as the rest may be a secret.",
    )
    format = forms.ChoiceField(choices=Webhook.Format.choices)
    topics = forms.MultipleChoiceField(
        label="Send",
        choices=Topic.choices,
        initial=Topic.values,
        widget=forms.CheckboxSelectMultiple,
    )
    sandbox = forms.BooleanField(
        label="Include sandbox orders",
        required=False,
        help_text="Leave this off for a system that moves real money.",
    )
    active = forms.BooleanField(label="Switched on", required=False, initial=True)


class NewWebhookForm(WebhookForm):
    add_as = once_field("whk", required=False)


class WebhookChangeForm(EditForm, WebhookForm):
    url = forms.CharField(
        label="New address", max_length=1000, required=False, help_text="Empty keeps the address."
    )


def _switch(webhook: Webhook) -> str:
    return display.badge("On", "good") if webhook.active else display.badge("Off")


def _topics(webhook: Webhook) -> str:
    return ", ".join(topic for topic in Topic.values if topic in webhook.topics)


def _failing(webhook: Webhook) -> str:
    count = undelivered().filter(lane=webhook.id).count()
    return display.badge(count, "bad") if count else "0"


@admin.register(Webhook)
class WebhookAdmin(RecordAdmin):
    about = "Addresses that hear of requests, ended orders, refunds and alerts, in signed messages."
    list_display = [
        "name",
        display.column("Host", manage.origin_of),
        display.column("Format", lambda webhook: webhook.get_format_display()),
        display.column("Sends", _topics),
        display.column("Sandbox", lambda webhook: "Included" if webhook.sandbox else "Left out"),
        display.column("State", _switch),
        display.column("Undelivered", _failing),
    ]

    def related(self, record: Webhook) -> dict[str, str]:
        return {"Deliveries": display.list_url(Delivery, destination=record.id)}

    @list_page("Add webhook", Role.OWNER, icon="add")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            try:
                webhook = manage.webhook_set(actor=actor_of(request), **data)
            except ConflictError:
                messages.info(
                    request,
                    "That form has already added this webhook. If you did not copy its secret, "
                    "replace it.",
                )
                return HttpResponseRedirect(display.record_url(Webhook, data["add_as"]))
            if webhook.format == Webhook.Format.SLACK:
                return done(request, "The webhook was added.", display.url_of(webhook))
            return self._show_secret(request, webhook)

        return self.form_page(request, None, submit, NewWebhookForm(posted(request)))

    @record_page("Edit", Role.OWNER, icon="edit")
    def edit(self, request: HttpRequest, webhook: Webhook) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            manage.webhook_set(actor=actor_of(request), webhook_id=webhook.id, **data)
            return "The webhook was changed."

        initial = forms.model_to_dict(webhook, exclude=["url", "secret"])
        form = WebhookChangeForm(
            posted(request), revision=manage.webhook_revision(webhook), initial=initial
        )
        return self.form_page(request, webhook, submit, form, button="Save")

    @record_page("Send a test", Role.OWNER, icon="send", when=lambda webhook: webhook.active)
    def test(self, request: HttpRequest, webhook: Webhook) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            delivery = manage.webhook_test(actor=actor_of(request), webhook_id=webhook.id)
            return done(request, "It goes out within seconds.", display.url_of(delivery))

        intro = f"This sends a webhook.test event to {manage.origin_of(webhook)}."
        return self.form_page(request, webhook, submit, intro=intro)

    @record_page("Replace the secret", Role.OWNER, icon="key")
    def rotate(self, request: HttpRequest, webhook: Webhook) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            rotated = manage.webhook_rotate(actor=actor_of(request), webhook_id=webhook.id, **data)
            return self._show_secret(request, rotated)

        intro = "The old one stops at once. What the receiver turns away meanwhile is sent again."
        form = EditForm(posted(request), revision=manage.webhook_revision(webhook))
        return self.form_page(request, webhook, submit, form, intro=intro, if_stale=NOT_REISSUED)

    @record_page("Remove", Role.OWNER, icon="delete", danger=True)
    def remove(self, request: HttpRequest, webhook: Webhook) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            manage.webhook_remove(actor=actor_of(request), webhook_id=webhook.id)
            return done(request, "The webhook was removed.", display.list_url(Webhook))

        intro = "Messages that have not reached it yet are dropped."
        return self.form_page(request, webhook, submit, intro=intro)

    def _show_secret(self, request: HttpRequest, webhook: Webhook) -> HttpResponseBase:
        context = {"title": "Signing secret", "secret": webhook.secret}
        return self.show(request, webhook, "inbox/admin/secret.html", **context)


def _held(delivery: Delivery) -> bool:
    return Delivery.objects.filter(_OUTCOMES["held"], pk=delivery.pk).exists()


def _outcome(delivery: Delivery) -> str:
    if delivery.status == Delivery.Status.SENT:
        return display.badge("Sent", "good")
    if delivery.status == Delivery.Status.FAILED:
        return display.badge("Failed", "bad")
    if delivery.status == Delivery.Status.WITHDRAWN:
        why = "out of date" if delivery.event == PURCHASE_ORDER else "refunded in full"
        return display.badge(f"Withdrawn: {why}")
    if _held(delivery):
        return display.badge("Held", "warn")
    return display.badge("Retrying", "warn") if delivery.error else display.badge("Queued")


def _unsent(delivery: Delivery) -> bool:
    return delivery.status in Delivery.UNSENT


def _retriable(delivery: Delivery) -> bool:
    return _unsent(delivery) and not _held(delivery)


@admin.register(Delivery)
class DeliveryAdmin(RecordAdmin):
    about = "Mail and webhook messages. One that fails is tried ten times in under three days."
    record_template = "inbox/admin/delivery.html"
    list_display = [
        "event",
        "to",
        display.column("Outcome", _outcome),
        "attempts",
        display.column("Last error", lambda delivery: delivery.error[:80] or "-"),
        display.time_column("Queued", "created_at"),
    ]
    fields = [
        "id",
        *list_display[:4],
        display.time_column("Queued", "created_at"),
        display.time_column("Last or next attempt", "due_at"),
        display.link_column("Order", Order, "order_id"),
    ]
    list_filter = [
        choice_filter(
            "outcome",
            "outcome",
            [(name, name.capitalize()) for name in _OUTCOMES],
            lambda name: _OUTCOMES.get(name, Q(pk=None)),
        ),
        text_filter(f"webhook's id, or {MAIL}", "destination", "lane"),
        text_filter("order", "order", "order_id"),
    ]

    def record_context(self, request: HttpRequest, delivery: Delivery) -> dict[str, Any]:
        return {"held": _held(delivery)}

    @record_page("Retry now", Role.OPERATOR, icon="replay", when=_retriable)
    def retry(self, request: HttpRequest, delivery: Delivery) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            manage.delivery_retry(actor=actor_of(request), delivery_id=delivery.id)
            return "It goes out again within seconds."

        return self.form_page(request, delivery, submit, intro=delivery.error)

    @record_page("Discard", Role.OPERATOR, icon="delete", when=_unsent, danger=True)
    def discard(self, request: HttpRequest, delivery: Delivery) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            manage.delivery_discard(actor=actor_of(request), delivery_id=delivery.id)
            return done(request, "The message was discarded.", display.list_url(Delivery))

        intro = f"{delivery.to} will never get this message."
        return self.form_page(request, delivery, submit, intro=intro)

    @list_page("Retry all undelivered", Role.OPERATOR, icon="replay")
    def retry_all(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            return f"Messages due again: {manage.deliveries_retry(actor=actor_of(request))}."

        intro = "Every message that has failed goes out again, unless its webhook is switched off."
        return self.form_page(request, None, submit, intro=intro)
