"""What a status report changes. A rejection fails a payout; an acceptance pays nothing."""

from django.db import transaction

from kernel.models import PayoutAttempt, PayoutBatch
from kernel.orders.payout_attempts import attempt_failed, purchase_named
from kernel.orders.payout_holds import wallets_unreconciled
from kernel.rails.bank.accounts import BANK
from kernel.rails.bank.messages import Status, StatusReport
from kernel.rails.bank.run import Import, Page, batch_heard, in_pages, page_of
from kernel.store import locks

State = PayoutBatch.State
_MALFORMED = "FF01"


def statuses_apply(run: Import, report: StatusReport) -> None:
    with transaction.atomic():
        locks.lock_all_wallets()
        statuses = _statuses(run, report)
    for keys in in_pages(list(statuses)):
        with page_of(run, keys) as page:
            for key in keys:
                _apply(run, page, report.batch_id, key, statuses[key])


def _statuses(run: Import, report: StatusReport) -> dict[str, Status]:
    """Notes what became of the file, and returns what became of each transfer in it."""
    named = {key: status for key, status in report.by_key.items() if purchase_named(key)}
    batch, of_file = PayoutBatch.objects.filter(pk=report.batch_id).first(), report.of_file
    if batch is None:
        run.warn(f"The report is of the file {report.batch_id!r}, which is no batch on record.")
        return named
    if of_file.duplicate or (of_file.rejected and _first_copy_stands(batch, of_file)):
        batch_heard(batch.id)
        run.warn(f"The bank refused a second copy of {batch.id}. The first one stands.")
        if batch.state != State.WITHDRAWN:
            return {}
    elif of_file.rejected:
        if batch.state != State.WITHDRAWN:
            PayoutBatch.objects.filter(pk=batch.id).update(state=State.REJECTED)
    else:
        batch_heard(batch.id, State.ACCEPTED if of_file.accepted else State.RECEIVED)
    # A report may list only the exceptions. One with no status of its own says nothing of the rest.
    keys = batch.attempts.values_list("key", flat=True) if of_file.code else []
    return dict.fromkeys(keys, of_file) | named


def _first_copy_stands(batch: PayoutBatch, rejection: Status) -> bool:
    if batch.state == State.ACCEPTED and _MALFORMED in rejection.reasons:
        return True
    left = PayoutAttempt.State.PAID, PayoutAttempt.State.RETURNED
    return batch.attempts.filter(state__in=left).exists()


def _apply(run: Import, page: Page, batch_id: str, key: str, status: Status) -> None:
    attempt = page.attempts.get(key)
    # After a restore a key can be in two files, so the report must be of this attempt's own.
    batch = page.batch(attempt) if attempt and attempt.batch_id == batch_id else None
    if status.rejected:
        page.stop_awaiting(key)
    if attempt is None or batch is None or batch.state == State.WITHDRAWN:
        if not status.rejected:
            _expect_debit(page, key)
    elif batch.state == State.REJECTED and status.accepted:  # a second upload went through
        _expect_debit(page, key)
    elif status.duplicate and attempt.state == PayoutAttempt.State.SENT:
        run.warn(f"The bank takes {key} for a duplicate, so the first may be paid. It stays sent.")
    elif status.rejected and attempt.state == PayoutAttempt.State.PAID:
        run.warn(f"The bank rejected {key}, which is paid. It stays so until the money is back.")
    elif status.rejected and attempt.state == PayoutAttempt.State.SENT:
        reason = f"The bank rejected it: {status.reason}."
        with page.changing(attempt) as change:
            run.result.failed += attempt_failed(change, attempt, reason, bank_file=run.sha256)


def _expect_debit(page: Page, key: str) -> None:
    if payout := page.payout(key):
        page.await_debit(key, payout.wallet_id, payout.amount)
    elif wallet := wallets_unreconciled().filter(payout_method=BANK).first():
        # The purchase itself was forgotten, and a report names neither account nor amount.
        page.await_debit(key, wallet.id, 0)
