"""The recurring jobs' pages."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django_celery_beat.models import PeriodicTask

from kavach_site.console.common.base import RecordAdmin, record_page
from kavach_site.console.common.display import badge, column
from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.pages import posted
from kavach_site.console.common.roles import actor_of
from kavach_site.operations.schedule import (
    cron_of,
    is_adjustable,
    schedule_revision,
    schedule_set,
    schedule_words,
)
from kernel.access import Role


def _status(job: PeriodicTask) -> str:
    if not job.enabled:
        return badge("Off", "warn")
    return badge("On", "good") if is_adjustable(job) else badge("Always on")


class ScheduleForm(EditForm):
    cron = forms.CharField(
        label="When, as cron writes it",
        max_length=60,
        help_text="Minute, hour, day of the month, month and day of the week, in UTC. "
        "0 3 * * * is daily at 03:00, and 0 3 * * 1 is Mondays only. Sunday is 0 or 7. "
        "If you give both kinds of day, both must match.",
    )
    enabled = forms.BooleanField(label="Run it", required=False)


@admin.register(PeriodicTask)
class ScheduleAdmin(RecordAdmin):
    about = (
        "What Kavach does by itself. An operator can move or pause any job that is not always on."
    )
    ordering = ["name"]
    list_select_related = ["crontab", "interval"]
    list_display = [
        column("Job", lambda job: job.name),
        column("Status", _status),
        column("When", schedule_words),
    ]
    fields = [*list_display, "description"]

    @record_page("Change schedule", Role.OPERATOR, icon="edit_calendar", when=is_adjustable)
    def edit(self, request: HttpRequest, job: PeriodicTask) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            schedule_set(actor=actor_of(request), job=job, **data)
            return "The schedule was saved."

        initial = {"cron": cron_of(job), "enabled": job.enabled}
        form = ScheduleForm(posted(request), revision=schedule_revision(job), initial=initial)
        return self.form_page(request, job, submit, form, button="Save")
