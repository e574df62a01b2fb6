"""What one import works with, and what it has found so far."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from django.db import transaction

from kernel import clock
from kernel.access import Actor
from kernel.models import BankEntry, Payout, PayoutAttempt, PayoutBatch, UnmatchedPayment
from kernel.orders.change import OrderChange
from kernel.orders.payout_attempts import Movement, payout_named, unmatched_record
from kernel.rails.bank.accounts import EUR, OwnAccount, iban_of
from kernel.rails.bank.loading import with_orders
from kernel.store import locks

T = TypeVar("T")
# So many payouts share a transaction, and orders have their turn between two of them.
_PAGE = 200
_MAX_WARNINGS = 20
_PENDING = "pending:"


@dataclass
class Imported:
    """Counts of what was new."""

    paid: int = 0
    failed: int = 0
    returned: int = 0
    unmatched: int = 0
    # Entries that have nothing to do with payouts. They are not kept, so are counted every time.
    unrelated: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        names = "paid", "failed", "returned", "unmatched"
        news = ", ".join(f"{count:,} {name}" for name in names if (count := getattr(self, name)))
        said = f"{news or 'No payout changed'}."
        if self.unrelated:
            return f"{said} Entries that concern no payout: {self.unrelated:,}."
        return said


class Import:
    def __init__(self, actor: Actor, sha256: str, accounts: dict[str, OwnAccount]) -> None:
        self.actor = actor
        self.sha256 = sha256
        self.accounts = accounts
        self.result = Imported()
        self.iban_of = cache(iban_of)

    def warn(self, sentence: str) -> None:
        warnings = self.result.warnings
        if sentence not in warnings and len(warnings) < _MAX_WARNINGS:
            warnings.append(sentence)


class Page:
    """The rows that some attempts' keys concern, read under the wallets' locks."""

    def __init__(self, run: Import, keys: list[str]) -> None:
        self._run = run
        ids = [payout_named(key) for key in keys]
        self._payouts = with_orders(Payout.objects.all()).in_bulk(ids)
        self.attempts = PayoutAttempt.objects.filter(payout__in=ids).in_bulk()
        self.batches = PayoutBatch.objects.in_bulk(
            {each.batch_id for each in self.attempts.values() if each.batch_id}
        )
        self.entries: dict[str, list[BankEntry]] = {key: [] for key in keys}
        for entry in BankEntry.objects.filter(key__in=keys):
            self.entries[entry.key].append(entry)
        awaited = UnmatchedPayment.objects.filter(pending=True, matched=False, key__in=keys)
        self._awaited = set(awaited.values_list("key", flat=True))

    def payout(self, key: str) -> Payout | None:
        return self._payouts.get(payout_named(key))

    def batch(self, attempt: PayoutAttempt | None) -> PayoutBatch | None:
        return self.batches[attempt.batch_id] if attempt and attempt.batch_id else None

    @contextmanager
    def changing(self, attempt: PayoutAttempt) -> Iterator[OrderChange]:
        change = OrderChange(self._payouts[attempt.payout_id].order, self._run.actor, clock.now())
        yield change
        change.save()

    def count(self, key: str, *, debit: bool) -> int:
        return len([entry for entry in self.entries[key] if entry.debit == debit])

    def await_debit(self, key: str, wallet_id: str, amount: int) -> None:
        """The bank means to pay an attempt that has failed here, or that a restore forgot."""
        if self.count(key, debit=True):
            return
        detail = "The bank has taken a transfer that was given up or forgotten, and not booked it."
        movement = Movement(_PENDING + key, key, True, amount, EUR, detail, pending=True)
        self._run.result.unmatched += unmatched_record(wallet_id, movement)
        self._awaited.add(key)

    def stop_awaiting(self, key: str) -> None:
        """It has been booked or rejected."""
        if key in self._awaited:
            awaited = UnmatchedPayment.objects.filter(pending=True, key=key)
            awaited.update(matched=True, closed_at=clock.now(), closed_by=self._run.actor.name)


def in_pages(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _PAGE] for start in range(0, len(items), _PAGE))


@contextmanager
def page_of(run: Import, keys: Iterable[str]) -> Iterator[Page]:
    """Wallets may share an account, so one file can concern any of them."""
    with transaction.atomic():
        locks.lock_all_wallets()
        yield Page(run, list(keys))


def batch_heard(batch_id: str, state: PayoutBatch.State = PayoutBatch.State.RECEIVED) -> None:
    """From now on nobody can say that the file was never uploaded."""
    earlier = PayoutBatch.State.MADE, PayoutBatch.State.RECEIVED
    PayoutBatch.objects.filter(pk=batch_id, state__in=earlier).update(state=state)
