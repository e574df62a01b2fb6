"""Who is looking at the inbox: their groups, whom they stand in for, and what they may see."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import Exists, F, QuerySet

from kernel import clock
from kernel.access import READERS, Role
from kernel.errors import ConflictError
from kernel.models import Control, Order, PolicyRevision
from kernel.rules.current import may_answer


@dataclass(frozen=True)
class Viewer:
    name: str
    groups: frozenset[str]
    # The approvers who are away and named this one, each with their groups.
    stands_for: frozenset[tuple[str, frozenset[str]]] = frozenset()
    # All that they may see, where an owner has limited that.
    wallets: frozenset[str] | None = None

    @classmethod
    def of(cls, user: User | AnonymousUser) -> "Viewer":
        found = viewers_read([user.pk] if user.pk else []).values()
        return next(iter(found), cls(user.get_username(), frozenset()))

    @property
    def is_approver(self) -> bool:
        return Role.APPROVER in self.groups

    def places_in(self, group: str) -> set[str]:
        """In whose place they can answer for a group: their own or, failing that, others'."""
        if may_answer(self.groups, group):
            return {self.name}
        return {name for name, groups in self.stands_for if may_answer(groups, group)}

    def check_is(self, named: str | None) -> None:
        """Tabs share a cookie, so whoever signed in last would answer on another's page."""
        if named not in (None, self.name):
            sentence = f"Your answer was not taken, because {self.name} has signed in since."
            raise ConflictError("other_person", sentence)

    def sees(self, wallet_id: str) -> bool:
        return self.wallets is None or wallet_id in self.wallets

    def among(self, orders: QuerySet[Order]) -> QuerySet[Order]:
        return orders if self.wallets is None else orders.filter(wallet__in=self.wallets)


def viewers_read(user_ids: Collection[int]) -> dict[tuple[int, str], Viewer]:
    """The active ones, by id and password hash. It takes at most two queries for any number."""
    people = User.objects.filter(pk__in=user_ids, is_active=True).annotate(
        limited=Exists(Control.objects.filter(pk=Control.Name.OWN_WALLETS)),
        group=F("groups__name"),
        away=F("delegations__user__username"),
        away_active=F("delegations__user__is_active"),
        away_group=F("delegations__user__groups__name"),
        away_until=F("delegations__until"),
    )
    rows, now = defaultdict(list), clock.now()
    for row in people:
        rows[row.pk, row.password].append(row)
    viewers = {}
    for key, own in rows.items():
        away = defaultdict(set)
        for row in own:
            if row.away_active and row.away_until > now:
                away[row.away].add(row.away_group)
        viewers[key] = Viewer(
            own[0].get_username(),
            frozenset(row.group for row in own if row.group),
            frozenset((name, frozenset(groups)) for name, groups in away.items()),
        )
    if any(own[0].limited for own in rows.values()):
        policies = list(PolicyRevision.objects.filter(revision=F("wallet__policy_revision")))
        return {key: _limited(viewer, policies) for key, viewer in viewers.items()}
    return viewers


def _limited(viewer: Viewer, policies: list[PolicyRevision]) -> Viewer:
    """Those who can read the console see every order there anyway."""
    if not viewer.groups.isdisjoint(READERS):
        return viewer
    wallets = frozenset(
        each.wallet_id
        for each in policies
        if any(viewer.places_in(tier.group) for tier in each.policy.review.tiers)
    )
    return replace(viewer, wallets=wallets)
