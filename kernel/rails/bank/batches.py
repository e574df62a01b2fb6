"""Putting what is due into a file, handing that file out, and taking it back."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from hashlib import sha256

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from kernel import clock, lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import ConflictError, UnavailableError
from kernel.models import Payout, PayoutAttempt, PayoutBatch, PayoutFile, Wallet
from kernel.orders.change import OrderChange, changing
from kernel.orders.payout_attempts import Clearance, attempt_failed, attempt_start
from kernel.orders.payouts import payouts_fall_due
from kernel.rails.bank.accounts import BANK
from kernel.rails.bank.loading import with_orders
from kernel.rails.bank.payment_file import PaymentFile
from kernel.services.bank_accounts import account_details
from kernel.services.encryption import secret_decrypt, secret_encrypt
from kernel.services.payouts import payout_retry
from kernel.store import locks
from kernel.store.reading import pages
from kernel.text import check_text

MAX_PAYOUTS = 10_000
State = PayoutBatch.State


@dataclass(frozen=True)
class Batched:
    # None if nothing could be sent.
    batch: PayoutBatch | None
    # How many due payouts stayed out of it, by the sentence that says why.
    held: Counter[str]

    @property
    def sentences(self) -> list[str]:
        return [f"{count:,} held back: {why}" for why, count in self.held.most_common(20)]


def batch_make(*, actor: Actor, wallet_id: str) -> Batched:
    """One transaction, so a payout is sent exactly when a stored file holds it."""
    require_role(actor, Role.OPERATOR)
    payouts_fall_due()
    with transaction.atomic():
        wallet = locks.lock(Wallet, wallet_id, param="wallet")
        if wallet.payout_method != BANK or wallet.from_account is None:
            raise ConflictError("not_bank", f"{wallet.id} does not pay by bank.", "wallet")
        now, payer = clock.now(), account_details(wallet.from_account)
        file = PaymentFile(name=wallet.from_name, account=payer, execute_on=now.date())
        batch = PayoutBatch(
            id=file.id,
            wallet=wallet,
            from_account=wallet.from_account,
            count=0,
            total=0,
            created_at=now,
            created_by=actor.name,
        )
        held = Counter(_fill(batch, file, actor))
        if not batch.count:
            return Batched(None, held)
        content = file.content()
        batch.sha256 = sha256(content).hexdigest()
        batch.save(force_insert=True)
        PayoutFile.objects.create(batch=batch, encrypted=secret_encrypt(content.decode()))
        _record(batch, "wallet.batch_made", actor, sha256=batch.sha256)
    return Batched(batch, held)


def batch_content(batch_id: str) -> bytes:
    """The bytes that were stored when it was made."""
    batch = lookup.get(PayoutBatch.objects.all(), batch_id)
    if batch.void:
        message = f"Batch {batch.id} was {batch.state}; its payouts go in a new one once retried."
        raise ConflictError("batch_void", message)
    content = (secret_decrypt(batch.file.encrypted) or "").encode()
    if sha256(content).hexdigest() != batch.sha256:
        raise UnavailableError("batch_altered", f"The stored file of {batch.id} was altered.")
    return content


@transaction.atomic
def batch_withdraw(*, actor: Actor, batch_id: str, reason: str) -> PayoutBatch:
    """An operator's word that the file was never uploaded. Every payout in it fails."""
    require_role(actor, Role.OPERATOR)
    reason = check_text(reason, param="reason")
    locks.lock(Wallet, lookup.get(PayoutBatch.objects.all(), batch_id).wallet_id)
    batch = PayoutBatch.objects.get(pk=batch_id)
    if batch.state == State.WITHDRAWN:
        return batch
    if not never_heard_of(batch):
        raise ConflictError("rail_must_say", f"The bank has had the file {batch.id}.")
    for page in pages(with_orders(batch.attempts.all(), "payout__order")):
        for attempt in page:
            change = OrderChange(attempt.payout.order, actor, clock.now())
            attempt_failed(change, attempt, f"Its file was withdrawn: {reason}", batch=batch.id)
            change.save()
    batch.state = State.WITHDRAWN
    batch.save(update_fields=["state"])
    _record(batch, "wallet.batch_withdrawn", actor, reason=reason)
    return batch


def never_heard_of(batch: PayoutBatch) -> bool:
    answered = batch.attempts.exclude(state=PayoutAttempt.State.SENT)
    return batch.state == State.MADE and not answered.exists()


def batch_retry(*, actor: Actor, batch_id: str) -> int:
    """Retry the payouts that failed in it and have not been tried since, and count them."""
    require_role(actor, Role.OPERATOR)
    batch = lookup.get(PayoutBatch.objects.all(), batch_id)
    failed = batch.attempts.filter(payout__state=Payout.State.FAILED)
    retried = 0
    for attempt in list(failed.select_related("payout")):
        with changing(attempt.payout.order_id, actor) as change:
            payout = change.order.payout
            if payout.state == Payout.State.FAILED and payout.attempts.last() == attempt:
                payout_retry(actor=actor, payout_id=payout.id)
                retried += 1
    return retried


def batches_all() -> QuerySet[PayoutBatch]:
    """Newest first, each with how many of its attempts are `sent`, `paid` and so on."""
    counts = {
        state: Count("attempts", filter=Q(attempts__state=state))
        for state in PayoutAttempt.State.values
    }
    return PayoutBatch.objects.annotate(**counts).order_by("-created_at")


def _fill(batch: PayoutBatch, file: PaymentFile, actor: Actor) -> Iterator[str]:
    """Yields the reason for each payout that it leaves out."""
    details_of = cache(account_details)
    for payout, clearance in _due(batch.wallet):
        if batch.count == MAX_PAYOUTS:
            yield f"A file holds {MAX_PAYOUTS:,} payouts; make another batch for the rest."
            continue
        order = payout.order
        change = OrderChange(order, actor, batch.created_at)
        try:
            account = details_of(payout.account)
            attempt = attempt_start(change, clearance=clearance, batch=batch.id)
        except (ConflictError, UnavailableError) as held:
            yield held.message
            continue
        change.save()
        file.add(
            key=attempt.key,
            amount=attempt.amount,
            name=order.seller.account.legal_name,
            account=account,
            note=order.purchase_order or order.id,
        )
        batch.count += 1
        batch.total += attempt.amount


def _due(wallet: Wallet) -> Iterator[tuple[Payout, Clearance]]:
    due = with_orders(wallet.payouts.filter(method=BANK, state=Payout.State.DUE))
    for page in pages(due.prefetch_related("account", "order__seller__account")):
        clearance = Clearance(page)
        yield from ((payout, clearance) for payout in page)


def _record(batch: PayoutBatch, action: str, actor: Actor, **data: object) -> None:
    stated = {"batch": batch.id, "count": batch.count, "total": batch.total}
    chains.record("wallet", batch.wallet_id, action, actor, **stated, **data)
