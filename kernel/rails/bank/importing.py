"""Importing a bank's file. It is read whole before anything changes, and is safe to repeat."""

from hashlib import sha256

from django.db import transaction

from kernel.access import Actor, Role, require_role
from kernel.rails.bank.accounts import iban_details, own_accounts
from kernel.rails.bank.entries import entries_book
from kernel.rails.bank.reading import bank_file_read
from kernel.rails.bank.run import Import, Imported
from kernel.rails.bank.statements import statement_store
from kernel.rails.bank.statuses import statuses_apply
from kernel.services.reconciliation import payouts_meet_debits
from kernel.store import locks


def bank_file_import(*, actor: Actor, content: bytes) -> Imported:
    require_role(actor, Role.OPERATOR)
    file = bank_file_read(content)
    run = Import(actor, sha256(content).hexdigest(), own_accounts())
    for statuses in file.statuses:
        statuses_apply(run, statuses)
    for report in file.accounts:
        if report.iban is not None and report.iban not in run.accounts:
            named = iban_details(report.iban).masked if report.iban else "an account with no IBAN"
            run.warn(f"No wallet pays from {named}, so what the file says of it was passed over.")
            run.result.unrelated += len(report.entries)
            continue
        entries_book(run, report)
        if report.iban and report.coverage:
            # Last, so that an import which was cut short does not count as a statement.
            with transaction.atomic():
                locks.lock_all_wallets()
                for gap in statement_store(run.accounts[report.iban], report.coverage):
                    run.warn(gap.sentence)
    for wallet_id in {each for account in run.accounts.values() for each in account.wallet_ids}:
        run.result.paid += payouts_meet_debits(actor, wallet_id)
    return run.result
