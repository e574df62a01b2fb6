"""A relay in front of the run's PostgreSQL, which hangs up in place of passing on "COMMIT"."""

import re
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from benchmarks.faults.lines import Line

# The server's CommandComplete messages. It sends the last only once the commit is durable.
_WROTE = re.compile(rb"C\0\0\0.(INSERT 0|UPDATE) [1-9]", re.DOTALL)
_BEGAN = b"C\0\0\0\x0aBEGIN\0"
_COMMITTED = b"C\0\0\0\x0bCOMMIT\0"
# What a transaction is about, by an id among its parameters.
_ABOUT = {"attempt": re.compile(rb"[0-9a-f]{32}-[1-9]"), "payment": re.compile(rb"payment:ord_")}
_CHUNK = 1 << 16


class CommitRelay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, postgres_port: int, line: Line) -> None:
        super().__init__(("127.0.0.1", 0), _Session)
        self.port, self.postgres_port, self.line = self.server_address[1], postgres_port, line
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Session(BaseRequestHandler):
    server: CommitRelay
    _about = "commit"

    def handle(self) -> None:
        address = ("127.0.0.1", self.server.postgres_port)
        with suppress(OSError), socket.create_connection(address) as postgres:
            for end in (self.request, postgres):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_queries, args=[postgres], daemon=True).start()
            try:
                self._pass_replies(postgres)
            finally:
                self.request.shutdown(socket.SHUT_RDWR)

    def _pass_queries(self, postgres: socket.socket) -> None:
        with suppress(OSError):
            while data := self.request.recv(_CHUNK):
                for about, pattern in _ABOUT.items():
                    if pattern.search(data):
                        self._about = about
                postgres.sendall(data)
        with suppress(OSError):
            postgres.shutdown(socket.SHUT_RDWR)

    def _pass_replies(self, postgres: socket.socket) -> None:
        wrote = False
        while data := postgres.recv(_CHUNK):
            if _BEGAN in data:
                wrote, self._about = False, "commit"
            wrote = wrote or bool(_WROTE.search(data))
            if wrote and _COMMITTED in data and self.server.line.loses(self._about):
                return
            self.request.sendall(data)
