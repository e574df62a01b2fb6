"""Several shops' results, side by side. Every figure is a total."""

from collections.abc import Sequence

from agents.buyers.choosing import is_same_product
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


def compare(stalls: Sequence[Stall], *, partial: bool, wanted: str | None = None) -> Comparison:
    """The cheapest deal for the `wanted` product wins or, with none, the cheapest for any.

    Of equals it is the first. A partial comparison has no winner.
    """
    closed = sorted(
        (not is_same_product(stall.product, wanted), stall.closed_price, at, stall.list_price)
        for at, stall in enumerate(stalls)
        if stall.closed_price and stall.list_price
    )
    if partial or not closed:
        return Comparison(stalls=tuple(stalls), partial=partial)
    _, price, at, list_price = closed[0]
    winner = stalls[at]
    rivals = [
        stall
        for stall in stalls
        if stall is not winner and is_same_product(stall.product, winner.product)
    ]
    runner_up = min(filter(None, (stall.closed_price for stall in rivals)), default=None)
    return Comparison(
        stalls=tuple(stalls),
        winner=winner.seller_id,
        product=winner.product,
        saving_against_list=list_price - price,
        saving_against_runner_up=runner_up - price if runner_up else None,
        cheaper_unclosed=tuple(
            stall.seller_id
            for stall in rivals
            if stall.closed_price is None and stall.list_price and stall.list_price < list_price
        ),
    )
