"""A wallet's statement, worked out from the ledger alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any

from django.db.models import Case, F, Q, QuerySet, Sum, When

from kavach_site.exports.spreadsheet import Row
from kernel.calendar import Days
from kernel.models import LedgerEntry, Wallet
from kernel.models.ledger import wallet_account
from kernel.money import major_units

HEADER = ["date", "line", "amount", "balance", "currency", "account", "order", "entry", "sandbox"]
_OUTSIDE = {
    LedgerEntry.Kind.PAYOUT: "Paid to suppliers",
    LedgerEntry.Kind.PAYOUT_RETURN: "Payouts that came back",
    LedgerEntry.Kind.RECOVERY: "Paid back by suppliers",
    LedgerEntry.Kind.FEE: "Fees",
}


@dataclass(frozen=True)
class Statement:
    wallet: Wallet
    days: Days

    @cached_property
    def totals(self) -> dict[str, int]:
        within = Q(created_at__gte=self.days.start)
        sums: dict[str, int] = self._entries().aggregate(
            opening=Sum("change", filter=~within, default=0),
            funding=Sum("change", filter=within & Q(kind=LedgerEntry.Kind.FUNDING), default=0),
            withdrawals=Sum(
                "change", filter=within & Q(kind=LedgerEntry.Kind.WITHDRAWAL), default=0
            ),
            payments=Sum("change", filter=within & Q(kind=LedgerEntry.Kind.PAYMENT), default=0),
            refunds=Sum("change", filter=within & Q(kind=LedgerEntry.Kind.REFUND), default=0),
        )
        return {**sums, "closing": sum(sums.values())}

    @cached_property
    def outside(self) -> dict[str, int]:
        """What moved between the company and the world for its orders. No balance changes."""
        entries = self.wallet.entries.filter(
            kind__in=_OUTSIDE, created_at__range=(self._start, self._end)
        )
        sums = dict(entries.values_list("kind").annotate(Sum("amount")))
        return {label: sums[kind] for kind, label in _OUTSIDE.items() if kind in sums}

    def rows(self) -> Iterator[Row]:
        """The closing balance is that of the rows above it, even while payments go on."""
        currency, sandbox = self.wallet.currency, self.wallet.sandbox
        major = partial(major_units, currency=currency)
        balance = self.totals["opening"]
        yield self._start, "opening", "", major(balance), currency, "", "", "", sandbox
        entries = (
            self._entries().filter(created_at__gte=self.days.start).order_by("created_at", "id")
        )
        for entry in entries.iterator():
            balance += entry.change
            other = entry.debit if entry.change > 0 else entry.credit
            amounts = major(entry.change), major(balance), currency
            at = entry.created_at.astimezone(self.days.zone)
            yield at, entry.kind, *amounts, other, entry.order_id, entry.id, sandbox
        yield self._end, "closing", "", major(balance), currency, "", "", "", sandbox

    @property
    def _start(self) -> datetime:
        return self.days.start.astimezone(self.days.zone)

    @property
    def _end(self) -> datetime:
        return (self.days.end - timedelta.resolution).astimezone(self.days.zone)

    def _entries(self) -> QuerySet[Any]:
        account = wallet_account(self.wallet.id)
        own = self.wallet.entries.filter(Q(debit=account) | Q(credit=account))
        change = Case(When(credit=account, then=F("amount")), default=-F("amount"))
        return own.filter(created_at__lt=self.days.end).annotate(change=change)
