"""The company's own accounts, as a bank's file names them."""

from dataclasses import dataclass, field

from kernel.models import BankAccount, PayoutBatch, Wallet
from kernel.services.bank_accounts import AccountDetails, account_details

BANK = "bank"
EUR = "EUR"


@dataclass
class OwnAccount:
    id: str
    # The wallets that pay from it now.
    paying: list[str] = field(default_factory=list)
    # Those, and then the ones that once did: a return may come after a wallet has moved.
    wallet_ids: list[str] = field(default_factory=list)


def own_accounts() -> dict[str, OwnAccount]:
    """By IBAN."""
    now = list(Wallet.objects.filter(payout_method=BANK).values_list("id", "from_account"))
    before = PayoutBatch.objects.order_by().values_list("wallet", "from_account").distinct()
    accounts: dict[str, OwnAccount] = {}
    for wallet_id, account_id in dict.fromkeys([*now, *before]):
        iban = iban_of(account_id)
        account = accounts.setdefault(iban, OwnAccount(iban_id(iban)))
        account.wallet_ids.append(wallet_id)
        if (wallet_id, account_id) in now:
            account.paying.append(wallet_id)
    return accounts


def iban_of(account_id: str | None) -> str:
    return account_details(BankAccount.objects.get(pk=account_id)).number if account_id else ""


def iban_id(iban: str) -> str:
    """A keyed hash that no BIC changes."""
    return iban_details(iban).id if iban else ""


def iban_details(iban: str) -> AccountDetails:
    return AccountDetails(kind=BankAccount.Kind.IBAN, number=iban)
