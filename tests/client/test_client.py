"""The client against the real API in this process, over a network that can lose things."""

import subprocess
import sys
from collections import deque

import httpx
import pytest

import kavach_client
from kavach_client import AgentKey, ApiError, Kavach, NoQuoteError, ReceiptError, UnreachableError
from kavach_site.api import paging
from kernel.models import Errand, Order
from kernel.services.mandates import mandate_revoke
from marketplace.models import Product
from tests.support import cast

pytestmark = pytest.mark.django_db

REPLY_LOST, NOT_CONNECTED = httpx.ReadTimeout("lost"), httpx.ConnectError("refused")


class Network:
    """Each of `faults` befalls one request."""

    def __init__(self, django_client):
        self.django_client, self.faults, self.pauses = django_client, deque(), []

    def __call__(self, request):
        fault = self.faults.popleft() if self.faults else None
        if isinstance(fault, httpx.Response):
            return fault
        if fault is NOT_CONNECTED:
            raise fault
        target, headers = request.url.raw_path.decode(), dict(request.headers)
        reply = self.django_client.generic(request.method, target, request.content, headers=headers)
        if fault:
            raise fault
        return httpx.Response(reply.status_code, headers=reply.items(), content=reply.content)

    def connect(self, api_key, **options):
        http = httpx.Client(transport=httpx.MockTransport(self))
        return Kavach("http://127.0.0.1", api_key, http=http, **options)


@pytest.fixture
def network(client, monkeypatch):
    made = Network(client)
    monkeypatch.setattr("kavach_client.transport.sleep", made.pauses.append)
    return made


@pytest.fixture
def api(network):
    return network.connect(cast.buyer().api_key)


def quote_for(api, price=10_000):
    item = cast.product(price=price)
    errand = api.start_errand(api.mandates()[0].id, "Restock")
    return api.quote(errand.id, api.search(errand.id, item.title)[0])


def test_an_order_whose_reply_is_lost_is_paid_once(api, network):
    quote = quote_for(api)
    network.faults.extend([REPLY_LOST, httpx.Response(502, text="<html>"), NOT_CONNECTED])
    order = api.order(quote, idempotency_key="ticket-1")
    assert (order.paid, Order.objects.get().id, len(network.pauses)) == (True, order.id, 3)


def test_after_a_restart_the_key_finds_the_order(network):
    api_key = cast.buyer().api_key
    before, after = network.connect(api_key, retries=0), network.connect(api_key)
    quote = quote_for(before)
    assert before.find_order("ticket 1/a") is None
    network.faults.append(REPLY_LOST)
    with pytest.raises(UnreachableError):
        before.order(quote, idempotency_key="ticket 1/a")

    assert after.find_order("ticket 1/a").paid
    with pytest.raises(ApiError, match="idempotency_key_reused"):
        after.order(quote_for(after), idempotency_key="ticket 1/a")


def test_a_request_without_a_key_is_repeated_only_if_it_never_left(api, network):
    mandate_id = api.mandates()[0].id
    network.faults.extend([NOT_CONNECTED, REPLY_LOST])
    with pytest.raises(UnreachableError):
        api.start_errand(mandate_id, "Restock")
    assert (Errand.objects.count(), len(network.pauses)) == (1, 1)


def test_it_waits_as_long_as_it_is_asked_to_and_then_gives_up(api, network):
    error = {"code": "rate_limited", "message": "Slow down."}
    network.faults.extend([httpx.Response(429, json=error, headers={"Retry-After": "17"})] * 6)
    with pytest.raises(ApiError) as refusal:
        api.mandates()
    assert (refusal.value.code, network.pauses) == ("rate_limited", [17] * 5)


def test_a_wrong_request_is_raised_at_once_with_its_cause(api, network):
    with pytest.raises(ApiError) as refusal:
        api.start_errand(api.mandates()[0].id, "Restock", budget=0)
    assert (refusal.value.status, refusal.value.param, network.pauses) == (422, "budget", [])


@pytest.mark.parametrize("order_id", ["..", "", "../mandates"])
def test_an_id_cannot_change_the_route(api, order_id):
    with pytest.raises(ValueError, match="not an id"):
        api.get_order(order_id)


def test_waiting_returns_the_order_as_it_stands_when_time_is_up(api):
    order = api.order(quote_for(api, 200_000), idempotency_key="big")
    assert api.wait(order.id, timeout=0.05).next == "wait"
    cast.deny(Order.objects.get(), reason="Too dear")
    assert api.wait(order.id).approval.answers[0].reason == "Too dear"


def test_a_preview_and_a_bill_move_nothing(api):
    quote = quote_for(api, 200_000)
    assert api.preview(quote, cart=api.bill(quote)).approval.needed == 1
    assert not Order.objects.exists()


def test_a_cancelled_order_frees_its_hold(api):
    order = api.order(quote_for(api, 200_000), idempotency_key="big")
    assert api.mandate(order.mandate_id).held == 200_000
    assert api.cancel(order.id).state == "CANCELLED"
    assert api.mandate(order.mandate_id).held == 0


def test_a_declined_quote_is_an_error(api):
    cast.product()
    errand = api.start_errand(api.mandates()[0].id, "Restock")
    (product,) = api.search(errand.id)
    assert api.reviews(errand.id, product.id) == []
    Product.objects.update(listed=False)
    with pytest.raises(NoQuoteError, match="declined"):
        api.quote(errand.id, product)


def test_lists_go_through_every_page(api, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    made = {api.order(quote_for(api), idempotency_key=f"k{n}").id for n in range(3)}
    assert {order.id for order in api.orders()} == made


def test_a_revoked_mandate_is_not_offered(api):
    mandate_revoke(actor=cast.owner(), mandate_id=api.mandates()[0].id)
    assert (api.mandates(), len(api.mandates(include_ended=True))) == ([], 1)


def test_an_agent_signs_with_its_own_key(network, tmp_path):
    path = tmp_path / "agent.key"
    AgentKey.generate().save(path)
    api_key = cast.buyer(public_key=AgentKey.load(path).public_key).api_key
    thief = network.connect(api_key, signing_key=AgentKey.generate())
    quote = quote_for(thief)
    assert thief.order(quote, idempotency_key="stolen").violations[0].rule == "GR-4"

    restarts = [network.connect(api_key, signing_key=AgentKey.load(path)) for _ in range(2)]
    first, again = (api.order(quote, idempotency_key="own") for api in restarts)
    assert (first.paid, first.id) == (True, again.id)
    assert path.stat().st_mode & 0o077 == 0


def test_a_receipt_vouches_for_its_own_order_alone(api):
    order, other = (api.order(quote_for(api), idempotency_key=key) for key in "ab")
    head, _, signature = order.receipt.split(".")
    assert api.verify_receipt(order).total == 10_000
    for change in (
        {"total": 1},
        {"receipt": None},
        {"receipt": "junk"},
        {"receipt": other.receipt},
        {"receipt": api.mandates()[0].token},
        {"id": other.id, "receipt": f"{head}.{other.receipt.split('.')[1]}.{signature}"},
    ):
        with pytest.raises(ReceiptError):
            api.verify_receipt(order.model_copy(update=change))


def test_it_imports_nothing_of_the_server():
    script = "import sys, kavach_client; print(*sys.modules)"
    folder = f"{kavach_client.__path__[0]}/.."
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True).split()
    assert not {"django", "agents", "kernel"} & set(loaded)


def test_an_agent_that_signs_can_order_its_own_find(network):
    key = AgentKey.generate()
    bot = cast.buyer(public_key=key.public_key, any_merchant=True)
    api = network.connect(bot.api_key, signing_key=key)
    lines = [kavach_client.ClaimedLine(title="Stapler", unit_price=900)]
    quote = api.claim(bot.errand().id, "https://paperco.example/", lines, total=900, currency="USD")
    order = api.order(quote, idempotency_key="ticket-1")
    assert (quote.kind, order.merchant, order.next) == ("claimed", "paperco.example", "wait")


def test_it_asks_for_more_budget(api):
    asked = api.request_budget(api.mandates()[0].id, 500, reason="Short")
    assert (asked.state, asked.budget) == ("pending", 500)
    assert api.budget_request(asked.id) == asked
