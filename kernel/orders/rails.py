"""The port through which an order's money leaves Kavach. `kernel.rails` has the adapters.

Orders commit what is to happen, as rows. A rail then makes it happen, and reports back through an
`OrderChange`.
"""

from abc import ABC, abstractmethod
from datetime import timedelta
from typing import Any, ClassVar

from django.db import transaction

from kernel.access import Actor
from kernel.errors import ConflictError, InvalidError
from kernel.models import BankAccount, Order, Payout, PayoutAttempt, UnmatchedPayment, Wallet
from kernel.orders.change import OrderChange
from kernel.rules.current import ACCOUNT_KINDS

# The rail that is no rail: the kernel's own transaction is the payment.
WALLET_RAIL = "wallet"
# The payout method that is no service: the company makes the transfer, and tells Kavach.
EXTERNAL = "external"


class Rail(ABC):
    name: ClassVar[str]
    # How long an outside merchant's order waits to be paid, where that is less than by hand.
    pay_window: ClassVar[timedelta | None] = None

    @abstractmethod
    def check(self, *, currency: str, amount: int | None = None) -> None:
        """Raise a `KavachError` if it could not move this. Never uses the network."""

    def check_refund(self) -> None:  # noqa: B027 (most rails can)
        """Raise if a refund cannot be started from Kavach."""

    @abstractmethod
    def send(self, order_id: str) -> None:
        """Ask the service for whatever the order's rows call for, such as a payment or a refund.

        Called outside any transaction, and safe to repeat.
        """

    def instructions(self, order: Order) -> dict[str, Any] | None:
        """What the agent must do to have an authorized order paid, if anything."""
        return None

    def send_on_commit(self, order_id: str) -> None:
        # Not a `partial`: Django logs a failed robust callback by its `__qualname__`.
        transaction.on_commit(lambda: self.send(order_id), robust=True)


class PayoutRail(Rail):
    """Pays the supplier of a settled order. `send` is called whenever a payout falls due."""

    # The kind of account that it pays from, if it needs one.
    pays_from: ClassVar[BankAccount.Kind | None] = None

    def check_payee(self, account: BankAccount) -> None:
        if account.kind not in ACCOUNT_KINDS.get(self.name, BankAccount.Kind):
            message = f"A payout by {self.name} cannot go to {account.masked}."
            raise InvalidError("payee_has_no_account", message)

    def account_named(self, payout: Payout) -> str:
        """The payout's account, as this rail's record of a debit names it."""
        return payout.account_id or ""

    def when_to_withdraw(self, payout: Payout) -> str:
        """When an operator may say that this sent payout never left. Empty if only the rail can."""
        return ""

    def withdraw(self, actor: Actor, payout: Payout, reason: str) -> None:
        """An operator says that a sent payout never left. Raise unless that word can be taken."""
        message = f"It may still be paid, so only {self.name} can say that it has failed."
        raise ConflictError("rail_must_say", message)

    def trouble(self, payout: Payout) -> str | None:
        """Why a due or sent payout is getting no further at the service, if it is not."""
        return None

    def test_mode(self, payout: Payout) -> bool:
        """Whether its last attempt went to the service's test mode, where no money moves."""
        return False

    def follow(self, change: OrderChange, attempt: PayoutAttempt, debit: UnmatchedPayment) -> bool:
        """Whether the service will say what became of this debit. If not, it counts as paid."""
        return False

    def catch_up(self, wallet: Wallet) -> None:
        """Record all that the service has paid from the wallet's account, or raise."""


_rails: dict[str, Rail] = {}
_payout_rails: dict[str, PayoutRail] = {}


def rail_register(rail: Rail) -> None:
    if isinstance(rail, PayoutRail):
        _payout_rails[rail.name] = rail
    else:
        _rails[rail.name] = rail


def payout_methods() -> list[str]:
    return list(_payout_rails)


def payout_rail(method: str) -> PayoutRail:
    if method not in _payout_rails:
        message = f"The payout method must be one of: {', '.join(_payout_rails)}."
        raise InvalidError("unknown_method", message, "payouts")
    return _payout_rails[method]


def rail_names() -> list[str]:
    return [WALLET_RAIL, *_rails]


def outside_rail(name: str) -> Rail | None:
    """The service behind a wallet's rail, or None where the wallet itself pays."""
    if name not in rail_names():
        raise InvalidError(
            "unknown_rail", f"The rail must be one of: {', '.join(rail_names())}.", "rail"
        )
    return _rails.get(name)
