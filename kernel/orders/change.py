"""One transaction's worth of change to one order: the only code that holds, pays or releases.

Steps are taken in memory, each with its audit event. `save` then works out the net effect on the
wallet, mandate, errand and stock from the state before and the state after, so an order that goes
from draft to settled at once writes each row once.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from django.db import models, transaction

from kernel import clock, ledger
from kernel.access import Actor
from kernel.audit.chains import Chain, chain_name
from kernel.formats import jws
from kernel.formats.claims import ReceiptClaims
from kernel.keys import keyring
from kernel.models import Hold, LedgerEntry, Notice, Order, OrderLine, State
from kernel.models.ledger import payee_account, wallet_account
from kernel.models.orders import HOLDING, UNPAID
from kernel.orders.damage import DamagedOrderError
from kernel.signals import order_changed
from kernel.store import counters, locks, sql

NEXT_STATES: dict[str, Collection[State]] = {
    State.DRAFT: {State.RESERVED, State.REFUSED},
    State.RESERVED: {State.AUTHORIZED, State.AWAITING_APPROVAL},
    State.AWAITING_APPROVAL: {State.AUTHORIZED, *UNPAID},
    State.AUTHORIZED: {State.SETTLED, State.REFUSED, State.EXPIRED, State.CANCELLED},
}

_PAID = {State.SETTLED}
_LINE_STATUS: dict[str, OrderLine.Status] = {
    State.AWAITING_APPROVAL: OrderLine.Status.WAITING,
    State.AUTHORIZED: OrderLine.Status.BOUGHT,
    State.SETTLED: OrderLine.Status.BOUGHT,
    State.DENIED: OrderLine.Status.DENIED,
}


class IllegalMoveError(Exception):
    """A fault in Kavach, never in a request."""


class OrderChange:
    """Use it inside a transaction that holds the wallet's lock and read the order under it."""

    def __init__(self, order: Order, actor: Actor, now: datetime) -> None:
        self.order = order
        self.actor = actor
        self.now = now
        self._state_before = order.state
        self._unreviewed_before = _unreviewed(order)
        self._digest_before = order.digest
        self._refunded_before = order.refunded
        self._is_new = order.state == State.DRAFT
        self._entries: list[LedgerEntry] = []
        self._budget_back = 0
        self._units_back: Mapping[str, int] = {}
        name = chain_name("order", order.id)
        self._chain = Chain(name) if self._is_new else Chain.resume(name)

    def note(self, action: str, /, **data: object) -> None:
        """Record something that leaves the state as it is."""
        self._chain.add(action, self.actor, self.now, **data)

    def move(self, state: State, /, **data: object) -> None:
        order = self.order
        if state not in NEXT_STATES.get(order.state, ()):
            raise IllegalMoveError(f"{order.id} cannot go from {order.state} to {state}")
        order.state, order.changed_at = state, self.now
        if state in UNPAID:
            order.unreviewed = False
        self.note(f"order.{state.lower()}", state=state, **data)

    def end(self, state: State, ending: str, /, **data: object) -> None:
        """End it unpaid for a reason that is not a rule's, which the agent is told."""
        self.order.ending = ending
        self.move(state, ending=ending, **data)

    def settle(self, *entries: LedgerEntry, **data: object) -> None:
        """Pay. An outside rail passes the entries that tell its own story of the money."""
        order = self.order
        self._entries += entries or [
            self.entry(
                LedgerEntry.Kind.PAYMENT,
                debit=wallet_account(order.wallet_id),
                credit=payee_account(order.payee),
            )
        ]
        self.move(State.SETTLED, entries=[entry.record() for entry in self._entries], **data)
        order.receipt = self._receipt()

    def entry(
        self,
        kind: str,
        *,
        debit: str,
        credit: str,
        amount: int | None = None,
        cause: str = "",
        currency: str = "",
    ) -> LedgerEntry:
        """An entry of this order: unless told otherwise, for its total and caused by it."""
        order = self.order
        return ledger.entry(
            kind,
            cause or order.id,
            debit=debit,
            credit=credit,
            amount=order.total if amount is None else amount,
            currency=currency or order.currency,
            wallet_id=order.wallet_id,
            order_id=order.id,
            at=self.now,
        )

    def post(self, action: str, /, *entries: LedgerEntry, **data: object) -> None:
        """Book money that moves after the order has ended, such as a refund."""
        self._entries += entries
        self.note(action, entries=[entry.record() for entry in entries], **data)

    def restore_budget(self, amount: int) -> None:
        """Let the mandate and the errand spend again what was paid for goods that never came."""
        self._budget_back += amount

    def restock(self, units: Mapping[str, int]) -> None:
        self._units_back = units

    def save(self, *, untracked: Collection[str] = ()) -> None:
        """Write it all. `untracked` names products known to have no stock to count down."""
        order = self.order
        if not self._is_new:
            self._update_order()
            self._update_hold_and_lines()
        notice = Notice(order_id=order.id, kind=self._notice_kind(), created_at=self.now)
        ledger.post(
            order.wallet_id,
            self._entries,
            held=self._growth(order.total, HOLDING),
            unreviewed=_unreviewed(order) - self._unreviewed_before,
            with_rows=[*self._first_rows(), notice, *self._chain.take_new_rows()],
            with_updates=list(self._budget_updates()),
        )
        # Last, because other wallets' orders wait for these products until this commits.
        self._move_stock(untracked)
        transaction.on_commit(lambda: order_changed.send_robust(Order, order=order))

    def _update_order(self) -> None:
        order = self.order
        loaded = vars(order)  # a column that was deferred has not been changed
        values = {name: loaded[name] for name in _CHANGEABLE if name in loaded}
        if not Order.objects.filter(pk=order.pk, state=self._state_before).update(**values):
            raise sql.ContendedError

    def _update_hold_and_lines(self) -> None:
        order = self.order
        if order.state == self._state_before:
            return
        if not Hold.objects.filter(order=order, status=Hold.Status.OPEN).update(**self._hold()):
            raise DamagedOrderError(order.id)
        order.goods.update(**self._line())

    def _first_rows(self) -> Iterator[models.Model]:
        """A new order and, if it got as far as a hold, that hold and its lines."""
        order = self.order
        if not self._is_new:
            return
        yield order
        if order.state == State.REFUSED:
            return
        yield Hold(order_id=order.id, amount=order.total, created_at=self.now, **self._hold())
        for product_id, quantity in order.cart.quantities().items():
            yield OrderLine(
                order_id=order.id,
                wallet_id=order.wallet_id,
                product_id=product_id,
                quantity=quantity,
                **self._line(),
            )

    def _hold(self) -> dict[str, object]:
        order = self.order
        return {"status": _hold_status(order.state), "ended_at": self.now if order.final else None}

    def _line(self) -> dict[str, object]:
        status = _LINE_STATUS.get(self.order.state, OrderLine.Status.DROPPED)
        return {"status": status, "changed_at": self.now}

    def _growth(self, amount: int, states: Collection[State]) -> int:
        """What this change adds to a sum that counts `amount` while the order is in `states`."""
        before = amount if self._state_before in states else 0
        after = amount if self.order.state in states else 0
        return after - before

    def _budget_updates(self) -> Iterator[sql.Statement]:
        order = self.order
        held, spent = self._growth(order.total, HOLDING), self._growth(order.charged, _PAID)
        spent -= self._budget_back
        if order.period:
            # Every refund goes back to the period, and not only those for missing goods.
            net = self._growth(order.charged, _PAID) - (order.refunded - self._refunded_before)
            if held or net:
                yield counters.period_update(order.mandate_id, order.period, held=held, spent=net)
        elif held or spent:
            yield counters.mandate_update(order.mandate_id, held=held, spent=spent)
        if held or spent or self._is_new:
            yield counters.errand_update(
                order.errand_id, committed=held + spent, operations=1 if self._is_new else 0
            )

    def _move_stock(self, untracked: Collection[str]) -> None:
        if self.order.state == self._state_before and not self._units_back:
            return
        for product_id, units in sorted(self.order.cart.quantities().items()):
            reserved, sold = self._growth(units, HOLDING), self._growth(units, _PAID)
            sold -= self._units_back.get(product_id, 0)
            # Units are set aside even where stock is untracked, as tracking may start meanwhile.
            if reserved or (sold and product_id not in untracked):
                sql.write([], [counters.stock_update(product_id, reserved=reserved, sold=sold)])

    def _notice_kind(self) -> Notice.Kind:
        if self.order.digest != self._digest_before:
            return Notice.Kind.REQUESTED
        if self.order.final and self.order.state != self._state_before:
            return Notice.Kind.ENDED
        return Notice.Kind.CHANGED

    def _receipt(self) -> str:
        order, ring = self.order, keyring()
        return ring.signer.sign(
            ReceiptClaims(
                aud=ring.origin,
                sub=order.agent_id,
                order=order.id,
                seller=order.seller_id,
                total=order.charged,
                currency=order.currency,
                payment_hash=jws.digest(order.payment_token),
                rail=order.rail,
                sandbox=order.sandbox,
                chain=self._chain.name,
                seq=self._chain.seq,
                head=self._chain.head,
                iat=int(self.now.timestamp()),
            )
        )


@contextmanager
def changing(order_id: str, actor: Actor) -> Iterator[OrderChange]:
    """One transaction on one order, read under its wallet's lock. Save what you change."""
    with transaction.atomic():
        yield OrderChange(locks.lock_order(order_id), actor, clock.now())


# An order's cart and parties never change; only these do.
_CHANGEABLE = (
    "state",
    "decision_json",
    "rules",
    "ending",
    "unreviewed",
    "shown_json",
    "digest",
    "deadline",
    "tier",
    "rail_reference",
    "purchase_order",
    "pay_by",
    "shop_reference",
    "uncharged",
    "receipt",
    "refunded",
    "payout_state",
    "changed_at",
)


def _unreviewed(order: Order) -> int:
    return order.total - order.uncharged if order.unreviewed else 0


def _hold_status(state: str) -> Hold.Status:
    if state in HOLDING:
        return Hold.Status.OPEN
    return Hold.Status.CAPTURED if state == State.SETTLED else Hold.Status.RELEASED
