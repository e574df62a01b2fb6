"""The chain pass of `audit verify`, beside nothing but the hashing of the same events."""

from hashlib import sha256
from itertools import groupby
from math import ceil
from statistics import median

from django.db import transaction

from benchmarks.speed.figures import Figure, expect, seconds, take_turns
from benchmarks.speed.history import originals_place
from benchmarks.speed.lab import DATABASES, Lab
from kernel.access import SHELL
from kernel.audit.chains import Chain
from kernel.models import Event
from kernel.services.verify.chains import link_faults
from kernel.store import sql
from kernel.store.reading import long_snapshot

_EVENTS, _ROUNDS = 120_000, 7


def verify_vs_hashing(lab: Lab) -> Figure:
    ratios, notes = [], []
    for database in DATABASES:
        with lab.site(database) as site:
            checked, hashed = site.run(_rates)
        ratios.append(checked / hashed)
        rates = f"{checked:,.0f} events a second, {hashed:,.0f} hashes"
        notes.append(f"{database}: {rates}: {ratios[-1]:.2f}")
    return Figure(min(ratios), notes)


def _rates() -> tuple[float, float]:
    originals_place()
    _repeat_the_log()
    bodies = [body.encode() for body in Event.objects.values_list("body", flat=True)]

    def check() -> None:
        with long_snapshot():
            expect(not list(link_faults()), "The chain pass found a fault.")

    def only_hash() -> None:
        for body in bodies:
            sha256(body).digest()

    rivals = {"pass": lambda: [seconds(check)], "hashing": lambda: [seconds(only_hash)]}
    times = take_turns(rivals, rounds=_ROUNDS)
    return len(bodies) / median(times["pass"]), len(bodies) / median(times["hashing"])


@transaction.atomic
def _repeat_the_log() -> None:
    """What real errands and orders recorded, again and again on new chains."""
    events = Event.objects.filter(chain__regex="^(errand|order):").order_by("chain", "seq")
    originals = {name: list(each) for name, each in groupby(events, lambda event: event.chain)}
    for copy in range(ceil((_EVENTS - Event.objects.count()) / len(events))):
        for name, chain_events in originals.items():
            chain = Chain(name.replace("_", f"_0{copy:04}"))
            for event in chain_events:
                chain.add(event.action, SHELL, event.at, **event.data)
            sql.write(chain.take_new_rows(), [])
