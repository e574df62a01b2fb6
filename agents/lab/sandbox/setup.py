"""Making the sandbox, and keeping it from running out."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import F

from agents.lab.install import seller_register
from agents.lab.sandbox.world import FAMILIES
from agents.lab.sellers.cast import SELLERS, STALLS, Profile
from agents.lab.sellers.wares import Family, Ware
from kernel import clock
from kernel.access import SYSTEM
from kernel.errors import ConflictError
from kernel.models import Agent, Mandate, Wallet
from kernel.money import MAX_AMOUNT, decimals_of
from kernel.orders.rails import WALLET_RAIL
from kernel.rules.policy import Limits, Policy, ReviewPolicy, Tier, default_threshold
from kernel.services.agents import agent_add
from kernel.services.mandates import mandate_grant
from kernel.services.sellers import seller_add, seller_lock
from kernel.services.wallets import wallet_add, wallet_fund, wallet_lock
from marketplace.models import Product, Review, Seller

SANDBOX_WALLET = "kavach_sandbox"
SANDBOX_AGENT = "kavach_buyer"
SANDBOX_CURRENCY = "USD"

_PURSE_MAJOR = 1_000_000
_MANDATE_LIFETIME = timedelta(days=3650)
# The most that a policy accepts, which is how it leaves a count open.
NO_LIMIT = 10**9
_CAST = (*SELLERS.values(), *STALLS.values())


def sandbox_policy(currency: str) -> Policy:
    """It asks a person only by amount, so that the hundredth demo behaves as the first."""
    review = ReviewPolicy(
        unreviewed_per_day=MAX_AMOUNT,
        repeat_window=0,
        denial_window=0,
        max_markup_pct=NO_LIMIT,
        tiers=(Tier(above=default_threshold(currency)),),
    )
    return Policy(
        review=review,
        limits=Limits(errands_per_hour=NO_LIMIT, waiting_orders=NO_LIMIT),
    )


def sandbox_prepare(
    *, wallet_id: str = SANDBOX_WALLET, currency: str = SANDBOX_CURRENCY, rail: str = WALLET_RAIL
) -> Mandate:
    """Make or renew whatever is missing, and give the built-in buyer's mandate on the wallet.

    `currency` and `rail` apply only if the wallet is new.
    """
    mandate = _roomy_mandate(wallet_id)
    if mandate and _in_funds(mandate.wallet) and not _unstocked(mandate.currency):
        return mandate
    try:
        return _build(wallet_id, currency, rail)
    except ConflictError:  # Perhaps another process was making it too, and has now finished.
        return _build(wallet_id, currency, rail)


@transaction.atomic
def shop_open(
    profile: Profile, *, currency: str = SANDBOX_CURRENCY, families: Iterable[Family] = FAMILIES
) -> None:
    """Register a sandbox seller, and stock it unless it has goods in this currency already."""
    seller_register(profile)
    seller = Seller.objects.filter(pk=profile.id).first() or seller_add(
        actor=SYSTEM, seller_id=profile.id, name=profile.name, sandbox=True
    )
    _check_sandbox(seller)
    seller_lock(seller.pk)
    if seller.products.filter(currency=currency).exists():
        return
    shelf = [(ware, _product(profile, ware, currency)) for ware in profile.merchant.shelf(families)]
    Product.objects.bulk_create(product for _, product in shelf)
    Review.objects.bulk_create(
        Review(product=product, rating=review.rating, text=review.text, verified=review.verified)
        for ware, product in shelf
        for review in ware.reviews
    )


@transaction.atomic
def _build(wallet_id: str, currency: str, rail: str) -> Mandate:
    if not Wallet.objects.filter(pk=wallet_id).exists():
        wallet_add(
            actor=SYSTEM,
            wallet_id=wallet_id,
            currency=currency,
            policy=sandbox_policy(currency),
            rail=rail,
            sandbox=True,
        )
    wallet = wallet_lock(wallet_id)
    _check_sandbox(wallet)
    agent = Agent.objects.filter(pk=SANDBOX_AGENT).first()
    _check_sandbox(agent or agent_add(actor=SYSTEM, agent_id=SANDBOX_AGENT, sandbox=True)[0])
    for profile in _unstocked(wallet.currency):
        shop_open(profile, currency=wallet.currency)
    if not _in_funds(wallet):
        wallet_fund(actor=SYSTEM, wallet_id=wallet_id, amount=_purse(wallet) - wallet.available)
    return _roomy_mandate(wallet_id) or mandate_grant(
        actor=SYSTEM,
        agent_id=SANDBOX_AGENT,
        wallet_id=wallet_id,
        budget=_purse(wallet),
        lifetime=_MANDATE_LIFETIME,
    )


def _roomy_mandate(wallet_id: str) -> Mandate | None:
    usable = Mandate.objects.filter(
        agent_id=SANDBOX_AGENT,
        wallet_id=wallet_id,
        granted_by=SYSTEM.name,
        revoked_at=None,
        expires_at__gt=clock.now() + _MANDATE_LIFETIME / 2,
        budget__gte=(F("spent") + F("held")) * 2,
    )
    return usable.select_related("wallet", "agent").order_by("-granted_at").first()


def _unstocked(currency: str) -> list[Profile]:
    stocked = Seller.objects.filter(
        pk__in=[profile.id for profile in _CAST], sandbox=True, products__currency=currency
    )
    ids = set(stocked.values_list("pk", flat=True).distinct())
    return [profile for profile in _CAST if profile.id not in ids]


def _purse(wallet: Wallet) -> int:
    return int(_PURSE_MAJOR * 10 ** decimals_of(wallet.currency))


def _in_funds(wallet: Wallet) -> bool:
    return wallet.available * 2 >= _purse(wallet)


def _check_sandbox(party: Wallet | Agent | Seller) -> None:
    if not party.sandbox:
        noun = party._meta.verbose_name
        raise ConflictError(
            "not_a_sandbox", f"The sandbox needs the id {party.pk!r}, but that is a live {noun}."
        )


def _product(profile: Profile, ware: Ware, currency: str) -> Product:
    major = max(ware.price * profile.merchant.price_pct(ware) // 100, 1)
    price = major * 10 ** decimals_of(currency)
    key = f"{ware.key}.{currency.lower()}"
    return Product(
        id=f"{profile.id}.{key}",
        seller_id=profile.id,
        source_key=key,
        sku=ware.key.upper(),
        title=ware.title,
        description=ware.description,
        category=ware.category,
        attributes=dict(ware.attributes),
        price=price,
        floor_price=max(price * profile.merchant.floor_pct // 100, 1),
        currency=currency,
    )
