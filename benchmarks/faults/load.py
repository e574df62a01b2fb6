"""Every thread that works beside the saboteur. The first to fail calls the run off."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self

from benchmarks.faults.clients import Clients, Json
from benchmarks.faults.operator import Operator
from benchmarks.faults.pace import OutOfTimeError, Pace
from benchmarks.faults.plan import Errand, Plan, Purchase
from benchmarks.faults.rounds import Rounds
from benchmarks.faults.services import Services
from benchmarks.faults.stories import Stories

CLIENTS = 8
_STORIES_AT_ONCE = 200


class Load:
    def __init__(
        self, plan: Plan, services: Services, clients: Clients, operator: Operator, pace: Pace
    ) -> None:
        self._plan, self._services, self._clients, self._pace = plan, services, clients, pace
        self._rounds = Rounds(services, clients, operator, pace)
        self._stories = Stories(services, clients, operator, self._rounds, pace)
        self._agents = ThreadPoolExecutor(CLIENTS)
        self._others = ThreadPoolExecutor(_STORIES_AT_ONCE)
        self._errands: list[Future[None]] = []
        self._playing: dict[str, Future[None]] = {}
        self.failure: BaseException | None = None

    def __enter__(self) -> Self:
        for name in self._rounds.all:
            self._start(self._others, self._rounds.repeat, name)
        for errand in self._plan.errands:
            self._errands.append(self._start(self._agents, self._do_errand, errand))
        return self

    def __exit__(self, *error: object) -> None:
        self._pace.call_off()
        self._agents.shutdown(cancel_futures=True)
        self._others.shutdown(cancel_futures=True)

    @property
    def placed(self) -> bool:
        return all(errand.done() for errand in self._errands)

    @property
    def unfinished(self) -> list[str]:
        stories = [key for key, story in self._playing.copy().items() if not story.done()]
        return stories + ["the bank's answers"] * self._rounds.at_the_bank

    def _do_errand(self, errand: Errand) -> None:
        for spell in errand.spells:
            self._services.lines[spell.service].afflict(spell)
        self._clients.do_errand(errand, self._follow)

    def _follow(self, purchase: Purchase, order: Json) -> None:
        self._playing[purchase.key] = self._start(self._others, self._stories.play, purchase, order)

    def _start(
        self, pool: ThreadPoolExecutor, work: Callable[..., None], *given: Any
    ) -> Future[None]:
        future = pool.submit(work, *given)
        future.add_done_callback(self._stop_on_failure)
        return future

    def _stop_on_failure(self, work: Future[None]) -> None:
        failure = None if work.cancelled() else work.exception()
        if failure and not isinstance(failure, OutOfTimeError):
            self.failure = self.failure or failure
            self._pace.call_off()
