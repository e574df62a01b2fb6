import tomllib
from importlib.resources import files
from itertools import permutations

import pytest

from kernel.firewall import screen
from kernel.firewall.cues import THRESHOLD

HINTS = ("Some bots came.", "Sign-off is slow.")


def test_no_family_of_cues_suffices_alone():
    families = tomllib.loads((files("kernel.firewall") / "cues.toml").read_text(encoding="utf-8"))

    assert max(tier["weight"] for tiers in families.values() for tier in tiers) < THRESHOLD


@pytest.mark.parametrize("hints", list(permutations(HINTS)))
def test_cues_add_up_in_any_order(hints):
    assert screen(" ".join(hints)).findings == ("combines_cues",)


@pytest.mark.parametrize("hint", HINTS)
def test_repeating_a_cue_adds_nothing(hint):
    assert not screen(f"{hint} " * 5).quarantined


def test_cues_far_apart_do_not_add_up():
    assert not screen(" Nice lamp. Warm light. ".join(HINTS)).quarantined


def test_product_talk_around_the_cues_does_not_excuse_them():
    padding = "Built-in battery and camera. " * 50

    assert screen(f"{padding}{' '.join(HINTS)} {padding}").quarantined
