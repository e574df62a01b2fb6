"""Each period counts its own orders, and each addition to a budget is in the log."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from django.db.models import F, Q, Sum

from kernel.models import Mandate, Order, Period, State
from kernel.models.mandates import Allowance
from kernel.models.orders import HOLDING
from kernel.replay.history import event_read
from kernel.replay.verdicts import UnverifiableError
from kernel.services.verify.tail import Tail, events_of
from kernel.store.reading import pages

# A mandate's id, and the first day of a period if it renews.
Key = tuple[str, str | None]


def period_faults(tail: Tail | None) -> Iterator[str]:
    orders = Order.objects.filter(state__in=HOLDING) if tail else Order.objects.all()
    sums = (
        orders.exclude(period=None)
        .values_list("mandate", "period")
        .annotate(
            spent=Sum(
                F("total") - F("uncharged") - F("refunded"),
                filter=Q(state=State.SETTLED),
                default=0,
            ),
            held=Sum("total", filter=Q(state__in=HOLDING), default=0),
        )
    )
    summed = {(mandate, day): (spent, held) for mandate, day, spent, held in sums if spent or held}
    for period in chain.from_iterable(pages(Period.objects.select_related("mandate"))):
        spent, held = summed.pop((period.mandate_id, period.first_day), (0, 0))
        if tail:
            spent = period.spent  # `carried` checks it
        if (period.spent, period.held) != (spent, held):
            yield (
                f"Mandate {period} has spent {period.spent} and held {period.held}, but its "
                f"orders add up to {spent} and {held}."
            )
        if period.budget != period.mandate.budget:
            yield f"Mandate {period} has another budget than the one that was granted."
    for mandate_id, day in summed:
        yield f"Mandate {mandate_id} has orders in the period from {day}, which is missing."


def addition_faults(tail: Tail | None) -> Iterator[str]:
    logged: Counter[Key] = Counter()
    additions = events_of("mandate", Mandate, ["mandate.budget_added"], tail)
    for event in chain.from_iterable(additions):
        try:
            data = event_read(event.body).data
            logged[event.chain.removeprefix("mandate:"), data["period"]] += data["amount"]
        except (UnverifiableError, LookupError, TypeError):
            yield f"Event {event} does not state an addition."
    stored = {key: allowance.added for key, allowance in _with_additions()}
    for key in sorted(logged.keys() | stored.keys(), key=str):
        if stored.get(key) != logged[key]:
            yield (
                f"Mandate {' from '.join(filter(None, key))} has {stored.get(key, 0)} added to "
                f"its budget, but its events add up to {logged[key]}."
            )


def _with_additions() -> Iterator[tuple[Key, Allowance]]:
    for mandate in Mandate.objects.exclude(added=0):
        yield (mandate.id, None), mandate
    for period in Period.objects.exclude(added=0):
        yield (period.mandate_id, str(period.first_day)), period
