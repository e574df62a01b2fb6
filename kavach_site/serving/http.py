"""HTTP under ASGI: a limit on bodies, and Django on threads that last."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from typing import IO, Any
from weakref import WeakValueDictionary

from django.conf import settings
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse

from kavach_site.api.errors import error_response
from kavach_site.serving.waiting import Wait, WaitingRoom, current_wait
from kernel.errors import KavachError, UnavailableError

# Loose on purpose: Django, Channels and Starlette each type ASGI's messages their own way.
Scope = Any
Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

# Requests that may wait on a seller, a model or the sign-in provider. Past these, they queue.
MAX_WAITING = 500
MAX_WAITING_OF_A_KEY = 32
_SLOW_PATHS = (
    "/bill",
    "/card",
    "/market/shop",
    "/mcp",
    "/mcp/",
    "/offers",
    "/scenarios/run",
    "/search",
    "/sign-in/callback/",
    "/sign-in/provider/",
)
# Stripe gives a card's authorization two seconds, so it queues behind no other request.
_URGENT_PATH = "/v1/webhooks/stripe"
_URGENT_THREADS = 32


class TooLargeError(KavachError):
    status = 413


def _start(response: HttpResponseBase) -> dict[str, Any]:
    cookies = (("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values())
    headers = [
        (name.encode("ascii"), value.encode("latin-1"))
        for name, value in (*response.items(), *cookies)
    ]
    return {"type": "http.response.start", "status": response.status_code, "headers": headers}


async def _send_whole(response: HttpResponseBase, send: Send) -> None:
    await send(_start(response))
    await send({"type": "http.response.body", "body": response.getvalue()})


def limit_bodies(application: Application) -> Application:
    """Answers 413 from the declared length, or as soon as a chunked body passes the limit."""

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        takes_uploads = scope["path"].startswith("/admin/") and scope["path"] != "/admin/login/"
        limit = settings.KAVACH_MAX_UPLOAD if takes_uploads else settings.KAVACH_MAX_BODY
        received = 0

        async def refuse() -> None:
            sentence = f"The request body is over the limit of {limit // 2**20} MB."
            await _send_whole(error_response(TooLargeError("body_too_large", sentence)), send)

        async def receive_within_limit() -> Any:
            nonlocal received
            if received <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
                await refuse()
            return {"type": "http.disconnect"}

        async def send_unless_refused(message: Mapping[str, Any]) -> None:
            if received <= limit:
                await send(message)

        if int(dict(scope["headers"]).get(b"content-length", 0)) > limit:
            await refuse()
        else:
            await application(scope, receive_within_limit, send_unless_refused)

    return limited


def _api_key(scope: Scope) -> bytes:
    """As sent, and not yet checked. Requests that have none share the empty one."""
    words = dict(scope["headers"]).get(b"authorization", b"").split()
    return words[-1] if words else b""


class ThreadedHandler(ASGIHandler):
    """Runs each request from end to end on one pooled thread, as a WSGI server would.

    Django's own handler starts a thread, and so a database connection, for every request, and
    crosses to the event loop at every middleware. Requests that may be slow have their own threads
    here, so they never hold up the others, and long polls have none. A WSGI adapter such as a2wsgi
    would let a slow upload hold a thread, and go on streaming to a client who has left.
    """

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self._prompt = ThreadPoolExecutor(settings.KAVACH_HTTP_THREADS, "http")
        self._patient = ThreadPoolExecutor(MAX_WAITING, "waiting")
        self._urgent = ThreadPoolExecutor(_URGENT_THREADS, "urgent")
        self._turns: WeakValueDictionary[bytes, asyncio.Semaphore] = WeakValueDictionary()
        self._waiting_room = WaitingRoom()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        stream = _Stream(asyncio.get_running_loop(), receive, send)
        try:
            response = await self._answer(scope, body, stream, receive)
        except KavachError as error:
            response = error_response(error)
        except asyncio.CancelledError:  # the server is stopping and will wait no longer
            sentence = "The server is stopping; send the same request again shortly."
            stopping = UnavailableError("stopping", sentence)
            response = None if stream.begun else error_response(stopping)
        if response is not None:
            await _send_whole(response, send)

    async def _answer(
        self, scope: Scope, body: IO[bytes], stream: "_Stream", receive: Receive
    ) -> HttpResponseBase | None:
        wait = Wait()
        response = await self._on_thread(scope, body, stream, wait)
        if wait.ready is None:
            return response
        client_left = asyncio.ensure_future(receive())
        try:
            await self._waiting_room.hold(wait, key=_api_key(scope), client_left=client_left)
            if client_left.done():
                return None
        finally:
            client_left.cancel()
        return await self._on_thread(scope, BytesIO(wait.body), stream, wait)

    async def _on_thread(
        self, scope: Scope, body: IO[bytes], stream: "_Stream", wait: Wait
    ) -> HttpResponseBase | None:
        loop = asyncio.get_running_loop()
        respond = partial(self._respond, scope, body, stream, wait)
        if scope["path"] == _URGENT_PATH:
            return await loop.run_in_executor(self._urgent, respond)
        if not scope["path"].endswith(_SLOW_PATHS):
            return await loop.run_in_executor(self._prompt, respond)
        async with self._turns.setdefault(_api_key(scope), asyncio.Semaphore(MAX_WAITING_OF_A_KEY)):
            return await loop.run_in_executor(self._patient, respond)

    def _respond(
        self, scope: Scope, body: IO[bytes], stream: "_Stream", wait: Wait
    ) -> HttpResponseBase | None:
        """The response, or None if it was streamed from here."""
        current_wait.set(wait)
        signals.request_started.send(sender=type(self), scope=scope)
        request, malformed = self.create_request(scope, body)
        response = malformed if request is None else self.get_response(request)
        assert response is not None
        try:
            if isinstance(response, StreamingHttpResponse):
                stream.send(response)
                return None
            if request is not None and wait.ready:
                wait.body = request.body
            return response
        finally:
            response.close()  # also hands back the database connection
            body.close()


class _Stream:
    """Sends a streaming response from a request's thread, until it ends or the client leaves."""

    def __init__(self, loop: asyncio.AbstractEventLoop, receive: Receive, send: Send) -> None:
        self._loop, self._receive, self._send = loop, receive, send
        self.begun = False

    def send(self, response: StreamingHttpResponse) -> None:
        self.begun = True
        if isinstance(response, FileResponse):
            response.block_size = ASGIHandler.chunk_size
        client_left = asyncio.run_coroutine_threadsafe(_awaited(self._receive), self._loop)
        try:
            self._put(_start(response))
            for part in response:
                if client_left.done():
                    return
                self._put({"type": "http.response.body", "body": part, "more_body": True})
            self._put({"type": "http.response.body"})
        finally:
            client_left.cancel()

    def _put(self, message: Mapping[str, Any]) -> None:
        asyncio.run_coroutine_threadsafe(_awaited(self._send, message), self._loop).result()


async def _awaited(call: Callable[..., Awaitable[object]], *arguments: object) -> None:
    await call(*arguments)
