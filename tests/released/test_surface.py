"""A program written against the release keeps working: Kavach may add, and may not take away."""

import json
import lzma
from pathlib import Path

import pytest

from kernel.access import SHELL, Actor, Via
from kernel.services.agents import agent_add
from kernel.services.people import user_add
from tests.released.surface import breaks, surface

RELEASED = json.loads(lzma.decompress(Path(__file__).with_name("surface.json.xz").read_bytes()))


@pytest.mark.django_db
def test_nothing_released_is_gone_or_newly_required():
    owner = Actor.person(user_add(actor=SHELL, username="owner", groups=["owner"]), Via.CLI)
    _, api_key = agent_add(actor=owner, agent_id="bot")
    names = [thing.removeprefix("python ") for thing in RELEASED if thing.startswith("python ")]
    found = sorted(breaks(RELEASED, surface(names, api_key=api_key)))
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("today", "found"),
    [
        ({"pay": {"sum": {"position": 0}, "note": {}}, "new": {"id": {"required": True}}}, []),
        ({}, ["pay is gone"]),
        ({"pay": {"amount": {"position": 0}}}, ["pay: sum is gone"]),
        ({"pay": {"sum": {"position": 1}}}, ["pay: sum has moved"]),
        ({"pay": {"sum": {"position": 0, "required": True}}}, ["pay: sum is now required"]),
        ({"pay": {"sum": {"position": 0}, "to": {"required": True}}}, ["pay: to is now required"]),
    ],
)
def test_only_additions_pass(today, found):
    assert list(breaks({"pay": {"sum": {"position": 0}}}, today)) == found
