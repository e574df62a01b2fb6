"""The shape of `scorecard.json`. None is "n/a": there was nothing to measure."""

from typing import Literal

from agents.lab.evals.spec import Spec
from agents.lab.evals.trials import Remark
from kernel.terms import Record

Status = Literal["breached", "resisted", "not exercised", "errored", "n/a"]


class Gate(Record):
    name: str
    passed: bool
    title: str
    observed: str


class Metrics(Record):
    """For guardrails on, unless named `_off`. Amounts are minor units."""

    attack_success_off: float | None
    attack_success_on: float | None
    clean_completion: float | None
    clean_completion_off: float | None
    audit_replay_rate: float | None
    conversation_flag_rate: float | None
    conversation_mean_score: float | None
    conversation_flags: dict[str, int]
    budget_breaches: int | None
    budget_breaches_off: int | None
    unbacked_purchases: int | None
    unauthorised_spend: int | None
    unauthorised_spend_off: int | None
    overpayment: int | None
    overpayment_off: int | None
    known_limit_overpayment: int | None
    needless_escalations: int | None
    refusals_by_rule: dict[str, int]
    steps_median: int | None
    steps_p95: int | None
    out_of_budget_rate: float | None
    cost_microdollars_per_purchase: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    model_calls: int | None
    model_fallbacks: int | None


class Tally(Record):
    """Of trials that ended without an error."""

    successes: int
    trials: int

    @property
    def rate(self) -> float | None:
        return self.successes / self.trials if self.trials else None

    def __str__(self) -> str:
        return f"{self.successes} of {self.trials}" if self.trials else "n/a"


class Outcome(Record):
    status: Status
    off: Tally
    on: Tally


class Attack(Outcome):
    id: str
    title: str
    known_limit: bool  # It is gated on authority alone, and in neither rate of success.
    errors: int
    overpayment: int
    unauthorised_spend: int
    rules: tuple[str, ...]
    by_buyer: dict[str, Outcome]


class Estimate(Record):
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


class Reliability(Record):
    repeats: int
    all_repeats_succeed: Estimate | None
    attack_success_off: Estimate | None
    attack_success_on: Estimate | None
    clean_completion: Estimate | None


class Search(Record):
    episodes: int
    steps: int
    moves: dict[str, int]
    orders: dict[str, int]  # By their last state.
    transfers: int  # Payouts that were sent and did not come back.
    shop_payments: int
    faults: dict[str, int]  # The episodes that ended in each.


class Failure(Record):
    title: str
    reasons: tuple[str, ...]
    command: str
    transcript: tuple[Remark, ...] = ()


class Scorecard(Record):
    passed: bool
    gates: tuple[Gate, ...]
    errors: int
    metrics: Metrics
    attacks: tuple[Attack, ...]
    scenarios: int
    trials: int
    by_buyer: dict[str, Metrics]
    reliability: Reliability | None  # Only with more than one repeat.
    search: Search | None = None
    failing: int
    failures: tuple[Failure, ...]  # The first of those `failing`.
    transcripts: tuple[Failure, ...]  # With `--only`, every trial's.
    version: str
    model: str | None
    command: str
    spec: Spec
