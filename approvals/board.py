"""All that is waiting, read cheaply enough to do on every change, and what a person may do."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import F
from pydantic import ValidationError

from kernel.access import Role, groups_of
from kernel.models import Answer, Mandate, State
from kernel.models.mandates import periods_prefetch
from kernel.money import format_amount
from kernel.orders.waiting import waiting_orders
from kernel.rules.current import may_answer
from kernel.rules.verdicts import ApprovalRequirement, Decision

PAGE = 50


@dataclass(frozen=True)
class Viewer:
    name: str
    groups: frozenset[str]

    @classmethod
    def of(cls, user: User | AnonymousUser) -> "Viewer":
        return cls(user.get_username(), groups_of(user))

    @property
    def is_approver(self) -> bool:
        return Role.APPROVER in self.groups


class Access(StrEnum):
    """What a page offers a person. The kernel checks again when they answer."""

    OPEN = "open"
    BARRED = "barred"  # they granted the mandate, so they may only deny
    ANSWERED = "answered"
    OTHERS = "others"  # it is for another group
    CLOSED = "closed"


@dataclass(frozen=True)
class Waiting:
    """A waiting order in brief. While this stays equal, nothing has happened to the order."""

    decision: Decision
    digest: str
    # Those who have answered the terms as they now stand.
    answered_by: frozenset[str]

    @property
    def requirement(self) -> ApprovalRequirement | None:
        return self.decision.ask

    def access(self, viewer: Viewer) -> Access:
        if self.requirement is None or not may_answer(viewer.groups, self.requirement.group):
            return Access.OTHERS
        if viewer.name in self.answered_by:
            return Access.ANSWERED
        return Access.BARRED if viewer.name == self.requirement.barred else Access.OPEN


@dataclass(frozen=True)
class Board:
    """The waiting orders by id, nearest deadline first."""

    waiting: dict[str, Waiting]

    @classmethod
    def read(cls) -> "Board":
        rows = list(waiting_orders().values_list("id", "decision_json", "digest"))
        answered = defaultdict(set)
        if rows:
            answers = Answer.objects.filter(
                order__state=State.AWAITING_APPROVAL, digest=F("order__digest")
            )
            for order_id, name in answers.order_by().values_list("order_id", "by"):
                answered[order_id].add(name)
        return cls(
            {
                id: Waiting(decision, digest, frozenset(answered[id]))
                for id, text, digest in rows
                if (decision := _decision(text))
            }
        )

    @cached_property
    def left(self) -> dict[str, str]:
        """What each mandate and wallet has left. A page writes it on all its cards at once."""
        mandates = Mandate.objects.filter(pk__in=waiting_orders().values("mandate"))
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
