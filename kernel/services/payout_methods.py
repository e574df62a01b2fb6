"""How a wallet pays its suppliers, and from which account."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import ConflictError, InvalidError
from kernel.models import BankAccount, Payout, Wallet
from kernel.orders.payout_holds import restored_lately
from kernel.orders.rails import EXTERNAL, payout_rail
from kernel.services.bank_accounts import (
    account_details,
    account_record,
    account_store,
    iban_account,
    razorpayx_account,
)
from kernel.services.changes import covered
from kernel.services.revisions import require_revision, revision_of
from kernel.services.wallets import wallet_add
from kernel.store import locks
from kernel.text import check_text

# Given as the method, it stops new orders from owing payouts.
NO_PAYOUTS = "none"


@covered(shows=["from_account", "bic"])
def wallet_set_payouts(
    *,
    actor: Actor,
    wallet_id: str,
    method: str | None = None,
    from_account: str | None = None,
    from_name: str | None = None,
    bic: str | None = None,
    revision: str | None = None,
) -> Wallet:
    """Change what is given. Orders that settled earlier keep the payout that they had, or none."""
    with transaction.atomic():
        wallet = locks.lock(Wallet, wallet_id, param="wallet")
        require_role(actor, Role.OWNER, sandbox=wallet.sandbox)
        before, old_method = payout_settings(wallet), wallet.payout_method
        require_revision(revision, revision_of(before))
        old_account = wallet.from_account_id
        if method is not None:
            wallet.payout_method = "" if method == NO_PAYOUTS else method
        if from_name is not None:
            wallet.from_name = check_text(from_name, param="from_name", limit=70, required=False)
        wallet.from_account = _paying_account(wallet, from_account, bic)
        _check_method(wallet)
        if (after := payout_settings(wallet)) != before:
            if (wallet.payout_method, wallet.from_account_id) != (old_method, old_account):
                _check_nothing_open(wallet, old_method)
            if wallet.from_account_id not in (None, old_account) and restored_lately():
                wallet.reconciled_for = None  # nobody has asked what has left this account
            wallet.save(
                update_fields=["payout_method", "from_account", "from_name", "reconciled_for"]
            )
            chains.record("wallet", wallet.id, "wallet.changed", actor, before=before, after=after)
    return wallet


@covered(shows=["payouts"])
@transaction.atomic
def wallet_add_with_payouts(*, actor: Actor, payouts: Mapping[str, Any], **wallet: Any) -> Wallet:
    """`wallet_add` and `wallet_set_payouts` as one change: both, or neither."""
    return wallet_set_payouts(
        actor=actor, wallet_id=wallet_add(actor=actor, **wallet).id, **payouts
    )


def payout_settings(wallet: Wallet) -> dict[str, object]:
    return {
        "payouts": wallet.payout_method,
        "from_account": account_record(wallet.from_account),
        "from_name": wallet.from_name,
    }


def _paying_account(wallet: Wallet, number: str | None, bic: str | None) -> BankAccount | None:
    method = wallet.payout_method
    kind = payout_rail(method).pays_from if method else None
    if bic and kind != BankAccount.Kind.IBAN:
        raise InvalidError("bic_unused", "Only a wallet that pays by bank has a BIC.", "bic")
    if kind is None:
        if number:
            message = "Only a wallet that pays by bank or razorpayx has an account to pay from."
            raise InvalidError("account_unused", message, "from_account")
        return None
    kept = wallet.from_account if wallet.from_account and wallet.from_account.kind == kind else None
    if kept and not number:
        number = account_details(kept).number
    if not number:
        message = f"Paying by {method} needs the account to pay from."
        raise InvalidError("account_required", message, "from_account")
    if kind != BankAccount.Kind.IBAN:
        return account_store(razorpayx_account(number))
    account = iban_account(number, bic or "", param="from_account")
    if bic is None and kept and account_details(kept).number == account.number:
        return kept
    return account_store(account)


def _check_method(wallet: Wallet) -> None:
    if not wallet.payout_method:
        return
    if wallet.sandbox and wallet.payout_method != EXTERNAL:
        raise InvalidError("sandbox_wallet", "A sandbox wallet never reaches a rail.", "payouts")
    rail = payout_rail(wallet.payout_method)
    rail.check(currency=wallet.currency)
    if rail.pays_from == BankAccount.Kind.IBAN and not wallet.from_name:
        message = "Paying by bank needs the name of the account's holder."
        raise InvalidError("name_required", message, "from_name")


def _check_nothing_open(wallet: Wallet, method: str) -> None:
    """A rail could no longer send them, or be asked about them."""
    finished = (Payout.State.PAID, Payout.State.CANCELLED)
    payouts = wallet.payouts.filter(method=method).exclude(state__in=finished)
    if method != EXTERNAL and (count := payouts.count()):
        raise ConflictError(
            "payouts_open",
            f"Payouts by {method} from its present account are still open ({count:,}). Finish "
            "those first, or add another wallet.",
        )
