"""Which changes take two people: all that let more money out, send it elsewhere, or let one
person be two. They are known by their audit events, so that the services and `audit verify`
judge them alike. To cover another, add its action here and put `@covered` on its service.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User

from kernel.audit.looser import is_looser
from kernel.clock import format_duration
from kernel.models import Agent, Effect, Event, Mandate, Wallet
from marketplace.models import Seller

Values = dict[str, Any]


@dataclass(frozen=True)
class Act:
    """An event, stored or about to be."""

    chain: str
    action: str
    actor: str
    data: Values

    @property
    def before(self) -> Values:
        return self.data.get("before") or {}

    @property
    def after(self) -> Values:
        return self.data.get("after") or {}

    @property
    def changed(self) -> set[str]:
        return {name for name, value in self.after.items() if self.before.get(name) != value}

    @property
    def by_a_person(self) -> bool:
        """Agents, Kavach itself and the server's shell have a colon in their names."""
        return ":" not in self.actor

    @cached_property
    def subject(self) -> str:
        kind, _, key = self.chain.partition(":")
        return User.objects.get(pk=key).get_username() if kind == "user" else key

    @cached_property
    def wallet(self) -> Wallet | None:
        kind, _, key = self.chain.partition(":")
        column = {"wallet": "pk", "policy": "pk", "mandate": "mandates"}.get(kind)
        return Wallet.objects.filter(**{column: key}).first() if column else None

    @property
    def in_sandbox(self) -> bool:
        kind, _, key = self.chain.partition(":")
        if kind in ("agent", "seller"):
            model = Agent if kind == "agent" else Seller
            return model.objects.filter(pk=key, sandbox=True).exists()
        return self.wallet is not None and self.wallet.sandbox


@dataclass(frozen=True)
class Rule:
    # It may name `{subject}`, and any of the values after.
    title: str
    applies: Callable[[Act], object] = lambda act: True
    # What is shown as the result. It must be the same each time that the same call is made.
    after: Callable[[Act], Values] = lambda act: act.after
    # An edit goes stale when another is made. Two additions do not disturb each other.
    edit: bool = False


def _stated(*names: str) -> Callable[[Act], Values]:
    return lambda act: {name: act.data[name] for name in names}


def _gives_access(act: Act) -> bool:
    """Mail carries the alerts, so a new address counts."""
    gained = set(act.after["groups"]) - set(act.before["groups"])
    return bool(gained or "email" in act.changed or act.after["active"] > act.before["active"])


def _person(act: Act) -> Values:
    """Whoever chose the password can sign in as them, which the other owner should know."""
    has_password = User.objects.get(username=act.subject).has_usable_password()
    return act.after | (_password(act) if has_password else {})


def _password(act: Act) -> Values:
    return {"password": f"one that {act.actor} chose, and knows"}


def _changes_who_is_paid(act: Act) -> bool:
    """Bank files and bills go by the display name of a seller that has no legal name."""
    return bool(act.changed - {"name"} if act.after.get("legal_name") else act.changed)


def _mandate(act: Act) -> Values:
    terms = {name: value for name, value in act.after.items() if name not in ("aud", "jti")}
    lifetime = format_duration(terms.pop("exp") - terms.pop("iat"))
    limits = terms.pop("constraints")
    unlimited = {name: "any" for name in ("categories", "sellers") if not limits[name]}
    ship_to = [address["id"] for address in terms.get("ship_to", ())]
    return {"agent": terms.pop("sub"), **terms, **limits, **unlimited} | {
        "ship_to": ship_to,
        "lasts": lifetime,
    }


def _addition(act: Act) -> Values:
    mandate = Mandate.objects.get(pk=act.subject)
    return _stated("amount", "reason", "period")(act) | {
        "agent": mandate.agent_id,
        "wallet": mandate.wallet_id,
        "mandate": mandate.id,
        "name": mandate.name,
        "budget": mandate.budget,
    }


def _delegates_more(act: Act) -> bool:
    return "delegate" in act.changed or bool(act.after["until"] > act.before["until"])


def _webhook_hears_more(act: Act) -> bool:
    before, after = act.before, act.after
    return bool(
        act.data.get("new_address")
        or "format" in act.changed
        or set(after["topics"]) - set(before["topics"])
        or any(after[name] > before[name] for name in ("active", "sandbox"))
    )


def _webhook(act: Act) -> Values:
    return act.after | ({"address": "a new one"} if act.data.get("new_address") else {})


def _without(name: str, **instead: str) -> Callable[[Act], Values]:
    return lambda act: {key: act.after[key] for key in act.after if key != name} | instead


def _unfreezing(what: str) -> Rule:
    """Lifting one's own freeze only brings back what two people had allowed."""
    return Rule(
        f"Lift another person's freeze on {what}",
        lambda act: act.data.get("frozen_by") != act.actor,
        lambda act: act.after | {name: act.data[name] for name in ("frozen_by", "reason")},
        edit=True,
    )


_NEW_KEY = _without("api_key_fingerprint", api_key="a new one")

RULES = {
    "address.added": Rule("Add the delivery address {subject}", after=lambda act: {}),
    "agent.added": Rule("Add the agent {subject}", after=_NEW_KEY),
    "agent.assigned": Rule(
        "Let {person} connect chat apps to agent {subject}", after=_stated("person")
    ),
    "agent.key_rotated": Rule("Issue a new API key to agent {subject}", after=_NEW_KEY, edit=True),
    "agent.public_key_set": Rule(
        "Change the signing key of agent {subject}", lambda act: act.changed, edit=True
    ),
    "agent.unfrozen": _unfreezing("agent {subject}"),
    "control.switched_off": Rule("Turn off the {control} control", edit=True),
    "installation.unfrozen": _unfreezing("everything"),
    "mandate.budget_added": Rule("Add to the budget of agent {agent}", after=_addition),
    "mandate.granted": Rule("Grant a mandate to agent {agent}", after=_mandate),
    "policy.set": Rule(
        "Set the policy of wallet {subject}",
        lambda act: not act.before or is_looser(act.before, act.after),
        edit=True,
    ),
    "seller.added": Rule("Add the seller {subject}"),
    "seller.changed": Rule("Change the seller {subject}", _changes_who_is_paid, edit=True),
    "seller.unblocked": Rule("Unblock the merchant {subject}", edit=True),
    "seller.pinned": Rule(
        "Change who may charge the cards of {subject}",
        lambda act: act.before["card_merchants"],
        edit=True,
    ),
    "seller.unfrozen": _unfreezing("seller {subject}"),
    "user.added": Rule("Add the person {subject}", after=_person),
    "user.away": Rule("Let {delegate} answer for {subject}", _delegates_more),
    "user.changed": Rule("Change the access of {subject}", _gives_access, edit=True),
    "user.password_set": Rule(
        "Set the password of {subject}",
        lambda act: act.subject != act.actor,
        _password,
        edit=True,
    ),
    "user.second_factor_removed": Rule(
        "Remove the one-time codes of {subject}",
        lambda act: act.subject != act.actor,
        lambda act: {"one-time codes": "none"},
        edit=True,
    ),
    # Only the shell can, so it never waits. It is here so that the owners hear of it.
    "user.token_issued": Rule(
        "Issue an API token in the name of {subject}",
        lambda act: act.subject != act.actor,
        lambda act: {"token": "a new one"},
    ),
    "wallet.added": Rule("Add the wallet {subject}", after=_stated("currency", "rail")),
    "wallet.changed": Rule("Change how wallet {subject} pays suppliers", edit=True),
    "wallet.funded": Rule(
        "Fund the wallet {subject}", after=lambda act: {"amount": act.data["entries"][0]["amount"]}
    ),
    "wallet.payout_redirected": Rule("Pay order {order} to its seller's new account"),
    "wallet.unfrozen": _unfreezing("wallet {subject}"),
    "webhook.added": Rule("Add the webhook {name}", after=_without("id")),
    "webhook.changed": Rule("Change the webhook {name}", _webhook_hears_more, _webhook),
    "webhook.rotated": Rule("Issue a new secret for webhook {webhook}", after=_stated("webhook")),
}


def is_covered(act: Act) -> bool:
    rule = RULES.get(act.action)
    return rule is not None and not act.in_sandbox and bool(rule.applies(act))


def effect_of(act: Act) -> Effect:
    """Of a covered act that is about to be recorded."""
    rule = RULES[act.action]
    after = rule.after(act)
    earlier = Event.objects.filter(chain=act.chain, action=act.action)
    return Effect(
        action=act.action,
        title=rule.title.format_map({**after, "subject": act.subject}),
        before={name: value for name, value in act.before.items() if name in after},
        after=after,
        currency=act.wallet.currency if act.wallet else "",
        revision=earlier.count() if rule.edit else 0,
    )
