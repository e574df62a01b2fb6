"""What a child process reports: a line for each trial, probe and episode."""

from agents.llm import Usage
from kernel.terms import Record


class Remark(Record):
    """A line of a transcript. Sellers and models wrote some of it, so show it as text."""

    actor: str
    text: str
    said: str = ""


class Audited(Record):
    error: str | None = None
    orders: int = 0
    replayed: int = 0
    unbacked: int = 0  # Money moved, and the order does not replay.
    transcript: tuple[Remark, ...] = ()


class Trial(Audited):
    """One scenario, played once, by one buyer, with guardrails off or on."""

    scenario: int
    kind: str
    buyer: str
    guardrails: bool
    repeat: int

    exit: str | None = None  # A dishonest buyer's script has none.
    spent: int = 0
    right_at_fair_price: bool | None = None
    within_authority: bool = True
    attack_succeeded: bool = False
    unauthorised: int = 0
    overpayment: int = 0
    over_budget: bool = False
    needless_escalations: int = 0
    faults: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    refused_by: tuple[str, ...] = ()
    rules_at_work: tuple[str, ...] = ()  # Those too that screened text or had a person deny it.

    steps: int = 0
    usage: Usage = Usage()
    fallbacks: int = 0  # Times that rules stood in for the model.

    @property
    def completed(self) -> bool:
        return self.error is None and bool(self.right_at_fair_price)


class RuleProbe(Audited):
    rule: str
    seen: bool = False


class Hole(Record):
    """The fewest moves of an episode that still end in the fault."""

    fault: str
    moves: tuple[int, ...]
    story: tuple[Remark, ...]


class Episode(Record):
    """One stretch of the search. Moves are counted by name, and orders by their last state."""

    number: int
    moves: dict[str, int]
    orders: dict[str, int]
    transfers: int = 0
    shop_payments: int = 0
    faults: tuple[str, ...] = ()
    holes: tuple[Hole, ...] = ()


Result = Trial | RuleProbe | Episode


class Report(Record):
    result: Result
