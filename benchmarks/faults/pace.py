"""Ties the load to the faults, so that each fault meets orders in flight on any machine."""

import threading
import time
from collections.abc import Callable

_POLL_SECONDS = 0.05


class OutOfTimeError(Exception):
    """The run has passed its deadline, or has been called off."""


class Pace:
    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self._lock = threading.Lock()
        self.allowed = 0
        self.begun = 0

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def call_off(self) -> None:
        self._deadline = 0

    def wait(
        self, condition: Callable[[], object], what: str, every: float = _POLL_SECONDS
    ) -> None:
        while not condition():
            self.pause(every, what)

    def pause(self, seconds: float, what: str) -> None:
        if self.seconds_left <= 0:
            raise OutOfTimeError(f"Time ran out while waiting for {what}.")
        time.sleep(seconds)

    def take_turn(self) -> None:
        """Returns once one more order may begin."""
        with self._lock:
            self.wait(lambda: self.begun < self.allowed, "the next fault")
            self.begun += 1
