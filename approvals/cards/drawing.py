"""Cards as HTML. A drawing is the same for every reader, so one serves all open inboxes."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from approvals.board import Access
from approvals.cards.batch import Batch
from approvals.cards.card import Card
from approvals.selectors import decided_orders, escalated_orders, is_readable
from kernel import clock
from kernel.models import Order
from kernel.models.mandates import periods_prefetch

RECENT = 6


@dataclass(frozen=True)
class Drawing:
    card: Card
    html: SafeString
    at: float = field(default_factory=time.monotonic)

    @property
    def step(self) -> int:
        """Grows as the order moves on, so that a page can ignore news that was overtaken."""
        order = self.card.order
        stage = 2 if order.final else 0 if order.waiting else 1
        return stage * 1_000 + len(self.card.answers)

    def for_page(self, access: Access) -> dict[str, object]:
        card, order = self.card, self.card.order
        return {
            "id": order.id,
            "state": order.state,
            "step": self.step,
            "digest": order.digest,
            # Terms change only by gaining a reason, so this tells the newer of two digests.
            "revision": len(card.shown.reasons) if card.shown else 0,
            "standing": access if order.waiting else Access.CLOSED,
            "deadline": clock.to_micros(order.deadline or order.created_at) // 1_000,
            "failed": card.outcome.failed,
            "news": f"{card.headline}. {card.outcome.sentence}",
            "path": card.path,
            "html": self.html,
        }


def cards_of(orders: QuerySet[Order]) -> list[Card]:
    return _cards(_loaded(orders))


def cards_page(orders: QuerySet[Order], size: int) -> tuple[list[Card], str | None]:
    """The first cards and, if more orders follow, the id to go on from."""
    rows = list(_loaded(orders)[: size + 1])
    return _cards(rows[:size]), rows[size - 1].id if rows[size:] else None


def _cards(orders: Iterable[Order]) -> list[Card]:
    """Orders that cannot be read are left out."""
    readable = list(filter(is_readable, orders))
    periods_prefetch(order.mandate for order in readable if order.waiting)
    batch = Batch(readable)
    return [Card(order, batch) for order in readable]


def _loaded(orders: QuerySet[Order]) -> QuerySet[Order]:
    loaded = orders.select_related(
        "seller__account__bank_account", "errand", "mandate", "ship_to", "fulfilment"
    )
    return loaded.prefetch_related("answers")


def draw(order_ids: Collection[str], *, in_full: bool = False) -> dict[str, Drawing]:
    """The background is half of a card's cost and is seldom opened, so lists go without it."""
    orders = escalated_orders().filter(pk__in=order_ids)
    drawings = {}
    for card in cards_of(orders.prefetch_related("wallet")):
        html = render_to_string("inbox/card.html", {"card": card, "in_full": in_full})
        drawings[card.order.id] = Drawing(card, html)
    return drawings


def draw_recent(among: QuerySet[Order] | None = None) -> SafeString:
    orders = decided_orders() if among is None else among
    return render_to_string("inbox/decided.html", {"cards": cards_of(orders[:RECENT])})
