"""A company that pays its suppliers through Kavach."""

from kernel.models import LedgerEntry, Payout
from kernel.services.bank_accounts import account_stated
from kernel.services.payout_methods import wallet_set_payouts
from kernel.services.sellers import seller_update
from tests.support import cast

IBAN = "DE89370400440532013000"
OTHER_IBAN = "GB82WEST12345698765432"
NO_REPEATS = '[review]\nrepeat_window = "0s"'


def paying_buyer(method="external", *, currency="USD", **paying):
    cast.wallet(currency=currency, policy=NO_REPEATS)
    wallet_set_payouts(actor=cast.owner(), wallet_id="main", method=method, **paying)
    return cast.buyer()


def set_account(seller="shop", **numbers):
    seller_update(actor=cast.owner(), seller_id=seller, bank_account=account_stated(**numbers))


def set_terms(seller="shop", **terms):
    seller_update(actor=cast.owner(), seller_id=seller, terms=terms)


def payout_for(order):
    return Payout.objects.get(order=order)


def owed_to(payee="shop"):
    entries, account = LedgerEntry.objects.all(), f"payee:{payee}"
    credited = sum(each.amount for each in entries if each.credit == account)
    return credited - sum(each.amount for each in entries if each.debit == account)
