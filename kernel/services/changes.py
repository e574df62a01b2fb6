"""Change requests. A call that two-person control stops is rehearsed: its effects are noted, and
it is rolled back. When another owner confirms, it is run again, and stands only if its effects
are the same.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from kernel import clock, lookup
from kernel.access import SYSTEM, Actor, Role, require_person
from kernel.audit import chains
from kernel.audit.gate import SecondPersonError, trial, two_person_on
from kernel.errors import ConflictError, ForbiddenError, KavachError, UnavailableError
from kernel.formats.events import canonical
from kernel.models import ChangeRequest, Effect, Event, Installation
from kernel.services.calls import Call
from kernel.services.encryption import secret_decrypt, secret_encrypt
from kernel.services.revisions import StaleError
from kernel.signals import change_moved, changed_alone
from kernel.store import locks
from kernel.text import check_text, new_id

P = ParamSpec("P")
R = TypeVar("R")
State = ChangeRequest.State
# Takes a service's result and its arguments.
Secret = Callable[[Any, Mapping[str, Any]], str | None]

LIFETIME = timedelta(days=7)
MAX_PENDING = 100

_calling = ContextVar("calling", default=False)


class ChangePendingError(KavachError):
    """A covered service raises it in place of its result: the request is stored, and no more."""

    status = 202
    type = "pending"

    def __init__(self, change: ChangeRequest) -> None:
        message = f"Nothing has changed yet. Another owner must confirm this: {change.title}."
        super().__init__("change_pending", message)
        self.change = change


@dataclass(frozen=True)
class Cover:
    secret: Secret | None
    shows: Sequence[str]


def covered(
    *, secret: Secret | None = None, shows: Sequence[str] = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a request of any call that writes an event which `kernel.audit.covered` lists.

    The service takes keywords, `actor` among them, and makes its change in one transaction.
    `secret` picks from its result what only the author may see. `shows` names the arguments that
    the log must not hold, but that an owner has to see. Do not call it inside a transaction of
    your own, whose rollback would lose the request; make that caller a covered service instead.
    """

    def decorate(service: Callable[P, R]) -> Callable[P, R]:
        @wraps(service)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
            if _calling.get():  # the outer service is the change, and this is a part of it
                return service(*args, **kwargs)
            token = _calling.set(True)
            try:
                return service(*args, **kwargs)
            except SecondPersonError:
                actor = cast(Actor, kwargs.pop("actor"))
                raise ChangePendingError(_request(actor, Call(guarded, kwargs))) from None
            finally:
                _calling.reset(token)

        vars(guarded)["cover"] = Cover(secret, shows)
        return guarded

    return decorate


def _request(actor: Actor, call: Call) -> ChangeRequest:
    with transaction.atomic(), trial() as tried:
        locks.lock_all_wallets()
        call.service(actor=actor, **call.arguments)
        transaction.set_rollback(True)
    if not tried.effects:  # someone else has just made the same change
        raise StaleError
    with transaction.atomic(durable=True):
        return change_ask(actor, call, tried.effects, limit=MAX_PENDING)


def changes_pending() -> QuerySet[ChangeRequest]:
    return ChangeRequest.objects.filter(state=State.PENDING, expires_at__gt=clock.now())


def change_ask(actor: Actor, call: Call, effects: Sequence[Effect], *, limit: int) -> ChangeRequest:
    """Asking again for what is still pending gives the same request."""
    locks.lock(Installation, 1)
    now, theirs = clock.now(), changes_pending().filter(asked_by=actor.name)
    asked = {"call": call.encrypt(), "effects_json": canonical(effects)}
    if same := theirs.filter(**asked).first():
        return same
    if theirs.count() >= limit:
        message = f"{limit} of your requests wait for an owner already; wait for an answer."
        raise ConflictError("too_many_requests", message)
    change = ChangeRequest(
        id=new_id("chg"),
        asked_by=actor.name,
        author=actor.user,
        created_at=now,
        expires_at=now + LIFETIME,
        **asked,
    )
    change.digest = change.computed_digest()
    change.save(force_insert=True)
    _record(change, "change.requested", actor, effects=effects)
    return change


def change_confirm(*, actor: Actor, change_id: str, digest: str) -> ChangeRequest:
    """With the control on, an agent's request stays pending until a second owner confirms too."""
    user = require_person(actor, Role.OWNER)
    with transaction.atomic():
        locks.lock_all_wallets()  # before any other lock, as the service may need them
        change = _lock_pending(change_id)
        if not digest == change.digest == change.computed_digest():
            message = "That is not this request's digest; read the request again."
            raise ConflictError("wrong_digest", message, "digest")
        if change.author is None:
            change.author = user
            if two_person_on():
                change.save(update_fields=["author"])
                _record(change, "change.seconded", actor)
                return change
        elif change.author == user and (change.asked_by == actor.name or two_person_on()):
            raise ForbiddenError("own_change", "This takes two people: another owner must confirm.")
        elif two_person_on():
            _require_own_password(user, besides=change.author)
            _require_own_password(change.author, besides=user)
        try:
            _apply(change, Actor.person(change.author, actor.via), actor)
        except UnavailableError:
            raise
        except KavachError as error:
            _close(change, State.STALE, actor, reason=error.message)
    if change.state == State.STALE:
        message = f"Nothing was changed, and the request is closed. {change.reason}"
        raise ConflictError("stale_change", message)
    return change


def _require_own_password(user: User, *, besides: User) -> None:
    """Or one owner could be signed in as both, and the other would never notice."""
    chosen = Event.objects.filter(
        chain=f"user:{user.pk}", action__in=["user.added", "user.password_set"]
    )
    if chosen.order_by("seq").values_list("actor", flat=True).last() == besides.get_username():
        message = f"{besides} chose the password of {user}, who must change it first."
        raise ForbiddenError("known_password", message)


@transaction.atomic
def _apply(change: ChangeRequest, author: Actor, confirmer: Actor) -> None:
    call = Call.decrypt(change.call)
    second = {} if author.user == confirmer.user else {"confirmed_by": confirmer.name}
    outdated = ConflictError("stale_change", "What it would change is no longer as it was.")
    try:
        with trial(change=change.id, **second) as tried:
            result = call.service(actor=author, **call.arguments)
    except StaleError:
        raise outdated from None
    if tuple(tried.effects) != change.effects:
        raise outdated
    if not second:  # an agent asked, and the control is off
        for effect in change.effects:
            changed_alone.send(Effect, effect=effect, actor=author)
    pick = vars(call.service)["cover"].secret
    if pick and (secret := pick(result, call.arguments)):
        change.secret = secret_encrypt(secret)
    _close(change, State.CONFIRMED, confirmer, events=tried.events)


@transaction.atomic
def change_decline(*, actor: Actor, change_id: str, reason: str) -> ChangeRequest:
    """Any owner may, and whoever asked may withdraw it."""
    if lookup.get(ChangeRequest.objects.all(), change_id).asked_by != actor.name:
        require_person(actor, Role.OWNER)
    change = _lock_pending(change_id)
    _close(change, State.DECLINED, actor, reason=check_text(reason, param="reason"))
    return change


@transaction.atomic
def change_collect(*, actor: Actor, change_id: str) -> str:
    """The key or secret that a confirmed change made. Only its author gets it, and only once."""
    user = require_person(actor, Role.OWNER)
    change = locks.lock(ChangeRequest, change_id)
    if change.author != user:
        raise ForbiddenError("not_your_change", "Only the person who asked may collect its secret.")
    if not (secret := change.secret and secret_decrypt(change.secret)):
        message = "It has no secret to collect: one is made on confirmation, and shown once."
        raise ConflictError("nothing_to_collect", message)
    change.secret = ""
    change.save(update_fields=["secret"])
    chains.record("change", change.id, "change.collected", actor)
    return secret


def change_details(change: ChangeRequest) -> dict[str, Any]:
    """What an owner must see although the log may not hold it. It goes with the call."""
    if not change.pending or change.digest != change.computed_digest():
        return {}
    call = Call.decrypt(change.call)
    shown = vars(call.service)["cover"].shows
    given = {name: call.arguments[name] for name in shown if call.arguments.get(name)}
    return dict(json.loads(canonical(given)))


def changes_sweep() -> None:
    """Erase the calls that nobody answered, and the secrets that nobody collected."""
    now = clock.now()
    overdue = ChangeRequest.objects.filter(state=State.PENDING, expires_at__lte=now)
    for change_id in list(overdue.values_list("id", flat=True)):
        with transaction.atomic():
            if (change := locks.lock(ChangeRequest, change_id)).state == State.PENDING:
                _close(change, State.EXPIRED, SYSTEM)
    ChangeRequest.objects.filter(closed_at__lte=now - LIFETIME).exclude(secret="").update(secret="")


def _lock_pending(change_id: str) -> ChangeRequest:
    change = locks.lock(ChangeRequest, change_id)
    if not change.pending:
        message = f"This request is no longer pending: it is {change.current_state}."
        raise ConflictError("not_pending", message)
    return change


def _close(
    change: ChangeRequest, state: State, actor: Actor, *, reason: str = "", **data: object
) -> None:
    change.state, change.reason, change.call = state, reason, ""
    change.answered_by, change.closed_at = actor.name, clock.now()
    change.save()
    _record(change, f"change.{state}", actor, reason=reason, **data)


def _record(change: ChangeRequest, action: str, actor: Actor, **data: object) -> None:
    chains.record("change", change.id, action, actor, digest=change.digest, **data)
    change_moved.send(ChangeRequest, change=change, actor=actor)
