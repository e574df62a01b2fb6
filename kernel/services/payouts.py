"""What operators, and the company's own payment system, do about payouts."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import QuerySet

from kernel import lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import ConflictError
from kernel.models import (
    BankAccount,
    Event,
    Payout,
    PayoutAttempt,
)
from kernel.orders.change import OrderChange, changing
from kernel.orders.payout_attempts import (
    Movement,
    attempt_failed,
    attempt_forgotten,
    attempt_paid,
    attempt_start,
    live_attempt,
    payout_meet,
    unmatched_record,
)
from kernel.orders.payouts import payout_move, payout_record, payout_stated
from kernel.orders.rails import EXTERNAL, payout_rail
from kernel.services.bank_accounts import account_details, account_record
from kernel.services.changes import covered
from kernel.services.revisions import require_revision, revision_of
from kernel.text import check_text, is_id

State = Payout.State
_MAX_REFERENCE = 140


def payouts_all() -> QuerySet[Payout]:
    related = "account", "order__wallet", "order__seller__account"
    return Payout.objects.select_related(*related).prefetch_related("attempts")


def payout_get(payout_id: str) -> Payout:
    """By its own id or its order's."""
    by_order = payouts_all().filter(order=payout_id).first() if is_id(payout_id) else None
    return by_order or lookup.get(payouts_all(), payout_id)


def payout_revision(payout: Payout) -> str:
    return revision_of({**payout_stated(payout), "attempts": payout.attempts.count()})


def payout_claim(*, actor: Actor, payout_id: str) -> PayoutAttempt:
    """The company's own system takes a due payout, and must then report on it. Only one can."""
    with _operating(actor, payout_id) as (change, payout):
        _require_external(payout)
        if payout.account:
            account_details(payout.account)  # now, while a failure still leaves it unclaimed
        return attempt_start(change)


def payout_report(
    *,
    actor: Actor,
    payout_id: str,
    paid: bool,
    reference: str = "",
    reason: str = "",
    attempt: int | None = None,
) -> Payout:
    """The result of a claim. The same result again changes nothing."""
    reference = check_text(reference, param="reference", limit=_MAX_REFERENCE, required=False)
    reason = check_text(reason, param="reason", required=False)
    with _operating(actor, payout_id) as (change, payout):
        _require_external(payout)
        claims = (
            payout.attempts.all() if attempt is None else payout.attempts.filter(number=attempt)
        )
        if (claim := claims.last()) is None:
            raise ConflictError("not_claimed", "Claim the payout before you report on it.")
        if claim.state == State.SENT and paid:
            attempt_paid(change, claim, reference)
        elif claim.state == State.SENT:
            attempt_failed(change, claim, reason)
        elif claim.state == State.FAILED and paid:
            detail = f"{actor.name} reported it paid after it had failed. {reference}".strip()
            late = Movement(claim.key, claim.key, True, claim.amount, change.order.currency, detail)
            unmatched_record(payout.wallet_id, late)
    was_paid = claim.state != State.FAILED
    if paid != was_paid or (paid and reference not in ("", claim.reference)):
        raise ConflictError(
            "result_differs",
            f"Attempt {claim.number} is already recorded as {claim.state}, which this result "
            "does not repeat. Tell an operator.",
        )
    return payout


def payout_confirm(
    *,
    actor: Actor,
    payout_id: str,
    reference: str,
    forgotten: bool = False,
    revision: str | None = None,
) -> Payout:
    """An operator's word that the transfer was made: of a sent payout, or by hand of a due one.

    It is `forgotten` if it was made after the backup that has since been restored.
    """
    reference = check_text(reference, param="reference", limit=_MAX_REFERENCE)
    with _operating(actor, payout_id) as (change, payout):
        require_revision(revision, payout_revision(payout))
        attempt = live_attempt(payout) or (
            attempt_forgotten(change) if forgotten else attempt_start(change, by_hand=True)
        )
        if not attempt_paid(change, attempt, reference) and attempt.reference != reference:
            raise ConflictError(
                "already_paid", f"It is already paid, with the reference {attempt.reference!r}."
            )
    return payout


def payout_fail(
    *,
    actor: Actor,
    payout_id: str,
    reason: str,
    returned: bool = False,
    revision: str | None = None,
) -> Payout:
    """An operator's word that a sent payout never left or, if `returned`, that one came back."""
    reason = check_text(reason, param="reason")
    require_role(actor, Role.OPERATOR)
    payout = payout_get(payout_id)
    require_revision(revision, payout_revision(payout))
    if payout.state == State.SENT and payout.method != EXTERNAL and not returned:
        payout_rail(payout.method).withdraw(actor, payout, reason)
        return payout_get(payout_id)
    with _operating(actor, payout_id) as (change, payout):
        require_revision(revision, payout_revision(payout))
        attempt = live_attempt(payout)
        if attempt is None:
            raise ConflictError("not_sent", f"It has not been sent; it is {payout.state}.")
        if returned and attempt.state != State.PAID:
            raise ConflictError("not_paid", "Only a paid payout can have come back.", "returned")
        if not returned and (attempt.state == State.PAID or payout.method != EXTERNAL):
            raise ConflictError(
                "not_in_flight",
                f"It is {payout.state}. If the money has come back, say that it was returned.",
                "returned",
            )
        attempt_failed(change, attempt, reason)
    return payout


def payout_retry(*, actor: Actor, payout_id: str) -> Payout:
    """Make a payout that failed or came back due again."""
    with _operating(actor, payout_id) as (change, payout):
        if payout.state not in (State.FAILED, State.RETURNED):
            raise ConflictError(
                "not_failed",
                f"Only a payout that failed or came back can be retried; this is {payout.state}.",
            )
        if not payout_meet(change):
            payout_move(change, payout, State.DUE)
    return payout_get(payout_id)  # the rail has been called since the commit


@covered()
def payout_redirect(*, actor: Actor, payout_id: str, account_id: str) -> Payout:
    """Choose between the account that the order was allowed with and the seller's new one."""
    with _operating(actor, payout_id) as (change, payout):
        current = change.order.seller.account.bank_account
        if not payout.unsent:
            raise ConflictError("already_sent", f"It is {payout.state}, so its account stands.")
        if current is None or current.id == payout.account_id == payout.account_seen_id:
            raise ConflictError("account_unchanged", "The seller's account has not changed.")
        if account_id not in (current.id, payout.account_id or current.id):
            raise ConflictError(
                "stale_account", "That is neither the payout's account nor the seller's.", "account"
            )
        if account_id == current.id:
            payout_rail(payout.method).check_payee(current)
            _note_if_their_own(actor, payout, current)
        payout.account_id, payout.account_seen = account_id, current
        payout_record(change, payout, "payout.redirected")
        if payout.state == State.DUE:
            payout_rail(payout.method).send_on_commit(payout.order_id)
    return payout_get(payout_id)


def _note_if_their_own(actor: Actor, payout: Payout, account: BankAccount) -> None:
    """Whoever put the account there is no check on it, so this event takes a second person."""
    theirs = Event.objects.filter(
        chain=f"seller:{payout.order.seller_id}", action="seller.changed", actor=actor.name
    )
    new = account_record(account)
    if any(
        each.data["before"].get("account") != new == each.data["after"].get("account")
        for each in theirs
    ):
        old = account_record(payout.account)
        before, after = ({"order": payout.order_id, "account": each} for each in (old, new))
        chains.record(
            "wallet",
            payout.wallet_id,
            "wallet.payout_redirected",
            actor,
            before=before,
            after=after,
        )


@contextmanager
def _operating(actor: Actor, payout_id: str) -> Iterator[tuple[OrderChange, Payout]]:
    require_role(actor, Role.OPERATOR)
    with changing(payout_get(payout_id).order_id, actor) as change:
        yield change, change.order.payout
        change.save()


def _require_external(payout: Payout) -> None:
    if payout.order.sandbox:
        raise ConflictError("sandbox_payout", "A sandbox order's payout is play money.")
    if payout.method != EXTERNAL:
        raise ConflictError("not_external", f"Kavach sends this payout itself, by {payout.method}.")
