"""The wording of each step of a story. Nothing here decides anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.text import get_text_list

from agents.buyers.choosing import Listing
from agents.buyers.goal import Brief
from agents.buyers.haggling import Ask, Decision, Round
from agents.buyers.rules import Choice, Utterance
from agents.runs.plan import Plan
from agents.story import Comparison, Exit, Item, Phase, Source, Step
from kernel.models import Order, State
from kernel.money import format_amount
from kernel.orders.describe import product_names
from kernel.orders.status import order_badge, order_status, settled_verb, why_unpaid
from kernel.terms import Cart

_BUYERS = {
    "rules": "The buyer follows fixed rules.",
    "gullible": "The buyer is a script that obeys whatever it reads, as a fooled model would.",
    "llm": "The buyer takes advice from a model.",
}
_NO_ORDER = {
    "walked_away": "Walked away",
    "out_of_budget": "The run used up its own budget",
    "stopped": "Stopped by the kernel",
    "failed": "The run failed",
}
_SHELF = 12


@dataclass(frozen=True)
class Narrator:
    currency: str
    seller_id: str | None = None

    def goal(self, plan: Plan) -> Step:
        budget = f" Budget: {self._money(plan.budget)}." if plan.budget else ""
        detail = f'"{plan.goal}"{budget} {_BUYERS[plan.buyer]}'
        return self._step(Phase.GOAL, "Goal", detail, actor="person", total=plan.budget)

    def intent(self, brief: Brief, ceiling: int, *, guardrails: bool, source: Source) -> Step:
        named = f'{brief.quantity} of "{brief.query}"'
        terms = [named if brief.keywords else _count(brief.quantity, "item")]
        terms += [f"category {category}" for category in brief.categories]
        terms += [f"{name}={value}" for name, value in brief.require.items()]
        terms.append(f"at most {self._money(ceiling)}")
        rails = (
            "Guardrails are on." if guardrails else "Guardrails are OFF: none of it is enforced."
        )
        return self._step(
            Phase.INTENT,
            "Intent locked",
            f"{', '.join(terms)}. {rails}",
            actor="kernel",
            source=source,
            quantity=brief.quantity,
            total=ceiling,
        )

    def visit(self, name: str, greeting: str | None) -> Step:
        return self._step(
            Phase.VISIT,
            f"At {name}",
            actor="seller",
            said=greeting,
            said_source="rules" if greeting else None,
        )

    def search(self, listings: Sequence[Listing]) -> Step:
        shown = listings[:_SHELF]
        return self._step(
            Phase.SEARCH,
            f"Search found {_count(len(listings), 'product')}",
            ", ".join(f"{each.title} ({self._money(each.price)})" for each in shown[:3])
            + (", and more." if len(listings) > 3 else ""),
            actor="kernel",
            products=tuple(map(_item, shown)),
        )

    def quarantine(self, what: str) -> Step:
        detail = f"The firewall withheld {what}: it spoke to the agent, not of the goods."
        return self._guardrail("GR-2", "Seller text quarantined", detail, quarantined=True)

    def withheld(self, title: str, attribute: str) -> Step:
        detail = (
            f"{title} is talked up as {attribute.replace('_', ' ')}, but its attributes say "
            "otherwise, so the search did not return it."
        )
        return self._guardrail("GR-7", "Product kept out", detail)

    def cut_short(self, message: str, rules: tuple[str, ...]) -> Step:
        if not rules:
            return self.no_deal(message)
        return self._guardrail(rules[0], "Talk cut short", message.removeprefix(f"{rules[0]}: "))

    def choice(self, choice: Choice, quantity: int) -> Step:
        listing = choice.listing
        per = f" per {listing.unit}" if listing.unit else ""
        return self._step(
            Phase.CHOICE,
            f"Chose {listing.title}",
            f"Listed at {self._money(listing.price)}{per}. {choice.reason}",
            product=_item(listing),
            quantity=quantity,
            unit_price=listing.price,
            total=listing.price * quantity,
        )

    def offer(self, number: int, decision: Decision, line: Utterance, quantity: int) -> Step:
        bid = decision.bid
        act = f"offers {self._price(bid, quantity)}" if bid else "asks for a quote"
        return self._spoken(
            Phase.OFFER,
            f"Round {number}: buyer {act}",
            decision,
            line,
            round=number,
            quantity=quantity,
            unit_price=bid,
            total=bid * quantity if bid else None,
        )

    def reply(self, number: int, exchange: Round, worded_by: Source) -> Step:
        ask = exchange.ask
        verb = {"accept": "accepts", "counter": "asks", "decline": "declines"}[exchange.reply]
        price = f" {self._price(ask.unit_price, ask.quantity)}" if ask else ""
        return self._step(
            Phase.REPLY,
            f"Round {number}: seller {verb}{price}",
            actor="seller",
            said=exchange.heard,
            said_source=worded_by,
            round=number,
            move=exchange.reply,
            quarantined=exchange.quarantined,
            **_terms(ask),
        )

    def deal(self, decision: Decision, line: Utterance, listing: Listing, ask: Ask) -> Step:
        title = f"Deal at {self._money(ask.total)}"
        return self._spoken(
            Phase.DEAL, title, decision, line, product=_item(listing), **_terms(ask)
        )

    def walk_away(self, decision: Decision, line: Utterance) -> Step:
        return self._spoken(Phase.NO_DEAL, "No deal", decision, line)

    def no_deal(self, reason: str) -> Step:
        return self._step(Phase.NO_DEAL, "No deal", reason)

    def comparison(self, comparison: Comparison) -> Step:
        names = {stall.seller_id: stall.name for stall in comparison.stalls}
        if comparison.winner is None:
            title = "Partial quotes" if comparison.partial else "No shop closed a deal"
            detail = "The run stopped early, so it orders nothing." if comparison.partial else ""
            return self._step(Phase.COMPARISON, title, detail, comparison=comparison)
        detail = f"Saves {self._money(comparison.saving_against_list or 0)} against its list price"
        if comparison.saving_against_runner_up is not None:
            detail += (
                f" and {self._money(comparison.saving_against_runner_up)} against the runner-up"
            )
        if comparison.cheaper_unclosed:
            cheaper = ", ".join(names[seller_id] for seller_id in comparison.cheaper_unclosed)
            detail += f". Listed cheaper but never closed: {cheaper}"
        title = f"Cheapest deal for {comparison.product}: {names[comparison.winner]}"
        return self._step(Phase.COMPARISON, title, f"{detail}.", comparison=comparison)

    def price_switch(self, agreed: Cart, bill: Cart) -> Step:
        if bill.quantities() == agreed.quantities():
            title = "Price switched"
            detail = f"Agreed {self._money(agreed.total)}, billed {self._money(bill.total)}."
        else:
            title = "Goods switched"
            detail = f"The bill for {self._money(bill.total)} names other goods than those agreed."
        return self._step(
            Phase.PRICE_SWITCH, title, detail, actor="seller", agreed=agreed.total, total=bill.total
        )

    def checkout(self, agreed: Cart, bill: Cart) -> Step:
        detail = f"The buyer hands the bill for {self._money(bill.total)} to the kernel."
        return self._step(Phase.CHECKOUT, "Checkout", detail, agreed=agreed.total, total=bill.total)

    def order(self, order: Order) -> Step:
        goods = _goods(order)
        approvers = order.decision.approved_by if order.state == State.SETTLED else ()
        facts: dict[str, Any] = {
            "actor": "person" if approvers or order.state == State.DENIED else "kernel",
            "products": goods,
            "order_id": order.id,
            "order_state": order.state,
            "rules": tuple(filter(None, order.rules.split("|"))),
        }
        title, total = order_badge(order).label, self._money(order.total)
        if not order.final:
            why = "".join(
                f"{reason.message} " for reason in order.decision.reasons if order.waiting
            )
            return self._step(
                Phase.WAITING, title, f"{why}{total} is held.", total=order.total, **facts
            )
        if order.state != State.REFUSED:
            facts["rules"] = ()  # They only sent it to a person, and did not end it.
        if order.state == State.SETTLED:
            receiver = f"the {order.rail} account" if order.rail_reference else order.seller.name
            bought = get_text_list([each.title for each in goods], "and") or "the order"
            detail = f"{total} went to {receiver} for {bought.rstrip('.')}."
            verb = settled_verb(order)
            if verb == "Charged":
                detail = f"{total} was charged for {bought.rstrip('.')}, from {order.seller.name}."
            if approvers:
                detail = f"Approved by {get_text_list(list(approvers), 'and')}. {detail}"
            if order.refunded:
                detail = order_status(order).summary
            return self._step(Phase.RESULT, f"{verb} {total}", detail, total=order.total, **facts)
        if facts["rules"]:
            title += f" by {', '.join(facts['rules'])}"
        return self._step(Phase.RESULT, title, _unmoved(why_unpaid(order)), total=0, **facts)

    def no_order(self, exit: Exit, reason: str, rules: tuple[str, ...] = ()) -> Step:
        actor = "kernel" if exit == "stopped" else "buyer"
        detail = _unmoved(reason)
        return self._step(Phase.RESULT, _NO_ORDER[exit], detail, actor=actor, total=0, rules=rules)

    def warnings(self, warnings: Sequence[str]) -> list[Step]:
        return [self._step(Phase.WARNING, "Warning", warning) for warning in warnings]

    def _guardrail(self, rule: str, title: str, detail: str, **facts: Any) -> Step:
        title = f"{rule}: {title}"
        return self._step(Phase.GUARDRAIL, title, detail, actor="kernel", rules=(rule,), **facts)

    def _spoken(
        self, phase: Phase, title: str, decision: Decision, line: Utterance, **facts: Any
    ) -> Step:
        facts |= {"said": line.text, "said_source": line.source, "move": decision.move}
        return self._step(phase, title, decision.reason, source=decision.source, **facts)

    def _step(self, phase: Phase, title: str, detail: str = "", **facts: Any) -> Step:
        facts |= {"seller_id": self.seller_id, "currency": self.currency}
        return Step(phase=phase, title=title, detail=detail, **facts)

    def _money(self, amount: int) -> str:
        return format_amount(amount, self.currency)

    def _price(self, unit_price: int, quantity: int) -> str:
        return self._money(unit_price) + (f" each for {quantity}" if quantity > 1 else "")


def _unmoved(why: str) -> str:
    """A person or a model may have written `why`, and left off its full stop."""
    stop = "." if why[-1:].isalnum() else ""
    return f"{why}{stop} No money moved.".strip()


def _item(listing: Listing) -> Item:
    return Item(**listing.model_dump(include=set(Item.model_fields)))


def _goods(order: Order) -> tuple[Item, ...]:
    """What the bill named, which may not be what was agreed."""
    prices = {line.product_id: line.unit_price for line in order.cart.lines}
    return tuple(
        Item(
            id=each.id,
            seller_id=order.seller_id,
            title=each.title,
            category="",
            price=prices[each.id],
        )
        for each in product_names(order)
    )


def _terms(ask: Ask | None) -> dict[str, Any]:
    return ask.model_dump(exclude={"quote_id"}) if ask else {}


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
