"""Prometheus metrics. All come from the database, so every process reports the same."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby

from django.db.models import Count
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from kavach_site.models import LatencyBucket
from kavach_site.operations.health import health_measure
from kavach_site.operations.latency import BOUNDS_MS, OVERFLOW_MS, latency_flush
from kernel.models import Order, Payout, State
from kernel.models.orders import FINAL
from kernel.services.reconciliation import unmatched_open

_MODES = {False: "live", True: "sandbox"}


class KavachCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _orders()
        yield from _payouts()
        yield from _progress()
        yield _latency()


def _orders() -> Iterator[Metric]:
    in_state: Counter[tuple[str, str]] = Counter()
    refused_by: Counter[tuple[str, str]] = Counter()
    for sandbox, state, rules, count in Order.objects.values_list(
        "sandbox", "state", "rules"
    ).annotate(count=Count("*")):
        in_state[_MODES[sandbox], state] += count
        if state == State.REFUSED:
            for rule in rules.strip("|").split("|"):
                refused_by[_MODES[sandbox], rule or "none"] += count

    ended = CounterMetricFamily("kavach_orders", "Final orders.", labels=["mode", "outcome"])
    waiting = GaugeMetricFamily("kavach_orders_waiting", "Open orders.", labels=["mode", "on"])
    for mode in _MODES.values():
        for state in sorted(FINAL):
            ended.add_metric([mode, state.lower()], in_state[mode, state])
        waiting.add_metric([mode, "approval"], in_state[mode, State.AWAITING_APPROVAL])
        waiting.add_metric([mode, "rail"], in_state[mode, State.AUTHORIZED])
    refusals = CounterMetricFamily(
        "kavach_refusals", "Refused orders, under each rule broken.", labels=["mode", "rule"]
    )
    for labels, count in sorted(refused_by.items()):
        refusals.add_metric(labels, count)
    yield from (ended, waiting, refusals)


def _payouts() -> Iterator[Metric]:
    rows = Payout.objects.values_list("wallet__sandbox", "state").annotate(count=Count("*"))
    counts = {(sandbox, state): count for sandbox, state, count in rows}
    payouts = GaugeMetricFamily("kavach_payouts", "Payouts in a state.", labels=["mode", "state"])
    for sandbox, mode in _MODES.items():
        for state in Payout.State.values:
            payouts.add_metric([mode, state], counts.get((sandbox, state), 0))
    yield payouts
    yield GaugeMetricFamily(
        "kavach_payouts_unmatched", "Movements that match no payout.", unmatched_open().count()
    )


def _progress() -> Iterator[Metric]:
    health = health_measure()
    finished = GaugeMetricFamily(
        "kavach_last_finished_timestamp_seconds",
        "When a recurring job last ended.",
        labels=["work"],
    )
    for name, at in health.last.items():
        if at is not None:
            finished.add_metric([name], at.timestamp())
    pending = GaugeMetricFamily(
        "kavach_oldest_pending_seconds", "The age of the oldest work not done.", labels=["queue"]
    )
    for name, seconds in health.pending_seconds.items():
        pending.add_metric([name], seconds)
    yield from (finished, pending)
    yield GaugeMetricFamily("kavach_healthy", "1 when /health is ok.", int(not health.problems))


def _latency() -> Metric:
    latency_flush()
    histogram = HistogramMetricFamily(
        "kavach_request_duration_seconds",
        "API requests, but for long polls.",
        labels=["method", "route"],
    )
    edges = [*(str(bound / 1000) for bound in BOUNDS_MS), "+Inf"]
    rows = LatencyBucket.objects.order_by("method", "route")
    for labels, group in groupby(rows, lambda row: (row.method, row.route)):
        buckets = list(group)
        requests = {bucket.up_to_ms: bucket.requests for bucket in buckets}
        totals = accumulate(requests.get(bound, 0) for bound in (*BOUNDS_MS, OVERFLOW_MS))
        seconds = sum(bucket.seconds for bucket in buckets)
        histogram.add_metric(labels, list(zip(edges, totals, strict=True)), seconds)
    return histogram
