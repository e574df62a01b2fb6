"""One writer's checkouts, beside the floor and beside django-hordak."""

import random
from collections.abc import Callable
from statistics import median

from django.core.management import call_command

from benchmarks.speed.company import WALLETS, purchases
from benchmarks.speed.figures import Figure, seconds, take_turns
from benchmarks.speed.floor import Floor
from benchmarks.speed.lab import DATABASES, Lab

_ROUNDS, _WARM_UP, _BLOCK = 100, 10, 5

Baseline = Callable[[], Callable[[], object]]


def checkout_vs_floor(lab: Lab) -> Figure:
    ratios, notes = [], []
    for database in DATABASES:
        with lab.site(database) as site:
            kernel, floor = site.run(_rates, _floor)
        ratios.append(kernel / floor)
        notes.append(f"{database}: {kernel:.0f} a second, the floor {floor:.0f}: {ratios[-1]:.2f}")
    return Figure(min(ratios), notes)


def checkout_vs_hordak(lab: Lab) -> Figure:
    with lab.site("PostgreSQL", DJANGO_SETTINGS_MODULE="benchmarks.speed.settings.hordak") as site:
        kernel, hordak = site.run(_rates, _hordak)
    return Figure(kernel / hordak, [f"PostgreSQL: {kernel:.0f} a second, hordak {hordak:.0f}"])


def _rates(make_baseline: Baseline) -> tuple[float, float]:
    baseline, ready = make_baseline(), purchases((_ROUNDS + _WARM_UP) * _BLOCK)
    times = take_turns(
        {
            "kernel": lambda: [seconds(ready.pop().submit) for _ in range(_BLOCK)],
            "baseline": lambda: [seconds(baseline) for _ in range(_BLOCK)],
        },
        rounds=_ROUNDS,
        warm_up=_WARM_UP,
    )
    return 1 / median(times["kernel"]), 1 / median(times["baseline"])


def _floor() -> Callable[[], object]:
    return Floor().checkout


def _hordak() -> Callable[[], object]:
    from hordak.models import Account  # only this row's settings install it
    from moneyed import Money

    call_command("migrate", "hordak", verbosity=0, skip_checks=True)
    accounts = [
        Account.objects.create(name=f"Account {number}", type="AS", currencies=["USD"])
        for number in range(WALLETS)
    ]
    chance, amount = random.Random(0), Money(10, "USD")
    return lambda: Account.transfer_to(*chance.sample(accounts, 2), amount)
