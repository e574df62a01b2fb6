"""What an operator does with the bank's files, and how a payout then stands."""

from kernel.rails.bank import batches
from kernel.rails.bank.importing import bank_file_import
from kernel.services import reconciliation
from tests.support import cast
from tests.support.paying import (
    payout_for,
)


def make():
    return batches.batch_make(actor=cast.operator(), wallet_id="main")


def file():
    return batches.batch_content(make().batch.id)


def take(*contents):
    """Imports them, and adds up what was new."""
    results = [bank_file_import(actor=cast.operator(), content=each) for each in contents]
    names = "paid", "failed", "returned", "unmatched"
    counts = {name: sum(getattr(each, name) for each in results) for name in names}
    return {name: count for name, count in counts.items() if count}


def warnings(content):
    return " ".join(bank_file_import(actor=cast.operator(), content=content).warnings)


def pay(bank):
    assert bank.upload(file()) == 202
    bank.advance()


def booking(bank):
    return next(each for each in bank.statements() if b"<Ntry>" in each)


def act(service, order, **arguments):
    return service(actor=cast.operator(), payout_id=order.id, **arguments)


def reconcile():
    return reconciliation.payouts_reconcile(actor=cast.operator(), wallet_id="main")


def state(order):
    return payout_for(order).state


def key(order, number=1):
    return f"{payout_for(order).purchase_id}-{number}"
