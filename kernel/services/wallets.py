from collections.abc import Collection

from django.db import transaction

from kernel import clock, ledger, lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import ConflictError, InvalidError
from kernel.formats.jws import digest
from kernel.models import LedgerEntry, Wallet
from kernel.models.ledger import FUNDING_ACCOUNT, wallet_account
from kernel.money import MAX_AMOUNT, check_amount, format_amount, parse_currency
from kernel.orders.rails import WALLET_RAIL, outside_rail
from kernel.rules.policy import Policy
from kernel.services.changes import covered
from kernel.services.common import create_unique
from kernel.services.policies import revision_add
from kernel.store import locks
from kernel.text import check_id, check_text, new_id


def wallet_get(wallet_id: str) -> Wallet:
    return lookup.get(Wallet.objects.all(), wallet_id, param="wallet")


def wallet_lock(wallet_id: str) -> Wallet:
    """Until the transaction ends, nothing else decides or pays on this wallet."""
    return locks.lock(Wallet, wallet_id, param="wallet")


@covered()
@transaction.atomic
def wallet_add(
    *,
    actor: Actor,
    wallet_id: str,
    currency: str,
    policy: Policy | None = None,
    rail: str = WALLET_RAIL,
    sandbox: bool = False,
    rules_off: Collection[str] = (),
) -> Wallet:
    """An eval takes `rules_off` away from a sandbox wallet, to show that each is needed."""
    require_role(actor, Role.OWNER, sandbox=sandbox)
    if rules_off and not sandbox:
        raise InvalidError("guardrails_required", "A live wallet has every rule.", "rules_off")
    currency = parse_currency(currency)
    if service := outside_rail(rail):
        service.check(currency=currency)
    wallet = Wallet(id=check_id(wallet_id), currency=currency, rail=rail, sandbox=sandbox)
    wallet.rules_off = " ".join(rules_off)
    create_unique(wallet, name=wallet_id)
    terms = {"currency": currency, "decimals": wallet.decimals, "rail": rail, "sandbox": sandbox}
    chains.record("wallet", wallet.id, "wallet.added", actor, **terms)
    revision_add(actor, wallet, before=None, after=policy or Policy.default(currency))
    return wallet


@covered()
@transaction.atomic
def wallet_fund(*, actor: Actor, wallet_id: str, amount: int, key: str | None = None) -> Wallet:
    """Repeating a `key` funds nothing more."""
    wallet = locks.lock(Wallet, wallet_id, param="wallet")
    require_role(actor, Role.OWNER, sandbox=wallet.sandbox)
    cause = _cause(wallet, key, prefix="fun")
    if _is_repeat(wallet, f"funding:{cause}", amount, verb="fund"):
        return wallet
    if wallet.balance + check_amount(amount, wallet.currency) > MAX_AMOUNT:
        most = format_amount(MAX_AMOUNT, wallet.currency)
        raise InvalidError("amount_out_of_range", f"A wallet holds at most {most}.", "amount")
    entry = ledger.entry(
        LedgerEntry.Kind.FUNDING,
        cause,
        debit=FUNDING_ACCOUNT,
        credit=wallet_account(wallet.id),
        amount=amount,
        currency=wallet.currency,
        wallet_id=wallet.id,
        at=clock.now(),
    )
    return _book(actor, wallet, entry, "wallet.funded")


@transaction.atomic
def wallet_withdraw(
    *, actor: Actor, wallet_id: str, amount: int, reason: str, key: str | None = None
) -> Wallet:
    """Take out money that no order holds. Repeating a `key` withdraws nothing more."""
    wallet = locks.lock(Wallet, wallet_id, param="wallet")
    require_role(actor, Role.OWNER, sandbox=wallet.sandbox)
    reason = check_text(reason, param="reason")
    cause = _cause(wallet, key, prefix="wdr")
    if _is_repeat(wallet, f"withdrawal:{cause}", amount, verb="withdraw"):
        return wallet
    if check_amount(amount, wallet.currency) > wallet.available:
        most = format_amount(wallet.available, wallet.currency)
        message = f"{wallet.id} has only {most} that no order holds."
        raise ConflictError("insufficient_funds", message, "amount")
    entry = ledger.entry(
        LedgerEntry.Kind.WITHDRAWAL,
        cause,
        debit=wallet_account(wallet.id),
        credit=FUNDING_ACCOUNT,
        amount=amount,
        currency=wallet.currency,
        wallet_id=wallet.id,
        at=clock.now(),
    )
    return _book(actor, wallet, entry, "wallet.withdrawn", reason=reason)


def _cause(wallet: Wallet, key: str | None, *, prefix: str) -> str:
    return new_id(prefix) if key is None else digest(f"{wallet.id}:{check_text(key, param='key')}")


def _is_repeat(wallet: Wallet, entry_id: str, amount: int, *, verb: str) -> bool:
    earlier = wallet.entries.filter(pk=entry_id).first()
    if earlier and earlier.amount != amount:
        used_for = format_amount(earlier.amount, wallet.currency)
        raise InvalidError("key_reused", f"That key was used to {verb} {used_for}.", "key")
    return earlier is not None


def _book(actor: Actor, wallet: Wallet, entry: LedgerEntry, action: str, **data: object) -> Wallet:
    before = wallet.balance
    ledger.post(wallet.id, [entry])
    wallet.refresh_from_db()
    chains.record(
        "wallet",
        wallet.id,
        action,
        actor,
        entries=[entry.record()],
        before={"balance": before},
        after={"balance": wallet.balance},
        **data,
    )
    return wallet
