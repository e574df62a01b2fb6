from collections.abc import Collection, Mapping
from datetime import date, timedelta
from typing import get_args

from django.db import transaction
from django.db.models import QuerySet

from kernel import clock, lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.calendar import company_zone
from kernel.errors import ConflictError, InvalidError
from kernel.formats import jws
from kernel.formats.claims import AdditionClaims
from kernel.formats.events import canonical
from kernel.keys import keyring
from kernel.models import Agent, Mandate, Wallet
from kernel.models.mandates import Allowance
from kernel.money import check_amount
from kernel.orders.waiting import orders_reconsider
from kernel.services.addresses import address_refs
from kernel.services.changes import covered
from kernel.services.common import create_unique
from kernel.services.constraints import MAX_CONSTRAINTS, constraints_build
from kernel.services.merchants import merchant_named
from kernel.store import locks
from kernel.terms import MAX_LINES, MAX_QUANTITY, Every
from kernel.text import check_id, check_line, check_text, new_id
from marketplace.models import Seller

DEFAULT_LIFETIME = timedelta(days=30)
RENEWING_LIFETIME = timedelta(days=365)


def mandates_in_force() -> QuerySet[Mandate]:
    return Mandate.objects.filter(revoked_at=None, expires_at__gt=clock.now())


def mandate_lifetime(seconds: int | None, every: str | None) -> timedelta:
    """As long as a person said or, if they did not, long enough for it to renew."""
    if seconds is not None:
        return timedelta(seconds=seconds)
    return RENEWING_LIFETIME if every else DEFAULT_LIFETIME


@covered()
@transaction.atomic
def mandate_grant(
    *,
    actor: Actor,
    agent_id: str,
    wallet_id: str,
    budget: int,
    per_order: int | None = None,
    max_quantity: int | None = None,
    categories: Collection[str] = (),
    sellers: Collection[str] = (),
    require: Mapping[str, str] | None = None,
    checked_only: bool = False,
    ship_to: Collection[str] = (),
    name: str = "",
    every: str | None = None,
    cost_centre: str = "",
    account: str = "",
    merchants: Collection[str] = (),
    any_merchant: bool = False,
    lifetime: timedelta = DEFAULT_LIFETIME,
    mandate_id: str | None = None,
) -> Mandate:
    """A limit left out does not restrict, but outside merchants must be allowed.

    A caller that may repeat itself makes the id first.
    """
    wallet = lookup.get(Wallet.objects.all(), wallet_id, param="wallet")
    require_role(actor, Role.OWNER, sandbox=wallet.sandbox)
    agent = lookup.get(Agent.objects.all(), agent_id, param="agent")
    constraints = constraints_build(
        categories=categories, sellers=sellers, require=require, checked_only=checked_only
    )
    _check_parties(wallet, agent, constraints.sellers)
    _check_limits(wallet.currency, budget, per_order, max_quantity, lifetime)
    if every and every not in get_args(Every):
        message = "A budget renews every week, month or quarter."
        raise InvalidError("invalid_period", message, "every")

    now = clock.now()
    mandate = Mandate(
        id=check_id(mandate_id or new_id("man")),
        agent=agent,
        wallet=wallet,
        granted_by=actor.name,
        currency=wallet.currency,
        budget=budget,
        per_order=per_order,
        max_quantity=max_quantity,
        constraints_json=canonical(constraints),
        ship_to_json=canonical(address_refs(ship_to)),
        name=check_line(name, param="name", required=False),
        every=every or "",
        # Signed, so that a change of the setting cannot start a period early.
        time_zone=company_zone().key if every else "",
        cost_centre=check_line(cost_centre, param="cost_centre", required=False),
        account=check_line(account, param="account", required=False),
        merchant_domains=" ".join(_domains(merchants, any_merchant)),
        any_merchant=any_merchant,
        granted_at=now,
        expires_at=(now + lifetime).replace(microsecond=0),  # a token's times are whole seconds
    )
    ring = keyring()
    terms = mandate.claims(ring.origin)
    mandate.token = ring.signer.sign(terms)
    create_unique(mandate, name=mandate.id)
    chains.record("mandate", mandate.id, "mandate.granted", actor, after=terms, token=mandate.token)
    return mandate


@covered()
@transaction.atomic
def mandate_add_budget(*, actor: Actor, mandate_id: str, amount: int, reason: str) -> Mandate:
    """Add to the current period alone or, if the mandate does not renew, to its one budget."""
    wallet = locks.lock(Wallet, lookup.get(Mandate.objects.all(), mandate_id).wallet_id)
    require_role(actor, Role.OWNER, sandbox=wallet.sandbox)
    reason = check_text(reason, param="reason")
    mandate, now, ring = Mandate.objects.get(pk=mandate_id), clock.now(), keyring()
    first_day, allowance = allowance_to_raise(mandate, amount)
    added_by = {actor.name, *AdditionClaims.people_in(allowance.addition_token)}
    allowance.added += amount
    allowance.addition_token = ring.signer.sign(
        AdditionClaims(
            aud=ring.origin,
            mandate_hash=jws.digest(mandate.token),
            period=first_day,
            granted_by=actor.name,
            amount=amount,
            added=allowance.added,
            added_by=tuple(sorted(added_by)),
            iat=int(now.timestamp()),
        )
    )
    allowance.save()
    chains.record(
        "mandate",
        mandate.id,
        "mandate.budget_added",
        actor,
        period=first_day,
        amount=amount,
        reason=reason,
        addition_token=allowance.addition_token,
    )
    return mandate


def allowance_to_raise(mandate: Mandate, amount: int) -> tuple[date | None, Allowance]:
    """What an addition would go to, with its period's first day. Refuses if it cannot."""
    if mandate.revoked or mandate.expires_at <= clock.now():
        raise ConflictError("mandate_ended", "The mandate has ended; grant a new one.")
    period = mandate.period
    first_day = period.first if period else None
    allowance = mandate.allowance(first_day)
    check_amount(amount, mandate.currency, param="budget")
    check_amount(allowance.limit + amount, mandate.currency, param="budget")
    return first_day, allowance


def mandate_revoke(*, actor: Actor, mandate_id: str) -> Mandate:
    """It takes effect between two decisions, never during one, and refuses what is waiting."""
    with transaction.atomic():
        wallet = locks.lock(Wallet, lookup.get(Mandate.objects.all(), mandate_id).wallet_id)
        require_role(actor, Role.OWNER, sandbox=wallet.sandbox)
        mandate = Mandate.objects.get(pk=mandate_id)
        if not mandate.revoked:
            mandate.revoked_at = clock.now()
            mandate.save(update_fields=["revoked_at"])
            change = {"before": {"revoked": False}, "after": {"revoked": True}}
            chains.record("mandate", mandate.id, "mandate.revoked", actor, **change)
    orders_reconsider(actor=actor, mandate_id=mandate.id)
    mandate.refresh_from_db()
    return mandate


def _domains(merchants: Collection[str], any_merchant: bool) -> list[str]:
    if merchants and any_merchant:
        message = "Either name the merchants or allow any, not both."
        raise InvalidError("ambiguous_merchants", message, "merchants")
    if len(merchants) > MAX_CONSTRAINTS:
        raise InvalidError("too_many", f"Give at most {MAX_CONSTRAINTS} merchants.", "merchants")
    return list(dict.fromkeys(merchant_named(each, param="merchants") for each in merchants))


def _check_parties(wallet: Wallet, agent: Agent, seller_ids: Collection[str]) -> None:
    if agent.sandbox and not wallet.sandbox:
        message = f"The sandbox agent {agent.id} cannot spend from the live wallet {wallet.id}."
        raise InvalidError("sandbox_mismatch", message, "wallet")
    for seller_id in seller_ids:
        if lookup.get(Seller.objects.all(), seller_id, param="seller").sandbox != wallet.sandbox:
            message = f"Wallet {wallet.id} cannot trade with {seller_id}: only one is a sandbox."
            raise InvalidError("sandbox_mismatch", message, "seller")


def _check_limits(
    currency: str, budget: int, per_order: int | None, max_quantity: int | None, lifetime: timedelta
) -> None:
    check_amount(budget, currency, param="budget")
    if per_order is not None:
        check_amount(per_order, currency, param="per_order")
    most = MAX_LINES * MAX_QUANTITY
    if max_quantity is not None and not 1 <= max_quantity <= most:
        message = f"The most units per order must be from 1 to {most}."
        raise InvalidError("invalid_quantity", message, "max_quantity")
    if lifetime < timedelta(seconds=1):
        raise InvalidError("invalid_duration", "A mandate must last at least 1s.", "expires")
