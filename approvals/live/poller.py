"""Finding what has changed since the last look, and drawing each change once."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from approvals import messages
from approvals.board import Board
from approvals.cards.drawing import RECENT, Drawing, draw, draw_recent
from approvals.selectors import decided_orders
from approvals.viewers import Viewer
from kernel.models import Wallet

_AT_ONCE = 10
_FRESH_SECONDS = 30


@dataclass(frozen=True)
class News:
    drawings: dict[str, Drawing]
    recent: str | None


class Poller:
    """Remembers the inbox as it last was. One thread uses it at a time."""

    def __init__(self) -> None:
        self.board = Board.read()
        self._left = self.board.left
        self._decided = _recently_decided()
        self._recent = draw_recent()
        self._drawings: dict[str, Drawing] = {}
        # Changed orders that the next look will draw: a freeze can end thousands at once.
        self.backlog: list[str] = []
        # Cards whose order is as it was, but whose surroundings may not be. Oldest drawing first.
        self.outdated: list[str] = []

    def look(self) -> News | None:
        board, decided = Board.read(), _recently_decided()
        before, now = self.board.waiting, board.waiting
        changed = {id for id in before.keys() | now.keys() if before.get(id) != now.get(id)}
        changed |= {id for id, *_ in decided - self._decided}
        backlog = list(dict.fromkeys([*sorted(changed), *self.backlog]))
        drawings, self.backlog = self._draw(backlog[:_AT_ONCE]), backlog[_AT_ONCE:]
        recent = draw_recent() if decided != self._decided else None
        self.board, self._decided, self._recent = board, decided, recent or self._recent
        self._drawings = {id: each for id, each in self._drawings.items() if id in now}
        self._find_outdated()
        left_before, self._left = self._left, board.left
        return News(drawings, recent) if drawings or recent or left_before != board.left else None

    def touch_up(self) -> News | None:
        """Redraw a few outdated cards: related orders, last prices, who may approve."""
        if not self.outdated:
            return None
        before, drawings = self._drawings, self._draw(self.outdated[:_AT_ONCE])
        del self.outdated[:_AT_ONCE]
        changed = {id: each for id, each in drawings.items() if each.html != before[id].html}
        return News(changed, None) if changed else None

    def snapshot(self, viewer: Viewer) -> messages.Message:
        page = self.board.page_for(viewer, self.board.seen_by(viewer).waiting)
        self._draw(set(page) - self._drawings.keys())
        drawings = {id: self._drawings[id] for id in page if id in self._drawings}
        return messages.snapshot(self.board, viewer, drawings, self._recent)

    def _draw(self, order_ids: Collection[str]) -> dict[str, Drawing]:
        drawings = draw(order_ids) if order_ids else {}
        kept = {id: each for id, each in self._drawings.items() if id not in order_ids}
        self._drawings = kept | drawings
        return drawings

    def _find_outdated(self) -> None:
        drawn = {id: each.card.order.wallet for id, each in self._drawings.items()}
        wallets = Wallet.objects.filter(pk__in={wallet.pk for wallet in drawn.values()})
        today = set(wallets.values_list("pk", "balance", "held"))
        too_old = time.monotonic() - _FRESH_SECONDS
        self.outdated = [
            id
            for id, was in drawn.items()
            if (was.pk, was.balance, was.held) not in today or self._drawings[id].at < too_old
        ]


def _recently_decided() -> set[tuple[str, str, int, str]]:
    return set(decided_orders().values_list("id", "state", "refunded", "payout_state")[:RECENT])
