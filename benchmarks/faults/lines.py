"""What goes wrong between a caller and a service: it is slow, it is down, or its reply is lost."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import TypeVar

from benchmarks.faults.journal import Journal
from benchmarks.faults.plan import Spell

T = TypeVar("T")

# For each service, the calls that change something there, and what each is called in the results.
SENDS = {
    "PostgreSQL": {
        "payment": "commits that paid an order",
        "attempt": "commits about a payout's attempt",
        "commit": "other commits",
    },
    "Kavach": {
        "orders": "orders",
        "answer": "answers",
        "confirm": "payers' confirmations",
        "claim": "payout claims",
        "result": "payout results",
    },
    "the desk": {"batch": "batches", "read": "imports", "receive": "receipts", "refund": "refunds"},
    "bank": {"upload": "payment files"},
    "RazorpayX": {"payout": "payouts"},
    "Razorpay": {"create": "orders", "capture": "captures", "refund": "refunds"},
    "Stripe": {"create": "cards", "approval": "approvals of a charge"},
    "mail": {"purchase order": "purchase orders"},
    "webhooks": {"order.settled": "order.settled events"},
}
_SLOW_SECONDS = 0.5


def lost(service: str, call: str) -> str:
    return f"Replies lost from {service}: {SENDS[service][call]}"


def struck(spell: Spell) -> str:
    return f"Times that a service was {spell.trouble}: {spell.service}"


class Line:
    """The first send of each kind loses its reply, and then one in `every`: none is left to luck.

    `patience` is how many seconds the caller waits for a reply.
    """

    def __init__(
        self, service: str, journal: Journal, *, every: int = 20, patience: float = 0
    ) -> None:
        self.service, self.losing = service, True
        self._note, self._every, self._patience = journal.events.append, every, patience
        self._lock = threading.Lock()
        self._sent = Counter[str]()
        self._spells = deque[Spell]()
        self._trouble, self._until = "", 0.0

    def afflict(self, spell: Spell) -> None:
        self._spells.append(spell)

    def carry(self, call: str, act: Callable[[], T]) -> T | None:
        """The service's reply, or None if the caller gets none."""
        trouble, is_first = self._meet(call)
        if trouble:
            self._note(f"Calls that met a service: {trouble}")
        if trouble == "down":
            return None
        if trouble == "slow":
            # It begins with a send, which takes effect after its caller has given up.
            time.sleep(self._patience + 1 if is_first else _SLOW_SECONDS)
        reply = act()
        return None if self.loses(call) else reply

    def loses(self, call: str) -> bool:
        """Ask once the call has taken effect."""
        if call not in SENDS[self.service] or not self.losing:
            return False
        with self._lock:
            earlier = self._sent[call]
            self._sent[call] += 1
        if earlier % self._every:
            return False
        self._note(lost(self.service, call))
        return True

    def _meet(self, call: str) -> tuple[str, bool]:
        """The trouble that a call meets now, and whether it is the first to."""
        with self._lock:
            if time.monotonic() < self._until:
                return self._trouble, False
            is_send = call in SENDS[self.service]
            if not self._spells or (self._spells[0].trouble == "slow" and not is_send):
                return "", False
            spell = self._spells.popleft()
            self._trouble, self._until = spell.trouble, time.monotonic() + spell.seconds
        self._note(struck(spell))
        return spell.trouble, True
