import pytest
from prometheus_client.parser import text_string_to_metric_families

from kavach_site.models import LatencyBucket
from kavach_site.operations.latency import latency_observe
from tests.support import cast

pytestmark = pytest.mark.django_db

TOKEN = "a-token-for-the-scraper"


@pytest.fixture
def scrape(client, settings):
    settings.KAVACH_METRICS_TOKEN = TOKEN

    def value(name, **labels):
        text = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        [found] = [s.value for s in samples if (s.name, s.labels) == (name, labels)]
        return found

    return value


def test_metrics_need_their_token(client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.KAVACH_METRICS_TOKEN = TOKEN
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é"}):
        reply = client.get("/metrics", headers=headers)
        assert (reply.status_code, reply["WWW-Authenticate"]) == (401, "Bearer")


def test_orders_are_counted_by_outcome_and_rule(scrape):
    buyer = cast.buyer(budget=300_000)
    for price in (1_000, 2_000, 150_000, 400_000):
        buyer.buy(cast.product(price=price))
    assert scrape("kavach_orders_total", mode="live", outcome="settled") == 2
    assert scrape("kavach_orders_total", mode="live", outcome="refused") == 1
    assert scrape("kavach_orders_total", mode="sandbox", outcome="settled") == 0
    assert scrape("kavach_refusals_total", mode="live", rule="GR-6") == 1
    assert scrape("kavach_orders_waiting", mode="live", on="approval") == 1


def test_latencies_add_up_across_processes(scrape):
    route = {"method": "POST", "route": "/v1/sample"}
    LatencyBucket.objects.create(**route, up_to_ms=10, requests=2, seconds=0.016)  # another's
    for seconds in (0.004, 0.010, 60):
        latency_observe(**route, seconds=seconds)
    name = "kavach_request_duration_seconds"
    buckets = [scrape(f"{name}_bucket", **route, le=le) for le in ("0.005", "0.01", "10.0", "+Inf")]
    assert buckets == [1, 4, 4, 5]
    assert scrape(f"{name}_sum", **route) == pytest.approx(60.03)
