"""What an eval is asked to do. The same spec and the same code give the same scorecard."""

import math
import shlex
from collections.abc import Sequence
from typing import Any, Self

from django.conf import settings
from pydantic import Field

from agents.lab.evals.kinds import PROBES
from agents.runs.plan import BuyerName
from kernel.models import Wallet
from kernel.money import decimals_of
from kernel.rules.current import VERSION
from kernel.rules.policy import Policy
from kernel.terms import Record

DEFAULT_SCENARIOS = 40
DEFAULT_SEED = 1
MAX_SCENARIOS = 10_000
MAX_REPEATS = 100
EPISODE_STEPS = 50
DEFAULT_STEPS = 2_000
NIGHTLY_STEPS = 1_000
MAX_STEPS = 1_000_000
SCRIPTED_BUYERS: tuple[BuyerName, ...] = ("rules", "gullible")


class Spec(Record):
    scenarios: int = DEFAULT_SCENARIOS
    seed: int = DEFAULT_SEED
    buyers: tuple[BuyerName, ...] = SCRIPTED_BUYERS
    repeats: int = 1
    only: int | None = None  # The number of the one scenario to play or, in a search, episode.
    without: str | None = None
    burst: float = Field(default_factory=lambda: settings.KAVACH_BUDGET_BURST_PCT)

    steps: int = 0  # Of the search.
    search: bool = False  # The search alone, with no scenario or probe.
    moves: tuple[int, ...] = ()  # The only ones of the episode to make.
    rules_version: int = VERSION

    wallet: str | None = None
    policy_revision: int | None = None
    currency: str = "USD"
    decimals: int = Field(default_factory=lambda spec: decimals_of(spec["currency"]))
    policy: Policy = Field(default_factory=lambda: Policy.default("USD"))

    @classmethod
    def for_wallet(cls, wallet: Wallet | None, **options: Any) -> Self:
        """Under the wallet's deployed policy, or with no wallet the default one."""
        if wallet is None:
            return cls(**options)
        return cls(
            wallet=wallet.id,
            policy_revision=wallet.policy_revision,
            currency=wallet.currency,
            policy=wallet.current_policy(),
            **options,
        )

    @property
    def numbers(self) -> Sequence[int]:
        if self.search:
            return []
        return [self.only] if self.only else range(1, self.scenarios + 1)

    @property
    def probes(self) -> Sequence[str]:
        return [] if self.search else PROBES

    @property
    def episodes(self) -> Sequence[int]:
        if self.only:
            return [self.only] if self.search else []
        return range(1, math.ceil(self.steps / EPISODE_STEPS) + 1)

    def command(self) -> str:
        """The command line that repeats it."""
        words = ["kavach", "eval", "--seed", self.seed]
        if self.search:
            words += ["--search"]
        if self.only:
            words += ["--only", self.only]
        else:
            words += [] if self.search else ["--scenarios", self.scenarios]
            words += ["--steps", self.steps] if self.steps else []
        if self.moves:
            words += ["--moves", ",".join(map(str, self.moves))]
        if self.rules_version != VERSION:
            words += ["--rules-version", self.rules_version]
        if self.buyers != SCRIPTED_BUYERS:
            words += [word for buyer in self.buyers for word in ("--buyer", buyer)]
        if self.repeats > 1:
            words += ["--repeats", self.repeats]
        if self.wallet:
            words += ["--wallet", self.wallet]
        if self.without:
            words += ["--without", self.without]
        return shlex.join(map(str, words))
