"""The dashboard's figures. Live and sandbox are never mixed, and neither are currencies."""

from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from statistics import median

from django.db.models import Case, Count, F, Max, Q, QuerySet, Sum, When

from kernel.calendar import Days, midnight, today
from kernel.models import Answer, LedgerEntry, Order, State, Wallet
from kernel.models.orders import UNPAID

# The upper end of each band of waiting time but the last, in seconds.
WAIT_BANDS = (60, 600, 3_600, 8 * 3_600, 24 * 3_600)


@dataclass(frozen=True)
class Figures:
    """Over these days or, given a number, the last so many. Today is one of them."""

    sandbox: bool
    days: Days | int

    @cached_property
    def span(self) -> Days:
        if isinstance(self.days, Days):
            return self.days
        return Days.between(today() - timedelta(days=self.days - 1), today())

    @cached_property
    def dates(self) -> list[date]:
        return self.span.dates

    @cached_property
    def spend(self) -> dict[str, list[int]]:
        """Payments less refunds on each of `dates`, by currency."""
        wallets = Wallet.objects.filter(sandbox=self.sandbox)
        kinds = LedgerEntry.Kind
        entries = LedgerEntry.objects.filter(
            self._within("created_at"), wallet__in=wallets, kind__in=[kinds.PAYMENT, kinds.REFUND]
        )
        # By comparison, because SQLite would call into Python to find each row's local date.
        starts = [midnight(day, self.span.zone) for day in self.dates]
        nth_day = Case(*(When(created_at__gte=at, then=n) for n, at in [*enumerate(starts)][::-1]))
        by_day = entries.annotate(day=nth_day).values_list("currency", "day")
        net = Sum(Case(When(kind=kinds.PAYMENT, then=F("amount")), default=-F("amount")))
        sums = {(currency, day): total for currency, day, total in by_day.annotate(net=net)}
        return {
            currency: [sums.get((currency, day), 0) for day in range(len(starts))]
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
        answers = Answer.objects.filter(self._within("at"), order__sandbox=self.sandbox)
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

    def _within(self, field: str) -> Q:
        return Q((f"{field}__gte", self.span.start), (f"{field}__lt", self.span.end))

    def _orders(self) -> QuerySet[Order]:
        return Order.objects.filter(self._within("created_at"), sandbox=self.sandbox)
