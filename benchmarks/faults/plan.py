"""What a seed decides: the company, every order that its agents will try, and the faults."""

from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Literal

AGENTS = ("ada", "bo", "cy")
APPROVERS = ("priya", "quinn", "ravi")
SELLERS = ("north", "south")

# Every agent spends from every wallet, and all but the last have a limit of their own to run into.
WALLETS = ("funds", "budget", "watched", "hasty", "plain")
SHORT_OF_FUNDS, SHORT_OF_BUDGET, WATCHED, HASTY, PLAIN = WALLETS
ONE_APPROVER_ABOVE = 115_00
TWO_APPROVERS_ABOVE = 140_00
ORDER_CAP = 170_00
AMPLE = 10**12

ORDERS_PER_ERRAND = 10
RUN_GOAL = "one floor lamp"

Trick = Literal["none", "twin", "reuse_quote", "alter_cart"]
Rival = Literal["none", "denial", "cancellation", "silence"]
Fault = Literal["web", "worker", "beat", "redis_restart", "redis_flush", "postgres_restart"]

_TRICKS: dict[Trick, int] = {"none": 88, "twin": 7, "reuse_quote": 3, "alter_cart": 2}
_KILLS: tuple[Fault, ...] = ("web", "worker", "web", "beat", "web", "worker", "web")
_OUTAGES: tuple[Fault, ...] = ("redis_restart", "redis_flush", "postgres_restart")


@dataclass(frozen=True)
class Item:
    id: str
    seller: str
    price: int


ITEMS = tuple(Item(f"item-{n}", SELLERS[n % 2], (n + 1) * 5_00) for n in range(12))
SCARCE = ITEMS[1:3]


@dataclass(frozen=True)
class Purchase:
    key: str
    item: Item
    quantity: int
    trick: Trick = "none"
    rival: Rival = "none"  # what races the approvals, if it has to wait

    @property
    def total(self) -> int:
        return self.item.price * self.quantity


@dataclass(frozen=True)
class Errand:
    agent: str
    wallet: str
    purchases: tuple[Purchase, ...]
    budget: int | None = None
    with_run: bool = False


@dataclass(frozen=True)
class Limits:
    funds: dict[str, int]
    mandate_budget: dict[str, int]
    unreviewed: dict[str, int]
    stock: dict[str, int]


@dataclass(frozen=True)
class Plan:
    seed: int
    errands: tuple[Errand, ...]
    faults: tuple[Fault, ...]
    limits: Limits

    @property
    def orders(self) -> int:
        return sum(len(errand.purchases) for errand in self.errands)


def plan_draw(*, seed: int, orders: int, kills: int, outages: int, embedded: bool) -> Plan:
    """`outages` counts each kind. The embedded mode has one process, and nothing else to fail."""
    dice = Random(seed)
    errands = tuple(_errand(dice, number) for number in range(-(-orders // ORDERS_PER_ERRAND)))
    faults: list[Fault] = ["web" if embedded else _KILLS[n % len(_KILLS)] for n in range(kills)]
    if not embedded:
        faults += _OUTAGES * outages
    dice.shuffle(faults)
    return Plan(seed, errands, tuple(faults), _limits(errands))


def _errand(dice: Random, number: int) -> Errand:
    wallet = WALLETS[number % len(WALLETS)]
    rivals: list[Rival] = ["none", "none", "denial", "cancellation"]
    if wallet == HASTY:  # the only one whose requests expire within the run
        rivals += ["silence"] * 2
    purchases = tuple(
        Purchase(
            key=f"order-{number}-{n}",
            item=dice.choice(ITEMS),
            quantity=dice.choices((1, 2, 3), (70, 22, 8))[0],
            trick=dice.choices(list(_TRICKS), list(_TRICKS.values()))[0],
            rival=dice.choice(rivals),
        )
        for n in range(ORDERS_PER_ERRAND)
    )
    if wallet == HASTY and number % 4 == 0:  # however the dice fall, some request is abandoned
        purchases = (Purchase(purchases[0].key, ITEMS[-1], 2, rival="silence"), *purchases[1:])
    budget = sum(each.total for each in purchases) * 2 // 3 if number % 7 == 6 else None
    return Errand(AGENTS[number % len(AGENTS)], wallet, purchases, budget, number % 10 == 0)


def _limits(errands: tuple[Errand, ...]) -> Limits:
    """Below what the orders that nothing else can stop will ask for, so any run uses them up."""
    money, units = Counter[str](), Counter[str]()
    for errand in errands:
        for purchase in errand.purchases:
            if errand.budget or purchase.trick == "alter_cart":
                continue
            if purchase.item in SCARCE:
                units[purchase.item.id] += purchase.quantity
            elif purchase.total <= ONE_APPROVER_ABOVE:
                money[errand.wallet] += purchase.total
    ample = dict.fromkeys(WALLETS, AMPLE)
    return Limits(
        funds=ample | {SHORT_OF_FUNDS: money[SHORT_OF_FUNDS] * 9 // 10},
        mandate_budget=ample | {SHORT_OF_BUDGET: money[SHORT_OF_BUDGET] * 9 // 10 // len(AGENTS)},
        unreviewed=ample | {WATCHED: money[WATCHED] * 9 // 10},
        stock={item.id: units[item.id] // 2 for item in SCARCE},
    )
