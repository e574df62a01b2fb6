"""The emergency stop's two pages, for whatever can be frozen."""

from typing import Any

from django.db.models import Model
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.common import display
from kavach_site.console.common.base import RecordAdmin, record_page
from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import ReasonForm
from kavach_site.console.common.pages import Submit, posted
from kavach_site.console.common.roles import actor_of
from kernel.access import Role
from kernel.services.freezes import Scope, freeze_revision, freeze_set

FREEZING = (
    "No order that this covers can be paid until it is unfrozen. "
    "Orders that are waiting for approval are refused now, and their holds released."
)
UNFREEZING = "New orders can be paid again. Those that the freeze refused stay refused."
FROZEN_AGAIN = "It stays frozen, because someone froze it again after you opened this page."


class UnfreezeForm(EditForm, ReasonForm):
    """A freeze has no revision to check, as nothing may hold up the emergency stop."""

    def __init__(self, request: HttpRequest, scope: Scope, target_id: str) -> None:
        super().__init__(posted(request), revision=freeze_revision(scope, target_id))


def freeze_submit(request: HttpRequest, scope: Scope, target_id: str, *, frozen: bool) -> Submit:
    def submit(data: dict[str, Any]) -> str:
        freeze_set(actor=actor_of(request), scope=scope, target_id=target_id, frozen=frozen, **data)
        return f"{target_id or 'Everything'} is {'frozen' if frozen else 'no longer frozen'}."

    return submit


def _is_frozen(record: Any) -> bool:
    return bool(getattr(record, "account", record).frozen)  # a seller's is on its account


status = display.column(
    "Status",
    lambda row: (
        display.badge("Frozen", "bad") if _is_frozen(row) else display.badge("Active", "good")
    ),
)


class FreezableAdmin(RecordAdmin):
    scope: Scope

    @record_page(
        "Freeze", Role.OPERATOR, icon="ac_unit", when=lambda row: not _is_frozen(row), danger=True
    )
    def freeze(self, request: HttpRequest, record: Model) -> HttpResponseBase:
        submit = freeze_submit(request, self.scope, record.pk, frozen=True)
        return self.form_page(request, record, submit, ReasonForm(posted(request)), intro=FREEZING)

    @record_page("Unfreeze", Role.OPERATOR, icon="play_arrow", when=_is_frozen)
    def unfreeze(self, request: HttpRequest, record: Model) -> HttpResponseBase:
        submit = freeze_submit(request, self.scope, record.pk, frozen=False)
        form = UnfreezeForm(request, self.scope, record.pk)
        return self.form_page(
            request, record, submit, form, intro=UNFREEZING, if_stale=FROZEN_AGAIN
        )
