from collections.abc import Collection

from django.db import transaction

from kernel import clock, ledger, lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import InvalidError
from kernel.formats.jws import digest
from kernel.models import LedgerEntry, Wallet
from kernel.models.ledger import FUNDING_ACCOUNT, wallet_account
from kernel.money import MAX_AMOUNT, check_amount, format_amount, parse_currency
from kernel.orders.rails import WALLET_RAIL, outside_rail
from kernel.rules.policy import Policy
from kernel.services.common import create_unique
from kernel.services.policies import revision_add
from kernel.store import locks
from kernel.text import check_id, check_text, new_id


def wallet_get(wallet_id: str) -> Wallet:
    return lookup.get(Wallet.objects.all(), wallet_id, param="wallet")


def wallet_lock(wallet_id: str) -> Wallet:
    """Until the transaction ends, nothing else decides or pays on this wallet."""
    return locks.lock(Wallet, wallet_id, param="wallet")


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


@transaction.atomic
def wallet_fund(*, actor: Actor, wallet_id: str, amount: int, key: str | None = None) -> Wallet:
    """Repeating a `key` funds nothing more."""
    wallet = locks.lock(Wallet, wallet_id, param="wallet")
    require_role(actor, Role.OWNER, sandbox=wallet.sandbox)
    cause = new_id("fun") if key is None else digest(f"{wallet.id}:{check_text(key, param='key')}")
    if earlier := wallet.entries.filter(pk=f"funding:{cause}").first():
        if earlier.amount != amount:
            used_for = format_amount(earlier.amount, wallet.currency)
            raise InvalidError("key_reused", f"That key was used to fund {used_for}.", "key")
        return wallet
    before = wallet.balance
    if before + check_amount(amount, wallet.currency) > MAX_AMOUNT:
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
    ledger.post(wallet.id, [entry])
    wallet.refresh_from_db()
    chains.record(
        "wallet",
        wallet.id,
        "wallet.funded",
        actor,
        entries=[entry.record()],
        before={"balance": before},
        after={"balance": wallet.balance},
    )
    return wallet
