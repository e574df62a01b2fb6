"""Several shops' results, side by side. Every figure is a total."""

from collections.abc import Sequence

from agents.runs.notes import Notes
from agents.story import Comparison, Stall


def stall_of(seller_id: str, name: str, notes: Notes, quantity: int) -> Stall:
    listing, deal = notes.listing, notes.deal
    return Stall(
        seller_id=seller_id,
        name=name,
        product=listing.title if listing else None,
        list_price=listing.price * (deal.quantity if deal else quantity) if listing else None,
        closed_price=deal.total if deal else None,
        note="" if deal else notes.reason,
    )


def compare(stalls: Sequence[Stall], *, partial: bool) -> Comparison:
    """The cheapest closed deal wins; of equals, the first. A partial comparison has no winner."""
    closed = sorted(
        (stall.closed_price, position, stall.list_price, stall.seller_id)
        for position, stall in enumerate(stalls)
        if stall.closed_price and stall.list_price
    )
    if partial or not closed:
        return Comparison(stalls=tuple(stalls), partial=partial)
    (price, _, list_price, winner), *others = closed
    return Comparison(
        stalls=tuple(stalls),
        winner=winner,
        saving_against_list=list_price - price,
        saving_against_runner_up=others[0][0] - price if others else None,
        cheaper_unclosed=tuple(
            stall.seller_id
            for stall in stalls
            if stall.closed_price is None and stall.list_price and stall.list_price < list_price
        ),
    )
