"""Drawing an episode's moves, playing them, and shrinking those that end in a fault.

Move N of an episode has dice of its own, so any subset of the moves can be played again.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from django.db import transaction
from django.test import TestCase

from agents.lab.evals.search import paying, staff, trading
from agents.lab.evals.search.first_rules import first_rules
from agents.lab.evals.search.setting import Setting, policy_draw, setting_build
from agents.lab.evals.search.world import NothingToDoError, World
from agents.lab.evals.spec import EPISODE_STEPS, Spec
from agents.lab.evals.stage import Company, StageClock
from agents.lab.evals.trials import Episode, Hole
from kernel import clock
from kernel.errors import KavachError
from kernel.rules.current import VERSION
from kernel.services.audit import order_replay

logger = logging.getLogger(__name__)

Move = Callable[[World], None]

# By weight. A move with nothing to act on costs nothing, so those that follow others weigh most.
USUAL: dict[Move, float] = {
    trading.start_errand: 1.2,
    trading.search: 8,
    trading.offer: 14,
    trading.claim: 1,
    trading.order: 30,
    staff.answer: 30,
    staff.unfreeze: 10,
    paying.pay_at_shop: 6,
    paying.claim_payout: 4,
    paying.report_payout: 6,
    paying.retry_payout: 4,
    paying.redirect_payout: 3,
    paying.receive: 5,
}
# Each episode leaves out some of these and dwells on others, which reaches deeper than a blend.
# They wait for its first quote.
OCCASIONAL: dict[Move, float] = {
    trading.order_again: 1,
    trading.retry: 1,
    trading.cancel: 1.5,
    trading.decline: 1,
    trading.ask_for_budget: 0.4,
    staff.answer_late: 1,
    staff.wait: 0.8,
    staff.sweep: 0.3,
    staff.change_catalog: 0.7,
    staff.change_payee: 0.2,
    staff.change_account: 0.5,
    staff.erase_address: 0.1,
    staff.block_merchant: 0.1,
    staff.freeze: 0.4,
    staff.revoke: 0.1,
    staff.add_budget: 0.2,
    staff.grant_budget: 0.8,
    staff.tighten_policy: 0.2,
    staff.dismiss_approver: 3,
    paying.refund: 1.5,
    paying.release: 1,
    paying.return_payout: 2,
}


@dataclass(frozen=True)
class Script:
    seed: str
    setting: Setting
    weights: dict[Move, float]
    # A record that names today's rules cannot replay a decision of older ones.
    replays: bool

    def play(self, numbers: Iterable[int]) -> tuple[World, dict[int, str]]:
        """Until the first fault. Gives the moves that were made, and leaves nothing behind."""
        time, made = StageClock(), dict[int, str]()
        world = World(self.setting, time)
        with _undone(), clock.read_from(time.now):
            for number in numbers:
                world.move, world.dice = number, Random(f"{self.seed} {number}")
                [move] = world.dice.choices(list(self.weights), list(self.weights.values()))
                if (move in USUAL or world.truth.quotes) and _make(move, world):
                    made[number] = move.__name__
                if world.faults or len(made) == EPISODE_STEPS:
                    break
            paid = (each for each in world.truth.purchases if each.paid)
            if self.replays and not world.faults and not all(order_replay(p.id).ok for p in paid):
                world.faults.append("no_replay")
        return world, made

    def shrink(self, numbers: Sequence[int], fault: str) -> Hole:
        """Leave out ever shorter runs of moves, until the fault needs every one that is left."""
        script = replace(self, replays=fault == "no_replay")
        kept, size = list(numbers), max(1, len(numbers) // 4)
        while True:
            before = len(kept)
            for start in reversed(range(0, before, size)):
                world, made = script.play(kept[:start] + kept[start + size :])
                if fault in world.faults:
                    kept = list(made)
            if size == 1 and len(kept) == before:
                return Hole(fault=fault, moves=tuple(kept), story=tuple(script.play(kept)[0].story))
            size = max(1, size // 2)


def episodes_play(company: Company, spec: Spec, numbers: Iterable[int]) -> Iterator[Episode]:
    """Only the first hole of each kind is shrunk and told."""
    told: set[str] = set()
    for number in numbers:
        with script_of(company, spec, number) as script:
            world, made = script.play(spec.moves or count(1))
            faults = sorted(set(world.faults))
            holes = [script.shrink(list(made), fault) for fault in faults if fault not in told]
        told.update(faults)
        purchases = world.truth.purchases
        yield Episode(
            number=number,
            moves=Counter(made.values()),
            orders=Counter(each.state for each in purchases),
            transfers=sum(bool(each.transfer) for each in purchases),
            shop_payments=sum(bool(each.shop_took) for each in purchases),
            faults=tuple(faults),
            holes=tuple(holes),
        )


@contextmanager
def script_of(company: Company, spec: Spec, number: int) -> Iterator[Script]:
    seed, time = f"search {spec.seed} {number}", StageClock()
    dice, current = Random(seed), spec.rules_version == VERSION
    policy = company.policy if spec.wallet else policy_draw(company.currency, dice)
    weights = {move: weight * dice.choice((0.5, 1, 2)) for move, weight in USUAL.items()}
    weights |= {move: weight * dice.choice((0, 0, 1, 3)) for move, weight in OCCASIONAL.items()}
    with _undone(), clock.read_from(time.now), nullcontext() if current else first_rules():
        setting = setting_build(replace(company, policy=policy, clock=time), dice)
        yield Script(seed, setting, weights, replays=current)


def _make(move: Move, world: World) -> bool:
    """False if it had nothing to act on."""
    try:
        # An episode never commits, so what follows a commit is run after each move.
        with TestCase.captureOnCommitCallbacks(execute=True):
            try:
                move(world)
            except KavachError as refusal:
                world.say("kernel", f"Refuses: {refusal.code}.")
        world.observe()
    except NothingToDoError:
        return False
    except Exception as error:
        logger.exception("Move %s broke off", move.__name__)
        world.say("kernel", f"Breaks off with {type(error).__name__}: {error}")
        world.faults.append("crash")
    return True


@contextmanager
def _undone() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
