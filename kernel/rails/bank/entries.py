"""What an account's entries change. A booked debit pays a payout, and a credit returns it."""

from kernel.models import BankEntry, Payout, PayoutAttempt, PayoutBatch, UnmatchedPayment
from kernel.money import format_amount
from kernel.orders.payout_attempts import (
    Movement,
    attempt_failed,
    attempt_paid,
    purchase_named,
    unmatched_record,
)
from kernel.rails.bank.accounts import BANK, EUR, OwnAccount, iban_details, iban_id
from kernel.rails.bank.messages import AccountReport, Entry, reason_worded
from kernel.rails.bank.run import Import, Page, batch_heard, in_pages, page_of

State = PayoutAttempt.State


def entries_book(run: Import, report: AccountReport) -> None:
    named = [entry for entry in report.entries if purchase_named(entry.key)]
    # Debits first, so that a return which is listed above its payment still follows it.
    for entries in in_pages(sorted(named, key=lambda entry: not entry.debit)):
        with page_of(run, (entry.key for entry in entries)) as page:
            for entry in entries:
                _take(run, page, report.iban, entry)
            heard = {page.batch(page.attempts.get(entry.key)) for entry in entries}
            for batch in filter(None, heard):
                batch_heard(batch.id)
    others = [entry for entry in report.entries if not purchase_named(entry.key)]
    run.result.unrelated += len(others)
    if report.iban and others:
        _look_for_strays(run, run.accounts[report.iban], others)


def _take(run: Import, page: Page, iban: str | None, entry: Entry) -> None:
    attempt = page.attempts.get(entry.key)
    batch = page.batch(attempt)
    paid_from = run.iban_of(batch.from_account_id) if batch else None
    account = run.accounts.get(iban or paid_from or "")
    elsewhere = None not in (iban, paid_from) and iban != paid_from
    if account is None or (elsewhere and not entry.debit):  # such as the payee's side of it
        run.result.unrelated += 1
        return
    payout = page.payout(entry.key)
    wallet_id = payout.wallet_id if payout else account.wallet_ids[0]
    if not entry.booked:
        given_up = attempt is not None and attempt.state == State.FAILED
        if entry.debit and (given_up or batch is None or batch.void):
            page.await_debit(entry.key, wallet_id, entry.amount)
    elif row := _store(page, account, entry):
        page.stop_awaiting(entry.key)
        _book(run, page, wallet_id, row, entry, elsewhere=elsewhere)


def _book(
    run: Import, page: Page, wallet_id: str, row: BankEntry, entry: Entry, *, elsewhere: bool
) -> None:
    attempt = page.attempts.get(entry.key)
    if attempt is None:
        fault = "It names an attempt that is not on record, as after a restore."
    elif elsewhere:
        fault = "It left another account than its file named."
    elif (entry.amount, entry.currency) != (attempt.amount, EUR):
        fault = f"The payout was sent for {format_amount(attempt.amount, EUR)}."
    elif entry.debit and entry.payee_iban not in ("", run.iban_of(attempt.account_id)):
        other = iban_details(entry.payee_iban).masked
        fault = f"It went to {other}, which is not the account in its file."
    elif entry.debit:
        fault = _debit(run, page, attempt, entry)
    else:
        fault = _credit(run, page, attempt, entry)
    if fault:
        _unmatched(run, wallet_id, row, entry, fault)


def _debit(run: Import, page: Page, attempt: PayoutAttempt, entry: Entry) -> str:
    """Returns what is wrong with it, if anything."""
    if attempt.state == State.SENT:
        with page.changing(attempt) as change:
            run.result.paid += attempt_paid(change, attempt, entry.reference, bank_file=run.sha256)
        return ""
    if attempt.state == State.FAILED:
        return "It was debited although it had failed, or its file had been withdrawn."
    # A person, or the return, may have told of this debit before the statement did.
    if page.count(attempt.key, debit=True) > 1:
        return "It was debited a second time."
    return "" if attempt.batch_id else "A person recorded a payment, which may be another one."


def _credit(run: Import, page: Page, attempt: PayoutAttempt, entry: Entry) -> str:
    is_first = page.count(attempt.key, debit=False) == 1
    if attempt.state == State.FAILED:
        attempt = _paid_in_its_place(page, attempt) or attempt
    if attempt.state == State.RETURNED and is_first:  # a person said so first
        return ""
    if attempt.state in (State.FAILED, State.RETURNED):
        return "Money came back for a payout that was not paid."
    reason = f"The bank returned it: {reason_worded(entry.reason)}."
    with page.changing(attempt) as change:
        attempt_paid(change, attempt, "", bank_file=run.sha256)  # only what left can come back
        run.result.returned += attempt_failed(change, attempt, reason, bank_file=run.sha256)
    return ""


def _paid_in_its_place(page: Page, failed: PayoutAttempt) -> PayoutAttempt | None:
    """A debit that came for a failed attempt is booked under the next number."""
    met = UnmatchedPayment.objects.filter(key=failed.key, debit=True, matched=True)
    paid = PayoutAttempt.objects.filter(
        payout=failed.payout_id, reference__in=met.values("rail_id")
    ).first()
    return page.attempts[paid.key] if paid else None


def _look_for_strays(run: Import, account: OwnAccount, entries: list[Entry]) -> None:
    """Of the account's other movements, only those that may be payouts need a person."""
    batches = set(PayoutBatch.objects.values_list("id", flat=True))
    waiting = Payout.objects.filter(wallet__in=account.wallet_ids, method=BANK).exclude(
        state__in=[Payout.State.PAID, Payout.State.CANCELLED]
    )
    owed = {
        (run.iban_of(payee), amount): payout_id
        for payout_id, payee, amount in waiting.values_list("id", "account", "amount")
    }
    for entry in entries:
        if not entry.booked:
            continue
        if entry.batch_id in batches:
            fault = f"It names batch {entry.batch_id}, but no payout in it."
        elif entry.debit and (payout_id := owed.get((entry.payee_iban, entry.amount))):
            fault = f"It names no payout, but has the account and the amount of {payout_id}."
        else:
            continue
        run.result.unrelated -= 1
        with page_of(run, [entry.key]) as page:
            batch_heard(entry.batch_id)
            if row := _store(page, account, entry):
                _unmatched(run, account.wallet_ids[0], row, entry, fault)


def _store(page: Page, account: OwnAccount, entry: Entry) -> BankEntry | None:
    """None if it has been told before."""
    rows = page.entries[entry.key]
    row = next((each for each in rows if each.account == account.id and _same(each, entry)), None)
    if row is None:
        row = BankEntry.objects.create(
            account=account.id,
            key=entry.key,
            debit=entry.debit,
            amount=entry.amount,
            reference=entry.reference,
            booked_on=entry.booked_on,
        )
        rows.append(row)
        return row
    if entry.reference and not row.reference:
        row.reference, row.booked_on = entry.reference, entry.booked_on
        row.save()
    return None


def _same(row: BankEntry, entry: Entry) -> bool:
    """By the bank's reference or, where either telling has none, by the day."""
    if (row.debit, row.amount) != (entry.debit, entry.amount):
        return False
    if row.reference and entry.references:
        return row.reference in entry.references
    return row.booked_on == entry.booked_on or None in (row.booked_on, entry.booked_on)


def _unmatched(run: Import, wallet_id: str, row: BankEntry, entry: Entry, fault: str) -> None:
    # Transfers that were booked as one sum share the bank's reference.
    rail_id = f"{entry.reference}#{row.pk}"
    amount = entry.amount
    if entry.currency != EUR:
        amount, fault = 0, f"{fault} The bank's amount is not in euros."
    payee = iban_id(entry.payee_iban)
    movement = Movement(rail_id, entry.key, entry.debit, amount, EUR, fault, account=payee)
    run.result.unmatched += unmatched_record(wallet_id, movement)
