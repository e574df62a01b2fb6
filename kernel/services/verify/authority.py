"""Who may spend, approve and be paid is what the log says, so an edited row cannot stand.

Rules read these rows, and would faithfully record a forged payee or role as a fact.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet

from kernel.formats import jws
from kernel.models import (
    Address,
    Agent,
    Currency,
    Event,
    Installation,
    Mandate,
    SellerAccount,
    Wallet,
)
from kernel.services.bank_accounts import account_record
from kernel.services.connections import assigned_people
from kernel.services.delegates import absence_record
from kernel.services.payout_methods import payout_settings
from kernel.store.reading import pages
from kernel.terms import SellerTerms

M = TypeVar("M", bound=Model)
Values = dict[str, Any]

# What holds of a subject until an event says otherwise.
_AT_FIRST: Values = {
    "frozen": False,
    "revoked": False,
    "domain": "",
    "endpoint": "",
    "blocked": False,
    "card_merchants": [],
    "groups": [],
    "people": [],
    "account": None,
    "payouts": "",
    "from_account": None,
    "from_name": "",
    **SellerTerms().model_dump(mode="json"),
}


def authority_faults() -> Iterator[str]:
    yield from _faults("installation", Installation.objects.all(), _frozen)
    yield from _faults(
        "user", User.objects.prefetch_related("groups", "absence__delegate"), _person
    )
    yield from _faults("wallet", Wallet.objects.all(), _wallet)
    yield from _faults("policy", Wallet.objects.all(), _policy)
    yield from _faults("agent", Agent.objects.all(), _agent)
    yield from _faults("seller", SellerAccount.objects.select_related("seller"), _seller)
    yield from _faults("address", Address.objects.all(), _address)
    yield from _faults("mandate", Mandate.objects.all(), _mandate)


def _frozen(row: Installation | Wallet | Agent | SellerAccount) -> Values:
    return {"frozen": row.frozen}


def _person(user: User) -> Values:
    groups = sorted(group.name for group in user.groups.all())
    # Django's own commands can add a user. With no role, such a one can do nothing.
    named = {"username": user.get_username(), "active": user.is_active} if groups else {}
    return {"groups": groups, **named, **absence_record(getattr(user, "absence", None))}


def _wallet(wallet: Wallet) -> Values:
    stored = Currency.objects.filter(pk=wallet.currency).values_list("decimals", flat=True)
    settings = {name: getattr(wallet, name) for name in ("currency", "rail", "sandbox")}
    return _frozen(wallet) | settings | payout_settings(wallet) | {"decimals": stored.first()}


def _policy(wallet: Wallet) -> Values:
    current = wallet.policies.filter(revision=wallet.policy_revision).first()
    return {"revision": wallet.policy_revision, **_members(current.document if current else "")}


def _agent(agent: Agent) -> Values:
    return _frozen(agent) | {
        "people": assigned_people(agent),
        "api_key_fingerprint": agent.key_hash and agent.key_hash[:8],
        "public_key": agent.public_key or None,
        "sandbox": agent.sandbox,
    }


def _seller(account: SellerAccount) -> Values:
    terms = SellerTerms().model_dump(mode="json") | _members(account.terms_json)
    paid_to = {"payee": account.payee, "account": account_record(account.bank_account)}
    merchant = {"domain": account.seller.domain, "blocked": account.blocked}
    merchant["card_merchants"] = account.card_merchants
    if account.seller.domain:  # a shop's address is told where goods go
        merchant["endpoint"] = account.seller.endpoint
    return _frozen(account) | terms | paid_to | merchant | {"public_key": account.public_key}


def _address(address: Address) -> Values:
    text = str(address.text)
    return {"hash": jws.digest(text) if text else address.hash, "erased": not text}


def _mandate(mandate: Mandate) -> Values:
    """GR-4 holds the rest of its row to its token. Exports read the coding with no rule run."""
    coding = {"cost_centre": mandate.cost_centre or None, "account": mandate.account or None}
    return {"token": mandate.token, "revoked": mandate.revoked, **coding}


def _faults(subject: str, rows: QuerySet[M], view: Callable[[M], Values]) -> Iterator[str]:
    for page in pages(rows):
        recorded = {f"{subject}:{row.pk}": dict(_AT_FIRST) for row in page}
        events = Event.objects.filter(chain__in=recorded, action__startswith=f"{subject}.")
        for chain, body in events.order_by("chain", "seq").values_list("chain", "body").iterator():
            recorded[chain] |= _stated(body)
        for row, values in zip(page, recorded.values(), strict=True):
            for name, value in view(row).items():
                if values.get(name) != value:
                    yield f"The {name} setting of {subject} {row} is not what its events record."


def _stated(body: str) -> Values:
    data = _members(body).get("data")
    if not isinstance(data, dict):
        return {}
    return data | (data["after"] if isinstance(data.get("after"), dict) else {})


def _members(text: str) -> Values:
    try:
        return dict(json.loads(text))
    except (RecursionError, TypeError, ValueError):
        return {"unreadable": True}
