"""All that is waiting, read cheaply enough to do on every change, and what a person may do."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

from django.db.models import F
from pydantic import ValidationError

from approvals.viewers import Viewer
from kernel.models import Answer, Mandate, State
from kernel.models.mandates import periods_prefetch
from kernel.money import format_amount
from kernel.orders.waiting import waiting_orders
from kernel.rules.verdicts import ApprovalRequirement, Decision

PAGE = 50


class Access(StrEnum):
    """What a page offers a person. The kernel checks again when they answer."""

    OPEN = "open"
    BARRED = "barred"  # they granted the mandate or added to it, so they may only deny
    ANSWERED = "answered"
    OTHERS = "others"  # it is for another group
    CLOSED = "closed"


@dataclass(frozen=True)
class Waiting:
    """A waiting order in brief. While this stays equal, nothing has happened to the order."""

    decision: Decision
    digest: str
    # Those who have answered the terms as they now stand, themselves or by a delegate.
    answered_by: frozenset[str]
    wallet_id: str

    @property
    def requirement(self) -> ApprovalRequirement | None:
        return self.decision.ask

    def access(self, viewer: Viewer) -> Access:
        if self.requirement is None or not (places := viewer.places_in(self.requirement.group)):
            return Access.OTHERS
        if viewer.name in self.answered_by or places <= self.answered_by:
            return Access.ANSWERED
        barred = self.requirement.grantors
        is_barred = viewer.name in barred or places - self.answered_by <= barred
        return Access.BARRED if is_barred else Access.OPEN


@dataclass(frozen=True)
class Board:
    """The waiting orders by id, nearest deadline first."""

    waiting: dict[str, Waiting]
    # Those that it is limited to, if any.
    wallets: frozenset[str] | None = None

    @classmethod
    def read(cls) -> "Board":
        rows = list(waiting_orders().values_list("id", "decision_json", "digest", "wallet"))
        decisions = {id: _decision(text) for id, text, *_ in rows}
        answered = defaultdict[str, set[str]](set)
        if rows:
            answers = Answer.objects.filter(
                order__state=State.AWAITING_APPROVAL, digest=F("order__digest")
            )
            named = answers.order_by().values_list("order_id", "by", "on_behalf_of")
            for order_id, name, away in named:
                counts = (decision := decisions.get(order_id)) and name in decision.approved_by
                answered[order_id] |= {name, away} if away and counts else {name}
        return cls(
            {
                id: Waiting(decision, digest, frozenset(answered[id]), wallet_id)
                for id, _, digest, wallet_id in rows
                if (decision := decisions[id])
            }
        )

    def seen_by(self, viewer: Viewer) -> "Board":
        if viewer.wallets == self.wallets:
            return self
        seen = {id: each for id, each in self.waiting.items() if viewer.sees(each.wallet_id)}
        return Board(seen, viewer.wallets)

    @cached_property
    def left(self) -> dict[str, str]:
        """What each mandate and wallet has left. A page writes it on all its cards at once."""
        mandates = Mandate.objects.filter(pk__in=waiting_orders().values("mandate"))
        if self.wallets is not None:
            mandates = mandates.filter(wallet__in=self.wallets)
        mandates = mandates.select_related("wallet")
        periods_prefetch(mandates)
        left = {}
        for mandate in mandates:
            wallet = mandate.wallet
            left[f"mandate:{mandate.id}"] = format_amount(mandate.remaining, wallet.currency)
            for period in mandate.periods.all() if mandate.every else ():
                if period.held:  # an order waits in the period in which it was placed
                    key = f"mandate:{mandate.id}:{period.first_day}"
                    left[key] = format_amount(period.remaining, wallet.currency)
            left[f"wallet:{wallet.id}"] = format_amount(wallet.available, wallet.currency)
        return left

    def access(self, order_id: str, viewer: Viewer) -> Access:
        order = self.waiting.get(order_id)
        return order.access(viewer) if order else Access.CLOSED

    def open_to(self, viewer: Viewer) -> list[str]:
        return [id for id, each in self.waiting.items() if each.access(viewer) is Access.OPEN]

    def page_for(
        self, viewer: Viewer, among: Collection[str], size: int | None = None
    ) -> list[str]:
        """Other people's orders only fill the room that the viewer's own leave."""
        own_first = sorted(among, key=lambda id: self.access(id, viewer) is not Access.OPEN)
        chosen = set(own_first[: size or PAGE])
        return [id for id in among if id in chosen]


@lru_cache(maxsize=4096)
def _decision(text: str) -> Decision | None:
    """None for a row that was tampered with: the audit names it, and every page must still open."""
    try:
        return Decision.model_validate_json(text)
    except ValidationError:
        return None
