"""Run the rules on an order, record why, and do what they say."""

from collections.abc import Callable
from typing import TypeVar

from django.db import IntegrityError, transaction

from kernel.clock import from_micros
from kernel.errors import UnavailableError
from kernel.formats import jws
from kernel.formats.events import canonical
from kernel.models import Order, State
from kernel.orders.change import OrderChange
from kernel.orders.gather import gather_facts
from kernel.orders.rails import outside_rail
from kernel.rules.current import VERSION, ApprovalTerms, Facts, Verdict, decide
from kernel.rules.verdicts import ApprovalRequirement
from kernel.store.decision_inputs import DecisionInputs
from kernel.store.sql import ContendedError

T = TypeVar("T")

_ATTEMPTS = 5


def deciding(work: Callable[[], T]) -> T:
    """Run `work` in a transaction, and again if another wallet's order won a race against it.

    The wallet's lock does not cover stock or an agent's idempotency keys. Starting over, rather
    than patching the outcome, keeps each recorded decision true to its recorded facts.
    """
    for _ in range(_ATTEMPTS):
        try:
            with transaction.atomic():
                return work()
        except ContendedError:
            continue
        except IntegrityError as error:
            if "order_key_once" not in str(error):
                raise
    raise UnavailableError("contended", "Other orders keep changing this one's facts; try again.")


def judge(change: OrderChange, standing: DecisionInputs) -> None:
    """Decide a draft or a waiting order, carry the decision out and save the change."""
    order = change.order
    facts = gather_facts(order, standing, change.now)
    decision = decide(facts, standing.policy)
    attach(order, decision)
    change.note(
        "order.decided",
        rules_version=VERSION,
        policy_revision=standing.policy_revision,
        policy=standing.policy,
        facts=facts,
        decision=decision,
    )
    if decision.outcome == "refuse":
        change.move(State.REFUSED)
    else:
        _carry_out(change, facts, decision)
    change.save(untracked={each.id for each in facts.products if each.available is None})


def attach(order: Order, decision: Verdict) -> None:
    order.decision_json = canonical(decision)
    named = dict.fromkeys(each.rule for each in (*decision.violations, *decision.reasons))
    if order.digest:
        named["GR-12"] = None
    order.rules = "".join(f"|{rule}" for rule in named if rule) + ("|" if any(named) else "")


def _carry_out(change: OrderChange, facts: Facts, decision: Verdict) -> None:
    order = change.order
    rail = outside_rail(order.rail)
    if order.state == State.DRAFT:
        if rail:
            rail.check(currency=order.currency, amount=order.total)
        change.move(State.RESERVED, amount=order.total, units=order.cart.quantities())
        if decision.ask:
            reasons = [reason.code for reason in decision.reasons]
            _ask(change, ApprovalTerms.of(order.id, facts, reasons), decision.ask)
    if decision.outcome == "allow":
        order.unreviewed = not decision.approved_by
        change.move(State.AUTHORIZED, approved_by=decision.approved_by)
        if rail:
            rail.send_on_commit(order.id)
        else:
            change.settle()


def _ask(change: OrderChange, shown: ApprovalTerms, ask: ApprovalRequirement) -> None:
    order = change.order
    order.shown_json = canonical(shown)
    order.digest = jws.digest(order.shown_json)
    order.deadline = from_micros(ask.deadline)
    change.move(
        State.AWAITING_APPROVAL, shown=order.shown_json, digest=order.digest, deadline=ask.deadline
    )
