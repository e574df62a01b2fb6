"""A mail server and a webhook receiver on loopback, which keep what they are sent."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

from aiosmtpd.controller import Controller

from tests.support.processes import free_port


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Hooks(ThreadingHTTPServer):
    """Answers with each of `replies` in turn, and after that with 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/s3cret"
        self.posts, self.replies = [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def answer(self, post):
        """The status and headers to send, or None to hang up."""
        self.posts.append(post)
        return self.replies.pop(0) if self.replies else (200, {})

    def events(self, order_id=None):
        events = [post.json for post in self.posts]
        return [each["type"] for each in events if order_id in (None, each["data"].get("id"))]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if reply := self.server.answer(Post(self.path, dict(self.headers), body)):
            with suppress(ConnectionError):  # the caller gave up waiting
                self._send(*reply)

    def _send(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Trickle(ThreadingTCPServer):
    """Sends `opening`, and then a byte at a time, so that no single read ever times out."""

    def __init__(self, opening):
        super().__init__(("127.0.0.1", 0), _Drip)
        self.port = self.server_address[1]
        self.opening, self.closing = opening, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        super().__exit__(*error)


class _Drip(BaseRequestHandler):
    def handle(self):
        with suppress(OSError):
            self.request.sendall(self.server.opening)
            while not self.server.closing.wait(0.02):
                self.request.sendall(b"x")


class Mailbox:
    """Turns away each address in `refusals` with its reply."""

    def __init__(self):
        self.mails, self.refusals = [], {}
        self.port = free_port()
        self._server = Controller(
            self, hostname="127.0.0.1", port=self.port, server_hostname="mail", ready_timeout=60
        )

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *error):
        self._server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def subjects(self, name):
        theirs = [mail for mail in self.mails if mail["To"] == f"{name}@example.com"]
        return [mail["Subject"].strip() for mail in theirs]
