"""Each row's measure, under the row's name."""

from benchmarks.speed.checkout import checkout_vs_floor, checkout_vs_hordak
from benchmarks.speed.disk import order_kb
from benchmarks.speed.growth import growth, hourly_growth
from benchmarks.speed.inbox import inbox_p95_ms
from benchmarks.speed.paying import payouts_rss_mb, payouts_seconds
from benchmarks.speed.reading import inbox_vs_order, search_vs_order
from benchmarks.speed.serving import embedded_rss_mb, http_vs_one_write
from benchmarks.speed.verifying import verify_vs_hashing

MEASURES = {
    measure.__name__: measure
    for measure in (
        checkout_vs_floor,
        checkout_vs_hordak,
        http_vs_one_write,
        growth,
        hourly_growth,
        verify_vs_hashing,
        search_vs_order,
        inbox_vs_order,
        inbox_p95_ms,
        embedded_rss_mb,
        order_kb,
        payouts_seconds,
        payouts_rss_mb,
    )
}
