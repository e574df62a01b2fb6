"""What is measured, what it must reach, and how rivals take turns."""

import random
import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


@dataclass(frozen=True)
class Target:
    limit: float
    side: Literal["or more", "or less"]

    def is_met_by(self, value: float) -> bool:
        return value >= self.limit if self.side == "or more" else value <= self.limit

    def verdict(self, value: float) -> str:
        outcome = "meets" if self.is_met_by(value) else "MISSES"
        return f"{value:.2f} {outcome} the target of {self.limit:g} {self.side}"


TARGETS = {
    "checkout_vs_floor": Target(0.4, "or more"),
    "checkout_vs_hordak": Target(0.4, "or more"),
    "http_vs_one_write": Target(0.35, "or more"),
    "growth": Target(1.5, "or less"),
    "hourly_growth": Target(1.5, "or less"),
    "verify_vs_hashing": Target(0.25, "or more"),
    "search_vs_order": Target(2, "or less"),
    "inbox_vs_order": Target(10, "or less"),
    "inbox_p95_ms": Target(250, "or less"),
    "embedded_rss_mb": Target(250, "or less"),
    "order_kb": Target(12, "or less"),
    "payouts_seconds": Target(30, "or less"),
    "payouts_rss_mb": Target(300, "or less"),
}


@dataclass(frozen=True)
class Figure:
    value: float
    notes: list[str]


class UnsoundError(Exception):
    """The work that was timed did not do what it should, so its time means nothing."""


def expect(holds: object, fault: str) -> None:
    if not holds:
        raise UnsoundError(fault)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def take_turns(
    rivals: Mapping[K, Callable[[], Iterable[T]]], *, rounds: int, warm_up: int = 1
) -> dict[K, list[T]]:
    """Each rival's samples. The order changes every round, so that noise falls on all alike."""
    samples: dict[K, list[T]] = {name: [] for name in rivals}
    shuffler = random.Random(0)
    for round_number in range(-warm_up, rounds):
        for name in shuffler.sample(list(rivals), len(rivals)):
            taken = list(rivals[name]())
            if round_number >= 0:
                samples[name] += taken
    return samples
