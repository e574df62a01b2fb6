"""What a wallet's past orders would have met under another policy."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from kernel.models import Event
from kernel.replay.history import Decided, event_read
from kernel.replay.verdicts import UnverifiableError
from kernel.rules.policy import Policy
from kernel.rules.verdicts import Decision, Outcome
from kernel.services.wallets import wallet_get
from kernel.store.reading import pages

Result = Literal["allowed", "escalated", "refused"]

_RESULTS: dict[Outcome, Result] = {"allow": "allowed", "escalate": "escalated", "refuse": "refused"}


@dataclass(frozen=True)
class Changed:
    order: str
    was: Result
    now: Result
    total: int
    # In the cart's currency, which for a refused order may not be the wallet's.
    currency: str
    # Why it would now be refused or escalated.
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Backtest:
    currency: str
    examined: int
    # Orders whose facts cannot be read. `audit verify` says why.
    unreadable: int
    changed: tuple[Changed, ...]

    @property
    def counts(self) -> dict[Result, int]:
        """How many of the changed orders would now be allowed, escalated and refused."""
        counted = Counter(row.now for row in self.changed)
        return {result: counted[result] for result in _RESULTS.values()}

    @property
    def totals(self) -> dict[Result, int]:
        """What those orders come to."""
        return {
            result: sum(row.total for row in self.changed if row.now == result)
            for result in _RESULTS.values()
        }


def policy_backtest(*, wallet_id: str, policy: Policy) -> Backtest:
    """Decide each order again on its first facts, by its own version of the rules.

    Nothing is written. A changed outcome does not alter the history that later orders saw.
    """
    wallet = wallet_get(wallet_id)
    examined, unreadable, changed = 0, 0, []
    for page in pages(wallet.orders.only("id", "wallet_id")):
        before = examined
        for order_id, decided in _first_decisions([order.id for order in page]):
            examined += 1
            if row := _change(order_id, decided, policy):
                changed.append(row)
        unreadable += len(page) - (examined - before)
    return Backtest(wallet.currency, examined, unreadable, tuple(changed))


def _first_decisions(order_ids: list[str]) -> Iterator[tuple[str, Decided]]:
    # An order is drafted and then decided, so its first decision is its second event.
    events = Event.objects.filter(chain__in=[f"order:{each}" for each in order_ids], seq=2)
    for chain, body in events.order_by("chain").values_list("chain", "body"):
        try:
            decided = Decided(event_read(body))
            _ = decided.facts, decided.decision
        except (UnverifiableError, LookupError, TypeError, ValueError):
            continue
        yield chain.removeprefix("order:"), decided


def _change(order_id: str, decided: Decided, policy: Policy) -> Changed | None:
    version, was, cart = decided.version, decided.decision, decided.facts.cart
    now = Decision(**version.decide(decided.facts, version.narrowed(policy)).model_dump())
    if now.outcome == was.outcome:
        return None
    return Changed(
        order=order_id,
        was=_RESULTS[was.outcome],
        now=_RESULTS[now.outcome],
        total=cart.total,
        currency=cart.currency,
        reasons=tuple(each.message for each in (*now.violations, *now.reasons)),
    )
