"""Background loops, and stopping a process that has them."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import NoReturn

from django.db import connections

logger = logging.getLogger(__name__)

# Runs until the event is set.
Loop = Callable[[threading.Event], None]

GRACE_SECONDS = 8  # inside the ten that container runtimes allow by default
_RESTART_SECONDS = 2


class Background:
    """Runs each loop on a thread of its own, and again whenever it fails."""

    def __init__(self, loops: Iterable[Loop]) -> None:
        self.stop = threading.Event()
        self._threads = [
            threading.Thread(target=self._keep_running, args=[loop], daemon=True) for loop in loops
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def join(self) -> None:
        """Returns once the loops have been asked to stop and have done so, or had their time."""
        self.stop.wait()
        deadline = time.monotonic() + GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _keep_running(self, loop: Loop) -> None:
        while not self.stop.is_set():
            try:
                loop(self.stop)
            except Exception:
                logger.exception("A background loop failed and will start again")
            connections.close_all()
            self.stop.wait(_RESTART_SECONDS)


def on_stop_signal(stop: Callable[[], None]) -> None:
    """The first Ctrl-C or SIGTERM calls `stop`; a Ctrl-C after that ends the process at once."""

    def first(*_: object) -> None:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))
        signal.signal(signal.SIGTERM, lambda *_: None)
        # On a thread, since the code that was interrupted may hold the locks that these need.
        threading.Thread(target=announce_and_stop).start()

    def announce_and_stop() -> None:
        logger.info("Stopping. Press Ctrl-C again to stop at once.")
        stop()

    signal.signal(signal.SIGINT, first)
    signal.signal(signal.SIGTERM, first)


def leave() -> NoReturn:
    """Python would wait for every pooled thread, even one asleep in a long poll.

    What such a thread leaves undone is a row in the database, which the next sweep finds.
    """
    connections.close_all()
    sys.stdout.flush()
    logging.shutdown()
    os._exit(0)
