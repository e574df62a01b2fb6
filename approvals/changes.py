"""A change request as owners read it, in the inbox, in mail and on the command line."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet

from approvals.wording import flattened, plain
from kernel.models import ChangeRequest, Effect
from kernel.services.changes import change_details, changes_pending
from kernel.terms import Record


@dataclass(frozen=True)
class Row:
    name: str
    before: str
    after: str

    def __str__(self) -> str:
        was = f"from {self.before!r} to " if self.before else ""
        return f"{self.name}: {was}{self.after!r}"


class ChangeView(Record):
    id: str
    state: str
    digest: str
    title: str
    asked_by: str
    author: str | None
    answered_by: str | None
    reason: str
    effects: tuple[Effect, ...]
    details: dict[str, Any]
    created_at: datetime
    expires_at: datetime


def change_view(change: ChangeRequest) -> ChangeView:
    return ChangeView(
        id=change.id,
        state=change.current_state,
        digest=change.digest,
        title=change.title,
        asked_by=change.asked_by,
        author=change.author.get_username() if change.author else None,
        answered_by=change.answered_by or None,
        reason=change.reason,
        effects=change.effects,
        details=change_details(change),
        created_at=change.created_at,
        expires_at=change.expires_at,
    )


def effect_rows(effect: Effect) -> list[Row]:
    """The values that differ."""
    before, after = (
        dict(flattened(each, effect.currency)) for each in (effect.before, effect.after)
    )
    return [
        Row(plain(name), plain(before.get(name, "")), plain(after.get(name, "")))
        for name in before | after
        if before.get(name) != after.get(name)
    ]


def change_parts(change: ChangeRequest, *, in_full: bool = True) -> list[tuple[str, list[Row]]]:
    """Each effect's title and rows and, `in_full`, what the log may not hold."""
    parts = [(plain(effect.title), effect_rows(effect)) for effect in change.effects]
    details = flattened(change_details(change) if in_full else {}, "")
    parts[0][1].extend(Row(name, "", plain(value)) for name, value in details)
    return parts


def changes_open_to(user: User) -> QuerySet[ChangeRequest]:
    """What waits for this owner."""
    return changes_pending().exclude(author=user)


def change_path(change: ChangeRequest) -> str:
    return f"/inbox/changes/{change.id}/"


def change_url(change: ChangeRequest) -> str:
    return f"{settings.KAVACH_BASE_URL}{change_path(change)}"
