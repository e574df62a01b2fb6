"""Run the rules on an order, record why, and do what they say."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from django.db import IntegrityError, transaction

from kernel.clock import SECOND, from_micros, to_micros
from kernel.formats import jws
from kernel.formats.events import canonical
from kernel.models import Order, Period, State
from kernel.orders.admission import check_refused_draft
from kernel.orders.at_shop import PAY_WINDOW
from kernel.orders.change import OrderChange
from kernel.orders.damage import StillContendedError
from kernel.orders.gather import gather_facts, with_history
from kernel.orders.rails import outside_rail, payout_rail
from kernel.orders.settlement import order_settle
from kernel.rules.current import VERSION, ApprovalTerms, Facts, Verdict, decide
from kernel.rules.v2.facts import MandateFacts
from kernel.rules.verdicts import Decision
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
    raise StillContendedError


@dataclass(frozen=True)
class Judgement:
    """What the rules make of an order, before anything is recorded or done."""

    inputs: DecisionInputs
    facts: Facts
    verdict: Verdict

    def differs_from(self, order: Order) -> bool:
        """Whether a waiting order's card would read differently, but for figures that drift."""
        return _gist(self.verdict) != _gist(order.decision) or self.has_unseen_reason

    @property
    def has_unseen_reason(self) -> bool:
        shown = self.facts.request.reasons if self.facts.request else ()
        return any(reason.code not in shown for reason in self.verdict.reasons)


def _gist(verdict: Verdict | Decision) -> tuple[object, ...]:
    ask = verdict.ask
    return (
        verdict.outcome,
        [(reason.code, reason.observed is None) for reason in verdict.reasons],
        ask and (ask.group, ask.needed, ask.grantors, ask.tier, ask.raised_by),
        verdict.approved_by,
    )


def weigh(order: Order, inputs: DecisionInputs, now: datetime) -> Judgement:
    """An order that needs nobody never reads the history that bears only on asking people."""
    facts = gather_facts(order, inputs, now)
    if not order.waiting:
        verdict = decide(facts, inputs.policy)
        if verdict.ask is None:
            return Judgement(inputs, facts, verdict)
    facts = with_history(facts, order, inputs.policy.review, now)
    return Judgement(inputs, facts, decide(facts, inputs.policy))


def judge(change: OrderChange, standing: DecisionInputs) -> None:
    """Decide a draft or a waiting order, carry the decision out and save the change."""
    carry_out(change, weigh(change.order, standing, change.now))


def carry_out(change: OrderChange, judgement: Judgement) -> None:
    inputs, facts, verdict = judgement.inputs, judgement.facts, judgement.verdict
    attach(change.order, verdict)
    if verdict.outcome == "refuse" and change.order.state == State.DRAFT:
        check_refused_draft(change.order)
    change.note(
        "order.decided",
        rules_version=VERSION,
        policy_revision=inputs.policy_revision,
        policy=inputs.policy,
        facts=facts,
        decision=verdict,
    )
    if verdict.outcome == "refuse":
        change.move(State.REFUSED)
    else:
        _advance(change, judgement)
    change.save(untracked={each.id for each in facts.products if each.available is None})


def attach(order: Order, decision: Verdict) -> None:
    order.decision_json = canonical(decision)
    if decision.ask:
        order.tier = decision.ask.tier
    named = dict.fromkeys(each.rule for each in (*decision.violations, *decision.reasons))
    if order.digest:
        named["GR-12"] = None
    order.rules = "".join(f"|{rule}" for rule in named if rule) + ("|" if any(named) else "")


def _advance(change: OrderChange, judgement: Judgement) -> None:
    order, decision = change.order, judgement.verdict
    rail = outside_rail(order.rail)
    if order.state == State.DRAFT:
        if rail:
            rail.check(currency=order.currency, amount=order.total)
        if method := judgement.facts.wallet.payouts:
            payout_rail(method).check(currency=order.currency, amount=order.total)
        _open_period(judgement.facts.mandate)
        change.move(State.RESERVED, amount=order.total, units=order.cart.quantities())
    if decision.ask and judgement.has_unseen_reason:
        _ask(change, judgement, deadline=decision.ask.deadline)
    if decision.outcome == "allow":
        order.unreviewed = not decision.approved_by
        _authorize(change, judgement, window=(rail and rail.pay_window) or PAY_WINDOW)
        if rail:
            rail.send_on_commit(order.id)
        elif not order.outside:
            order_settle(change, judgement.facts, judgement.inputs.seller_terms)


def _open_period(mandate: MandateFacts) -> None:
    """A period in which anything is committed has its row already."""
    if mandate.period and not mandate.committed:
        terms = mandate.terms
        row = Period(mandate_id=terms.jti, first_day=mandate.period, budget=terms.budget)
        Period.objects.bulk_create([row], ignore_conflicts=True)


def _authorize(change: OrderChange, judgement: Judgement, *, window: timedelta) -> None:
    order, deadline = change.order, {}
    if order.outside:
        mandate_ends = from_micros(judgement.facts.mandate.terms.exp * SECOND)
        order.pay_by = min(change.now + window, mandate_ends)
        deadline = {"pay_by": to_micros(order.pay_by)}
    change.move(State.AUTHORIZED, approved_by=judgement.verdict.approved_by, **deadline)


def _ask(change: OrderChange, judgement: Judgement, *, deadline: int) -> None:
    """Put the terms to people: for the first time, or again with a reason that they lacked."""
    order, reasons = change.order, [reason.code for reason in judgement.verdict.reasons]
    order.shown_json = canonical(ApprovalTerms.of(order.id, judgement.facts, reasons))
    order.digest = jws.digest(order.shown_json)
    terms = {"shown": order.shown_json, "digest": order.digest, "deadline": deadline}
    if order.waiting:
        change.note("order.terms_changed", **terms)
    else:
        order.deadline = from_micros(deadline)
        change.move(State.AWAITING_APPROVAL, **terms)
