"""What a page is sent, over its socket or in reply to a request."""

import time
from collections.abc import Mapping

from approvals.board import Board
from approvals.cards.drawing import Drawing, draw_recent
from approvals.selectors import decided_orders
from approvals.viewers import Viewer

Message = dict[str, object]


def ping() -> Message:
    """The server's clock, which counts deadlines down where the reader's own is wrong."""
    return {"type": "ping", "now": time.time_ns() // 1_000_000}


def changed(
    board: Board, viewer: Viewer, drawings: Mapping[str, Drawing], recent: str | None = None
) -> Message:
    board = board.seen_by(viewer)
    if viewer.wallets is not None:  # what was drawn once for everybody holds too much
        drawings = {
            id: each for id, each in drawings.items() if viewer.sees(each.card.order.wallet_id)
        }
        recent = recent and draw_recent(viewer.among(decided_orders()))
    return ping() | {
        "type": "changed",
        "viewer": viewer.name,
        "left": board.left,
        "count": len(board.open_to(viewer)),
        "waiting": len(board.waiting),
        "cards": [each.for_page(board.access(id, viewer)) for id, each in drawings.items()],
        "recent": recent,
    }


def snapshot(board: Board, viewer: Viewer, drawings: Mapping[str, Drawing], recent: str) -> Message:
    return changed(board, viewer, drawings, recent) | {"type": "snapshot"}
