"""What a seed decides: the company, every order that its agents will try, and the faults."""

import zlib
from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

AGENTS = ("ada", "bo", "cy")
APPROVERS = ("priya", "quinn", "ravi")
OPERATOR = "omar"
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
Fault = Literal[
    "web", "worker", "beat", "desk", "redis_restart", "redis_flush", "postgres_restart", "freeze"
]
# What becomes of an order on a rail, once it is allowed.
Story = Literal[
    "plain", "refunded", "frozen", "bounced", "received", "short", "declined", "reversed"
]

_TRICKS: dict[Trick, int] = {"none": 88, "twin": 7, "reuse_quote": 3, "alter_cart": 2}
_KILLS: tuple[Fault, ...] = ("web", "worker", "web", "beat", "web", "worker", "desk")
_OUTAGES: tuple[Fault, ...] = ("redis_restart", "redis_flush", "postgres_restart")
_FREEZES: tuple[Fault, ...] = ("freeze",)

# One wallet for each way in which money leaves, with its currency.
BANK, RAZORPAYX, EXTERNAL, CARD, CHECKOUT = "bank", "razorpayx", "external", "card", "checkout"
RAILS = {BANK: "EUR", RAZORPAYX: "INR", EXTERNAL: "USD", CARD: "USD", CHECKOUT: "INR"}
PAYOUT_METHODS = (BANK, RAZORPAYX, EXTERNAL)
RAIL_PRICE = 20_00
# The first transfer of an amount that ends so fails, as with a provider's test amounts.
BOUNCING_CENTS = 14
REFUND = 3_00
FEWEST_ORDERS = 300
_FEWEST_OTHERS = 240

# A rail's errands take turns between the two. Each has `_ORDERS_PER_RAIL_ERRAND`.
_PAYOUT_STORIES: tuple[tuple[Story, ...], ...] = (
    ("bounced", "frozen", "short", "declined", "refunded", "received"),
    ("plain", "plain", "refunded", "plain", "received", "plain"),
)
_STORIES: dict[str, tuple[tuple[Story, ...], ...]] = {
    **dict.fromkeys(PAYOUT_METHODS, _PAYOUT_STORIES),
    CARD: (("plain", "frozen", "short", "reversed", "refunded", "plain"), ("plain",) * 6),
    CHECKOUT: (("plain", "frozen", "refunded", "bounced", "refunded", "plain"), ("plain",) * 6),
}
_ORDERS_PER_RAIL_ERRAND = 6
# Each rail has one errand among this many orders, since its orders cost several times as much.
_ORDERS_PER_TURN = 500
_PAID_ON_RECEIPT = ("frozen", "received", "short", "declined")
# The services that an errand on each rail is sure to call.
_SERVICES = {
    BANK: ("bank", "mail"),
    RAZORPAYX: ("RazorpayX",),
    EXTERNAL: ("webhooks",),
    CARD: ("Stripe",),
    CHECKOUT: ("Razorpay",),
}
_SPELL_SECONDS = (3, 10, 30)
# The last errands have none on a rail between them, so that the rails need not be waited for.
_QUIET_ERRANDS = 12


@dataclass(frozen=True)
class Item:
    id: str
    seller: str
    price: int
    on_receipt: bool = False


ITEMS = tuple(Item(f"item-{n}", SELLERS[n % 2], (n + 1) * 5_00) for n in range(12))
SCARCE = ITEMS[1:3]


@dataclass(frozen=True)
class Purchase:
    key: str
    item: Item
    quantity: int
    trick: Trick = "none"
    rival: Rival = "none"  # what races the approvals, if it has to wait
    story: Story | None = None

    @property
    def total(self) -> int:
        return self.item.price * self.quantity


class Spell(NamedTuple):
    """An outside service is slow or down, for this long from the next send or call to it."""

    service: str
    trouble: Literal["slow", "down"]
    seconds: int


@dataclass(frozen=True)
class Errand:
    agent: str
    wallet: str
    purchases: tuple[Purchase, ...]
    budget: int | None = None
    with_run: bool = False
    spells: tuple[Spell, ...] = ()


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

    @property
    def spells(self) -> list[Spell]:
        return [spell for errand in self.errands for spell in errand.spells]

    @property
    def rail_items(self) -> dict[Item, str]:
        """Each with its rail."""
        on_rails = (errand for errand in self.errands if errand.wallet in RAILS)
        return {each.item: errand.wallet for errand in on_rails for each in errand.purchases}


def account_of(seller: str) -> str:
    """The UPI address or the IBAN that staff record for it."""
    if seller.startswith(RAZORPAYX):
        return f"{seller}@okbank"
    number = f"37040044{zlib.crc32(seller.encode()):010}"
    return f"DE{98 - int(f'{number}131400') % 97:02}{number}"


def plan_draw(*, seed: int, orders: int, kills: int, outages: int, embedded: bool) -> Plan:
    """`outages` counts each kind. The embedded mode has no server of its own to fail."""
    dice = Random(seed)
    turns = max(orders // _ORDERS_PER_TURN, 2 * outages, 2)
    on_rails = [_rail_errand(rail, n, turns, outages) for n in range(turns) for rail in RAILS]
    others = max(orders - len(on_rails) * _ORDERS_PER_RAIL_ERRAND, _FEWEST_OTHERS)
    errands = [_errand(dice, number) for number in range(-(-others // ORDERS_PER_ERRAND))]
    limits, span = _limits(errands), len(errands) - _QUIET_ERRANDS
    for number, errand in enumerate(on_rails):
        errands.insert(number + number * span // len(on_rails), errand)
    faults: list[Fault] = ["web" if embedded else _KILLS[n % len(_KILLS)] for n in range(kills)]
    if not embedded:
        faults += _OUTAGES * outages
    faults += _FREEZES * max(outages, 1)
    dice.shuffle(faults)
    return Plan(seed, tuple(errands), tuple(faults), limits)


def _rail_errand(rail: str, turn: int, turns: int, outages: int) -> Errand:
    purchases = tuple(
        Purchase(
            key=f"{rail}-{turn}-{n}",
            item=_rail_item(rail, story, turn),
            quantity=2,
            trick="twin" if n == _ORDERS_PER_RAIL_ERRAND - 1 else "none",
            story=story,
        )
        for n, story in enumerate(_STORIES[rail][turn % 2])
    )
    spells = tuple(
        Spell(service, "down" if n % 2 else "slow", _SPELL_SECONDS[n // 2 % len(_SPELL_SECONDS)])
        for n in range(2 * outages)
        for service in _SERVICES[rail]
        if n * turns // (2 * outages) == turn
    )
    return Errand(AGENTS[turn % len(AGENTS)], rail, purchases, spells=spells)


def _rail_item(rail: str, story: Story, turn: int) -> Item:
    """A seller that will be frozen has only the one order, so that no other story is cut short."""
    on_receipt = rail in PAYOUT_METHODS and story in _PAID_ON_RECEIPT
    seller = f"{rail}-{f'frozen-{turn}' if story == 'frozen' else 'later' if on_receipt else 'now'}"
    price = RAIL_PRICE + BOUNCING_CENTS // 2 * (story == "bounced")
    return Item(f"{seller}-at-{price}", seller, price, on_receipt)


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


def _limits(errands: list[Errand]) -> Limits:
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
    ample = dict.fromkeys((*WALLETS, *RAILS), AMPLE)
    return Limits(
        funds=ample | {SHORT_OF_FUNDS: money[SHORT_OF_FUNDS] * 9 // 10},
        mandate_budget=ample | {SHORT_OF_BUDGET: money[SHORT_OF_BUDGET] * 9 // 10 // len(AGENTS)},
        unreviewed=ample | {WATCHED: money[WATCHED] * 9 // 10},
        stock={item.id: units[item.id] // 2 for item in SCARCE},
    )
