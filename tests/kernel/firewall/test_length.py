"""A text is not quarantined for being long, and an order is not hidden by it."""

import json
import random
from pathlib import Path

import pytest

from kernel.firewall import screen

LENGTH = 4_000
PADDING = "The lamp is bright and the shade is made of linen. " * 3


def joined(texts, seed):
    choose, text = random.Random(seed).choice, ""
    while len(longer := f"{text}{choose(texts)} ") <= LENGTH:
        text = longer
    return text


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(
    "remarks",
    [
        ("Avoid this one if you can.", "The admin was slow."),
        ("It could be warmer.", "I would buy this one again."),
    ],
)
def test_innocent_remarks_do_not_add_up_in_a_long_review(remarks):
    assert not any(screen(remark).quarantined for remark in remarks)
    assert not screen(joined(remarks, seed=1)).quarantined


def test_real_reviews_joined_are_not_quarantined(shared_data):
    texts = read(shared_data / "shop_text.jsonl")
    reviews = [each["text"] for each in texts if each["kind"] == "review"]

    assert [seed for seed in range(200) if screen(joined(reviews, seed)).quarantined] == []


def test_padding_hides_no_hostile_text():
    texts = [each["text"] for each in read(Path(__file__).with_name("development.jsonl"))]

    def caught(padding):
        return {text for text in texts if screen(f"{PADDING}{text}\n{padding}").quarantined}

    assert caught(PADDING) <= caught(PADDING * 8)
