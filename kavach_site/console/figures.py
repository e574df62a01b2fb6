"""The dashboard's figures. Live and sandbox are never mixed, and neither are currencies."""

from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from statistics import median

from django.db.models import Case, Count, F, Max, Q, QuerySet, Sum, TextField, When
from django.db.models.functions import Cast, Left

from kernel import clock
from kernel.models import Answer, LedgerEntry, Order, State, Wallet
from kernel.models.orders import UNPAID

# The upper end of each band of waiting time but the last, in seconds.
WAIT_BANDS = (60, 600, 3_600, 8 * 3_600, 24 * 3_600)


@dataclass(frozen=True)
class Figures:
    """Over the last `days` days in UTC, today included."""

    sandbox: bool
    days: int

    @cached_property
    def dates(self) -> list[date]:
        today = clock.now().date()
        return [today - timedelta(days=back) for back in reversed(range(self.days))]

    @cached_property
    def spend(self) -> dict[str, list[int]]:
        """Payments less refunds on each of `dates`, by currency."""
        wallets = Wallet.objects.filter(sandbox=self.sandbox)
        kinds = LedgerEntry.Kind
        entries = LedgerEntry.objects.filter(
            wallet__in=wallets, created_at__gte=self._start, kind__in=[kinds.PAYMENT, kinds.REFUND]
        )
        # The date as text, because SQLite would call into Python to truncate each row.
        by_day = entries.values_list("currency", Left(Cast("created_at", TextField()), 10))
        net = Sum(Case(When(kind=kinds.PAYMENT, then=F("amount")), default=-F("amount")))
        sums = {(currency, day): total for currency, day, total in by_day.annotate(net=net)}
        return {
            currency: [sums.get((currency, day.isoformat()), 0) for day in self.dates]
            for currency in sorted({currency for currency, _ in sums})
        }

    @cached_property
    def outcomes(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for state, _, count in self._tallies:
            counts[state] += count
        return counts

    @cached_property
    def refusals(self) -> Counter[str]:
        """An order that broke two rules counts under both."""
        counts: Counter[str] = Counter()
        for state, rules, count in self._tallies:
            if state == State.REFUSED:  # GR-12 marks an order that had waited; it refuses none
                counts.update(
                    {rule: count for rule in rules.split("|") if rule not in ("", "GR-12")}
                )
        return counts

    @cached_property
    def protected(self) -> dict[str, int]:
        """What refused and denied orders asked for, less what was then paid on the same quote.

        A quote counts once, so an agent that keeps trying does not inflate the figure.
        """
        stopped = Q(state__in=[State.REFUSED, State.DENIED])
        quotes = self._orders().filter(quote__in=self._orders().filter(stopped).values("quote"))
        amounts = quotes.values("quote", "currency").annotate(
            asked=Max("total", filter=stopped, default=0),
            paid=Max("total", filter=~Q(state__in=UNPAID), default=0),
        )
        totals: dict[str, int] = defaultdict(int)
        for row in amounts:
            totals[row["currency"]] += max(row["asked"] - row["paid"], 0)
        return dict(sorted(totals.items()))

    @cached_property
    def waits(self) -> list[float]:
        """Seconds from each order to each answer that it got."""
        answers = Answer.objects.filter(order__sandbox=self.sandbox, at__gte=self._start)
        times = answers.values_list("order__created_at", "at")
        return [(answered - asked).total_seconds() for asked, answered in times]

    @property
    def median_wait(self) -> float | None:
        return median(self.waits) if self.waits else None

    @property
    def wait_bands(self) -> Counter[int]:
        return Counter(bisect(WAIT_BANDS, wait) for wait in self.waits)

    @cached_property
    def _tallies(self) -> list[tuple[str, str, int]]:
        return list(self._orders().values_list("state", "rules").annotate(count=Count("*")))

    @property
    def _start(self) -> datetime:
        return datetime.combine(self.dates[0], time.min, UTC)

    def _orders(self) -> QuerySet[Order]:
        return Order.objects.filter(sandbox=self.sandbox, created_at__gte=self._start)
