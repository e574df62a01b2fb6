"""The operator, who gives a command again whenever it ends without an answer."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Client
from typing import Any

from benchmarks.faults.clients import SurpriseError
from benchmarks.faults.journal import Journal
from benchmarks.faults.lines import Line
from benchmarks.faults.pace import Pace

_AGAIN_SECONDS = 0.5


class Operator:
    def __init__(self, desk_address: str, journal: Journal, pace: Pace) -> None:
        self._address, self._journal, self._pace = desk_address, journal, pace
        self._line = Line("the desk", journal)

    def do(
        self, command: str, *, done: Collection[str] = (), wait: Collection[str] = (), **given: Any
    ) -> Any:
        """`done` has the errors that say an earlier try worked, and `wait` those that will pass."""
        while True:
            with suppress(OSError, EOFError), Client(self._address) as desk:
                desk.send((command, given))
                error, result = desk.recv()
                if error in done or not (error or (result and self._line.loses(command))):
                    return result
                if error and error not in wait:
                    raise SurpriseError(f"The command {command} gave {error}: {result}")
            self._pace.pause(_AGAIN_SECONDS, f"the command {command}")

    @contextmanager
    def freezing(self, scope: str, target: str) -> Iterator[None]:
        self.do("freeze", scope=scope, target_id=target, frozen=True, reason="A drill")
        self._journal.events.append(f"Freezes: of a {scope}")
        yield
        self.do("freeze", scope=scope, target_id=target, frozen=False, reason="It is over")
