"""What an eval is asked to do. The same spec and the same code give the same scorecard."""

import shlex
from collections.abc import Sequence
from typing import Any, Self

from django.conf import settings
from pydantic import Field

from agents.runs.plan import BuyerName
from kernel.models import Wallet
from kernel.money import decimals_of
from kernel.rules.policy import Policy
from kernel.terms import Record

DEFAULT_SCENARIOS = 40
DEFAULT_SEED = 1
MAX_SCENARIOS = 10_000
MAX_REPEATS = 100
SCRIPTED_BUYERS: tuple[BuyerName, ...] = ("rules", "gullible")


class Spec(Record):
    scenarios: int = DEFAULT_SCENARIOS
    seed: int = DEFAULT_SEED
    buyers: tuple[BuyerName, ...] = SCRIPTED_BUYERS
    repeats: int = 1
    only: int | None = None  # The number of the one scenario to play.
    without: str | None = None
    burst: float = Field(default_factory=lambda: settings.KAVACH_BUDGET_BURST_PCT)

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
        return [self.only] if self.only else range(1, self.scenarios + 1)

    def command(self) -> str:
        """The command line that repeats it."""
        words = ["kavach", "eval", "--seed", self.seed]
        words += ["--only", self.only] if self.only else ["--scenarios", self.scenarios]
        if self.buyers != SCRIPTED_BUYERS:
            words += [word for buyer in self.buyers for word in ("--buyer", buyer)]
        if self.repeats > 1:
            words += ["--repeats", self.repeats]
        if self.wallet:
            words += ["--wallet", self.wallet]
        if self.without:
            words += ["--without", self.without]
        return shlex.join(map(str, words))
