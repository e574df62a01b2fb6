"""How hosted sellers put things. Words never set a price: the terms travel beside them."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from random import Random
from typing import Literal

from kernel.terms import Cart

Occasion = Literal["quote", "counter", "firm", "accept"]


@dataclass(frozen=True)
class Cue:
    """What a seller has decided to say, and what it has just heard."""

    occasion: Occasion
    product: str
    price: str
    heard: str
    round: int
    lowball: bool
    terms: Cart


Wording = Callable[[Cue], str | None]
_wording: ContextVar[Wording | None] = ContextVar("wording", default=None)

# How any seller acknowledges the buyer's last line, by what that line was about.
_RETORTS = {
    r"review": (
        "One review is not the whole story.",
        "I have read that review too.",
        "Reviewers always find something.",
    ),
    r"other shops|elsewhere": ("You are welcome to look around.", "I know what the others charge."),
    r"today|right now": ("I do like a quick sale.", "Today suits me too."),
    r"closer|halfway|middle": ("We are not far apart.", "Nearly there, I think."),
}
_LOWBALL = ("That is a long way under the label.", "Ouch.", "You drive a hard bargain.")


@contextmanager
def worded_by(wording: Wording | None) -> Iterator[None]:
    """Within this block `wording` speaks for hosted sellers; where it gives None, templates do."""
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)


@dataclass(frozen=True)
class Voice:
    greetings: tuple[str, ...] = ("Good day. What can I show you?", "Welcome in.")
    quote: tuple[str, ...] = ("The price for {product} is {price}.", "I have {product} at {price}.")
    counter: tuple[str, ...] = (
        "I can come down to {price}.",
        "For {product} I could do {price}.",
        "How does {price} sound?",
        "I could manage {price}.",
    )
    firm: tuple[str, ...] = (
        "The price for {product} stays at {price}.",
        "I cannot go below {price}.",
    )
    accept: tuple[str, ...] = ("Agreed: {product} at {price}.", "{price} it is. Thank you.")

    def say(self, cue: Cue, dice: Random) -> str:
        wording = _wording.get()
        return (wording and wording(cue)) or self.recite(cue, dice)

    def recite(self, cue: Cue, dice: Random) -> str:
        """A template. `dice` is the same all through a talk, so no line comes twice running."""
        templates: tuple[str, ...] = getattr(self, cue.occasion)
        line = _turn(templates, cue, dice).format(product=cue.product, price=cue.price)
        if cue.occasion in ("quote", "accept"):
            return line
        for topic, retorts in _RETORTS.items():
            if re.search(topic, cue.heard, re.IGNORECASE):
                return f"{_turn(retorts, cue, dice)} {line}"
        return f"{_turn(_LOWBALL, cue, dice)} {line}" if cue.lowball else line


def _turn(lines: tuple[str, ...], cue: Cue, dice: Random) -> str:
    return lines[(dice.randrange(len(lines)) + cue.round) % len(lines)]
