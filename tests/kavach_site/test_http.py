"""The ASGI application, in this process, on routes of the test's own."""

import asyncio
import threading

import httpx
import pytest
from django.db import OperationalError
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from kavach_site.serving.http import MAX_WAITING_OF_A_KEY, ThreadedHandler, limit_bodies
from kernel.tracing import request_id

pytestmark = [pytest.mark.asyncio, pytest.mark.urls(__name__), pytest.mark.django_db]

MB = 1024 * 1024
polling, released = threading.Semaphore(0), threading.Event()


@csrf_exempt
def echo(request):
    response = HttpResponse(f"{len(request.read())} {threading.get_ident()} {request_id.get()}")
    response.set_cookie("one", "1")
    response.set_cookie("two", "2")
    return response


def poll(request):
    polling.release()
    return HttpResponse(str(released.wait(60)))


def outage(request):
    raise OperationalError("connection lost")


urlpatterns = [
    path("v1/echo", echo),
    path("admin/upload", echo),
    path("v1/offers", poll),
    path("v1/outage", outage),
    path("v1/stream", lambda request: StreamingHttpResponse(iter(["one ", "two"]))),
]


@pytest.fixture
def http(settings):
    settings.KAVACH_HTTP_THREADS = 1
    transport = httpx.ASGITransport(limit_bodies(ThreadedHandler()))
    return httpx.AsyncClient(transport=transport, base_url="http://localhost")


async def test_requests_share_a_thread_and_each_has_its_own_id(http):
    replies = [await http.get("/v1/echo", headers={"X-Request-ID": "mine"}) for _ in range(3)]
    _, threads, ids = zip(*(reply.text.split() for reply in replies), strict=True)
    assert len(set(threads)) == 1
    assert len(set(ids)) == 3
    assert ids == tuple(reply.headers["X-Request-ID"] for reply in replies)
    assert dict(replies[0].cookies) == {"one": "1", "two": "2"}


async def test_slow_requests_hold_up_nothing_else_and_one_key_has_a_share_of_the_threads(http):
    polls = [
        asyncio.create_task(http.get("/v1/offers", headers={"Authorization": f"Bearer {key}"}))
        for key in ["greedy"] * 100 + ["modest"]
    ]
    try:
        running = range(MAX_WAITING_OF_A_KEY + 1)
        assert await asyncio.to_thread(lambda: all(polling.acquire(timeout=30) for _ in running))
        assert (await http.get("/v1/echo")).status_code == 200
        assert not polling.acquire(blocking=False)
        assert not any(poll.done() for poll in polls)
    finally:
        released.set()
    assert {reply.text for reply in await asyncio.gather(*polls)} == {"True"}


@pytest.mark.parametrize(
    ("where", "size", "status"),
    [
        ("/v1/echo", MB, 200),
        ("/v1/echo", MB + 1, 413),
        ("/mcp", MB + 1, 413),
        ("/admin/login/", MB + 1, 413),
        ("/admin/upload", 5 * MB, 200),
    ],
)
async def test_bodies_have_a_limit(http, where, size, status):
    assert (await http.post(where, content=bytes(size))).status_code == status


async def test_an_endless_chunked_body_is_cut_off_at_the_limit(http):
    sent = []

    async def endless():
        while True:
            sent.append(MB // 4)
            yield bytes(MB // 4)

    reply = await http.post("/v1/echo", content=endless())
    assert (reply.status_code, reply.json()["code"]) == (413, "body_too_large")
    assert sum(sent) == MB + MB // 4


async def test_a_database_outage_asks_for_a_retry(http):
    reply = await http.get("/v1/outage")
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
    assert reply.json()["code"] == "database_unavailable"


async def test_streams_and_files_arrive_whole(http):
    assert (await http.get("/v1/stream")).text == "one two"
    styles = await http.get("/static/unfold/css/styles.css")
    assert len(styles.content) == int(styles.headers["Content-Length"]) > 0


async def test_a_query_that_is_not_text_is_a_bad_request():
    sent = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "GET", "path": "/", "query_string": b"\xff", "headers": []}
    await ThreadedHandler()(scope, receive, send)
    assert sent[0]["status"] == 400
