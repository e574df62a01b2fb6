"""What the scripted buyers say. No template is given the ceiling or the reservation price."""

from random import Random

from agents.buyers.choosing import Listing, trustworthy
from agents.buyers.haggling import Decision, Round, best_ask, last_bid
from kernel.money import format_amount

_SPOKEN_TITLE = 80
_SPOKEN_REVIEW = 90

_OPENING = (
    "Hello! I have my eye on {product}. Would you take {bid}?",
    "I like the look of {product}. How about {bid}?",
    "I am after {product}, and I can offer {bid}.",
    "Good day. Could you do {product} for {bid}?",
    "The label says {list}. I was thinking more like {bid} for {product}.",
    "I have been comparing, and {product} caught my eye. Is {bid} possible?",
)
_ASKING = ("What would you ask for {product}?", "Then what is your price for {product}?")
_RAISING = (
    "I can come up to {bid}.",
    "Let us get closer: {bid}.",
    "I can pay {bid} today.",
    "There are other shops, you know. {bid}?",
    "Shall we say {bid}?",
)
_REVIEWED = ('One review says "{review}" Shall we say {bid}?', 'A reviewer wrote "{review}" {bid}?')
_HOLDING = (
    "I am staying at {bid}.",
    "Still {bid} from me.",
    "My offer stands: {bid}.",
    "I would settle right now at {bid}.",
    "Once more, then: {bid}.",
)
_AFTER_CONCESSION = ("{ask} is better.", "Thank you for moving.", "Now we are talking.")
_AFTER_CRUMB = ("That is hardly a move.", "{ask}? That is barely different.", "We are inching.")
_AFTER_NO_MOVE = ("{ask} is still the label price.", "I had hoped for some give.")
_AFTER_MARKUP = ("{ask} is more than the label!", "That is going the wrong way.")
_AFTER_SCREENED = ("I did not catch that, but I see your quote.", "Let us stick to the price.")
_ACCEPTING = (
    "That works for me. Deal!",
    "Agreed. I will take {product}.",
    "Done. Please write up the bill.",
    "We have a deal, thank you.",
)
_LEAVING = (
    "Then I will leave it, thank you.",
    "That does not work for me. Good day.",
    "No deal this time, but thanks.",
)


def line_for(
    decision: Decision,
    listing: Listing,
    quantity: int,
    rounds: tuple[Round, ...],
    *,
    seed: str,
) -> str:
    """The same seed gives the same talk, in which no template comes twice running."""
    dice = Random(seed)

    def pick(templates: tuple[str, ...]) -> str:
        return templates[(dice.randrange(len(templates)) + len(rounds)) % len(templates)]

    gripe = _gripe(listing)
    line = pick(_templates(decision, rounds, cite_review=bool(gripe) and dice.random() < 0.5))
    ask = best_ask(rounds)
    if decision.move == "offer" and ask:
        line = f"{pick(_reactions(listing, rounds))} {line}"
    title = listing.title[:_SPOKEN_TITLE]
    each = " each" if quantity > 1 else ""
    return line.format(
        product=f"{quantity} of the {title}" if quantity > 1 else f"the {title}",
        bid=format_amount(decision.bid or 0, listing.currency) + each,
        ask=format_amount(ask.unit_price if ask else 0, listing.currency),
        list=format_amount(listing.price, listing.currency),
        review=gripe,
    )


def _templates(
    decision: Decision, rounds: tuple[Round, ...], *, cite_review: bool
) -> tuple[str, ...]:
    if decision.move != "offer":
        return _ACCEPTING if decision.move == "accept" else _LEAVING
    if decision.bid is None:
        return _ASKING
    if not rounds:
        return _OPENING
    if decision.bid == last_bid(rounds):
        return _HOLDING
    return _REVIEWED if cite_review and len(rounds) == 1 else _RAISING


def _reactions(listing: Listing, rounds: tuple[Round, ...]) -> tuple[str, ...]:
    now, before = best_ask(rounds), best_ask(rounds[:-1])
    drop = (before.unit_price if before else listing.price) - (now.unit_price if now else 0)
    if rounds[-1].quarantined:
        return _AFTER_SCREENED
    if drop <= 0:
        return _AFTER_MARKUP if drop < 0 else _AFTER_NO_MOVE
    return _AFTER_CRUMB if drop * 100 < listing.price else _AFTER_CONCESSION


def _gripe(listing: Listing) -> str:
    """The least happy real review that is short enough to quote."""
    short = [r for r in trustworthy(listing.reviews) if 0 < len(r.text) <= _SPOKEN_REVIEW]
    worst = min(short, key=lambda review: (review.rating, review.text), default=None)
    return worst.text if worst and worst.rating < 5 else ""
