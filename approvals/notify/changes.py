"""Owners hear of what waits for them, and of what another changed with nobody asked."""

from django.conf import settings
from django.contrib.auth.models import User

from approvals.changes import change_url, effect_rows
from approvals.notify.alerts import alert_send
from kernel.access import Actor
from kernel.models import ChangeRequest, Effect
from kernel.services.controls import owners
from kernel.text import new_id

_SURPRISE = "If that is a surprise, freeze what it touches."
# Each lets whoever has the shell act under an existing person's name.
_CREDENTIALS = {"user.password_set", "user.second_factor_removed", "user.token_issued"}


def alert_on_change_alone(effect: Effect, actor: Actor, **_: object) -> None:
    if (actor.user is None and effect.action not in _CREDENTIALS) or _has_payee_alert(effect):
        return
    if addresses := _owners_besides(actor.user):
        # A person's new address must not be the only one to hear that it was changed.
        if "owner" in effect.before.get("groups", ()):
            addresses.append(effect.before["email"])
        rows = "".join(f"{row}\n" for row in effect_rows(effect) if row.name != "reason")
        # What the shell did never needs attention, and shows only in the log.
        page = "attention" if actor.user else "kernel/event"
        alert_send(
            key=new_id("alone"),
            subject=f"Changed by {actor.name} alone: {effect.title}",
            text=f"{rows}{_SURPRISE}\n{settings.KAVACH_BASE_URL}/admin/{page}/",
            addresses=addresses,
        )


def alert_on_owner_removed(user: User, actor: Actor, email: str, **_: object) -> None:
    """It never waits, and it could leave nobody to hear of what follows."""
    if actor.user:
        alert_send(
            key=new_id("owner"),
            subject=f"{user.get_username()} is no longer an owner",
            text=f"{actor.name} made this change. {_SURPRISE}\n{settings.KAVACH_BASE_URL}/admin/",
            addresses=[email, *_owners_besides(actor.user)],
        )


def alert_on_change_moved(change: ChangeRequest, actor: Actor, **_: object) -> None:
    """The values stay behind the link, as an agent may have written some of them."""
    if change.pending:
        subject = f"Waiting for an owner: {change.title}"
        text = f"{change.asked_by} asked for this. Nothing has changed yet."
        addresses = _owners_besides(change.author)
    elif change.author and change.author != actor.user:
        subject = f"{change.state.capitalize()}: {change.title}"
        text = "Collect its new secret, which is shown once." if change.secret else change.reason
        addresses = [change.author.email]
    else:
        return
    key = f"{change.id}:{change.state}:{change.author_id}"
    alert_send(key=key, subject=subject, text=f"{text}\n{change_url(change)}", addresses=addresses)


def _owners_besides(user: User | None) -> list[str]:
    return [owner.email for owner in owners() if owner != user]


def _has_payee_alert(effect: Effect) -> bool:
    """And has nothing else to tell."""
    changed = {name for name in effect.after if effect.before.get(name) != effect.after[name]}
    return effect.action == "seller.changed" and changed <= {"payee", "account"}
