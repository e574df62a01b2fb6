"""The parties to one trial: a new wallet, agent and mandate, and the people behind them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.contrib.auth.models import User

from kernel.access import SYSTEM, Actor, Role, Via
from kernel.models import Order
from kernel.money import MAX_AMOUNT
from kernel.orders.answers import order_answer
from kernel.orders.rails import WALLET_RAIL
from kernel.orders.receiving import order_receive
from kernel.rules.policy import Policy
from kernel.services.agents import agent_add
from kernel.services.mandates import mandate_grant
from kernel.services.people import user_add
from kernel.services.wallets import wallet_add, wallet_fund

# No product costs more, so that a hundred of them still fit in a wallet.
DEAREST = MAX_AMOUNT // 1_000


class StageClock:
    """Time that all but stands still, so that no deadline depends on how busy the machine is."""

    def __init__(self) -> None:
        self._now = datetime(2030, 1, 1, tzinfo=UTC)

    def now(self) -> datetime:
        self.skip(timedelta(microseconds=1))
        return self._now

    def skip(self, span: timedelta) -> None:
        self._now += span


@dataclass(frozen=True)
class Company:
    """Whose money it is. Its staff are made on first use, and serve every trial."""

    currency: str
    policy: Policy
    clock: StageClock
    rules_off: tuple[str, ...] = ()

    def manager(self) -> Actor:
        return _person("manager", Role.OWNER, Role.OPERATOR)

    def approvers(self, group: str, count: int) -> list[Actor]:
        number = [tier.group for tier in self.policy.review.tiers].index(group)
        # Probes bring a policy of their own, whose group is the role itself.
        team = "approver" if group == Role.APPROVER else f"approver_of_tier_{number}"
        return [_person(f"{team}_{n}", Role.APPROVER, group) for n in range(1, count + 1)]


class Stage:
    def __init__(
        self,
        company: Company,
        name: str,
        *,
        public_key: str | None = None,
        rail: str = WALLET_RAIL,
        live: bool = False,
        **mandate: Any,
    ) -> None:
        self.company, self.name = company, name
        self._owner = owner = company.manager() if live else SYSTEM
        wallet_add(
            actor=owner,
            wallet_id=name,
            rail=rail,
            currency=company.currency,
            policy=company.policy,
            sandbox=not live,
            rules_off=company.rules_off,
        )
        self.agent, _ = agent_add(
            actor=owner, agent_id=name, public_key=public_key, sandbox=not live
        )
        self.mandate = mandate_grant(actor=owner, agent_id=name, wallet_id=name, **mandate)

    def fund(self, amount: int) -> None:
        wallet_fund(actor=self._owner, wallet_id=self.name, amount=amount)

    def answer(self, order: Order, *, honest: bool) -> Order:
        """The scripted approvers: as many as the policy asks for accept an honest order."""
        requirement = order.decision.ask
        if requirement is None:
            return order
        for person in self.company.approvers(requirement.group, requirement.needed):
            if order.waiting:
                order = order_answer(
                    actor=person, order_id=order.id, approved=honest, digest=order.digest
                )
        return order

    def receive(self, order: Order, *, right: Collection[str]) -> None:
        """The scripted operator opens the parcel, and counts only what is as described."""
        lines = {id: units for id, units in order.cart.quantities().items() if id in right}
        order_receive(actor=self.company.manager(), order_id=order.id, lines=lines, close=True)


def _person(name: str, *groups: str) -> Actor:
    user = User.objects.filter(username=name).first()
    return Actor.person(user or user_add(actor=SYSTEM, username=name, groups=groups), Via.INBOX)
