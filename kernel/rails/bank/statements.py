"""Whether an account's statements run on, so that a debit which none shows did not happen."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from django.db import transaction

from kernel import clock
from kernel.access import SYSTEM
from kernel.errors import ConflictError
from kernel.models import BankStatement, Event, Heartbeat, UnmatchedPayment, Wallet
from kernel.money import format_amount
from kernel.orders.payout_attempts import Movement, unmatched_record
from kernel.orders.payout_holds import RESTORE, needs_reconciling
from kernel.rails.bank.accounts import EUR, OwnAccount, own_accounts
from kernel.rails.bank.messages import Coverage
from kernel.store import locks

# A file that was uploaded has been booked by then.
_BOOKED_WITHIN = timedelta(days=7)
# After a long weekend, the newest statement is this old.
_NEWEST_WITHIN = timedelta(days=4)
_GAP = "gap:"


@dataclass(frozen=True)
class Gap:
    id: str
    # What moved unseen, as far as the balances tell.
    amount: int
    sentence: str


def statement_store(account: OwnAccount, coverage: Coverage) -> list[Gap]:
    """A corrected statement replaces the first. Returns the gaps in it and just before it."""
    details = asdict(coverage)
    identity = {name: details.pop(name) for name in ("starts_at", "name", "page")}
    statement, _ = BankStatement.objects.update_or_create(details, account=account.id, **identity)
    recent = list(BankStatement.objects.filter(account=account.id, ends_at__lte=coverage.ends_at))
    position = recent.index(statement)
    return list(_gaps(recent[position - 1] if position else None, statement))


def statements_cover(account_id: str, sent_at: datetime) -> bool:
    """Whether they would show the debit of a transfer that was sent then, had there been one."""
    now, booked_by = clock.now(), sent_at + _BOOKED_WITHIN
    statements = list(BankStatement.objects.filter(account=account_id))
    if now < booked_by or not statements:
        return False
    reach = statements[-1].ends_at >= max(booked_by, now - _NEWEST_WITHIN)
    return reach and not any(_gaps_between(statements, sent_at, now))


@transaction.atomic
def statements_check_restore(wallet: Wallet) -> None:
    """Raise until a statement reaches the restore. A gap since the backup is an unmatched debit."""
    wallet = locks.lock(Wallet, wallet.id)
    if not needs_reconciling(wallet):
        return
    restored_at = Heartbeat.objects.get(name=RESTORE).at
    account = next(each for each in own_accounts().values() if wallet.id in each.paying)
    statements = list(BankStatement.objects.filter(account=account.id))
    if not statements or statements[-1].ends_at < restored_at:
        raise ConflictError(
            "statement_needed",
            f"Payouts may have left {wallet.from_account} after the backup was taken. Import its "
            f"statements from then until the restore, at {restored_at:%Y-%m-%d %H:%M} UTC.",
        )
    last_known = Event.objects.filter(at__lt=restored_at).order_by("id").last()
    since = last_known.at if last_known else restored_at
    gaps = {gap.id: gap for gap in _gaps_between(statements, since, restored_at + _BOOKED_WITHIN)}
    for gap in gaps.values():
        unseen = Movement(gap.id, "", True, gap.amount, EUR, gap.sentence, pending=True)
        unmatched_record(wallet.id, unseen)
    noted = UnmatchedPayment.objects.filter(wallet=wallet, rail_id__startswith=_GAP, closed_at=None)
    noted.exclude(rail_id__in=gaps).update(closed_at=clock.now(), closed_by=SYSTEM.name)


def _gaps_between(statements: list[BankStatement], start: datetime, end: datetime) -> Iterator[Gap]:
    first = statements[0]
    if first.starts_at > start and first.number != 1:
        sentence = f"No statement from {start:%Y-%m-%d} until {_named(first)} has been imported."
        yield Gap(f"{_GAP}before:{first.pk}", 0, sentence)
    for previous, statement in zip([None, *statements], statements, strict=False):
        if statement.ends_at >= start and (previous is None or previous.ends_at < end):
            yield from _gaps(previous, statement)


def _gaps(previous: BankStatement | None, statement: BankStatement) -> Iterator[Gap]:
    if amount := abs(statement.unexplained):
        yield Gap(
            f"{_GAP}in:{statement.pk}",
            amount,
            f"The balances of {_named(statement)} differ from its entries by "
            f"{format_amount(amount, EUR)}; ask the bank for the entries that it leaves out.",
        )
    if previous is None:
        return
    before, after = previous.closing, statement.opening
    jump = 0 if before is None or after is None else abs(after - before)
    last, number = previous.number, statement.number
    # Pages share a number, and many banks start again each year.
    skipped = last is not None and number not in (None, 1, last, last + 1)
    if jump or skipped:
        yield Gap(
            f"{_GAP}between:{previous.pk}:{statement.pk}",
            jump,
            f"A statement between {_named(previous)} and {_named(statement)} is missing.",
        )


def _named(statement: BankStatement) -> str:
    return f"statement {statement.number or statement.name} of {statement.ends_at:%Y-%m-%d}"
