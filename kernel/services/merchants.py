"""Outside merchants: sellers that nobody imported, each known by its registrable domain."""

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from kernel import lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.domains import check_merchant
from kernel.errors import ForbiddenError
from kernel.keys import keyring
from kernel.models import Errand, SellerAccount
from kernel.orders.waiting import orders_reconsider
from kernel.rules.current import merchant_allowed, merchant_holds
from kernel.rules.wording import sentence
from kernel.services.changes import covered
from kernel.services.revisions import require_revision, revision_after
from kernel.store import locks, sql
from kernel.text import check_text, is_id, is_storable, new_id
from marketplace.models import Seller


def merchants(*, sandbox: bool = False) -> QuerySet[Seller]:
    return Seller.objects.filter(sandbox=sandbox).exclude(domain="").select_related("account")


def is_merchant(seller_id: str) -> bool:
    found = "SELECT 1 FROM marketplace_seller WHERE id = %s AND domain <> ''"
    return is_id(seller_id) and bool(sql.fetch(found, [seller_id]))


def merchant_named(name: str, *, param: str = "merchant") -> str:
    """As staff may name it. A registered shop also goes by its id, or by a host and port."""
    if is_storable(name):
        registered = Seller.objects.exclude(domain="").exclude(endpoint="")
        if shop := registered.filter(Q(pk=name) | Q(domain=name)).first():
            return shop.domain
    return check_merchant(name, param=param)


def merchant_get(name: str) -> Seller:
    domain = merchant_named(name)
    if seller := merchants().filter(domain=domain).first():
        return seller
    raise lookup.not_found("merchant", domain, "merchant")


def merchant_check(errand: Errand, domain: str, *, param: str = "url") -> None:
    """Raise unless the errand may deal with this merchant. Ask before anything is sent or kept."""
    known = merchants(sandbox=errand.wallet.sandbox).filter(domain=domain).first()
    findings = [
        *merchant_allowed(errand.mandate.claims(keyring().origin), domain),
        *merchant_holds(domain, blocked=known is not None and known.account.blocked),
    ]
    if findings and "GR-7" in errand.rules:
        raise ForbiddenError(findings[0].code, f"GR-7: {sentence(dict(findings[0]))}", param)
    if known and known.account.frozen and "GR-5" in errand.rules:
        raise ForbiddenError("frozen", f"GR-5: Merchant {domain} is frozen.", param)


def merchant_ensure(*, actor: Actor, domain: str, sandbox: bool = False) -> Seller:
    """The seller for a checked domain, made on first sight. It has no key, so it signs nothing."""
    known = merchants(sandbox=sandbox).filter(domain=domain)
    if seller := known.first():
        return seller
    seller_id = f"{'sandbox_' if sandbox else ''}web_{domain}"
    if not is_id(seller_id) or Seller.objects.filter(pk=seller_id).exists():
        seller_id = new_id("web")
    try:
        with transaction.atomic():
            seller = Seller.objects.create(
                id=seller_id, name=domain, domain=domain, sandbox=sandbox
            )
            SellerAccount.objects.create(seller=seller, payee=domain)
            after = {"name": domain, "domain": domain, "payee": domain, "public_key": ""}
            chains.record(
                "seller", seller.id, "seller.first_seen", actor, sandbox=sandbox, after=after
            )
    except IntegrityError:  # another errand met it at the same moment
        return known.get()
    return seller


def block_revision(seller: Seller) -> str:
    return revision_after(f"seller:{seller.id}", "seller.blocked")


@covered()
def merchant_block(
    *, actor: Actor, merchant: str, blocked: bool, reason: str, revision: str | None = None
) -> Seller:
    """A block beats every mandate, and can be set before any agent has named the merchant."""
    require_role(actor, Role.OWNER)
    reason = check_text(reason, param="reason")
    if blocked:
        seller = merchant_ensure(actor=actor, domain=merchant_named(merchant))
    else:
        seller = merchant_get(merchant)
    with transaction.atomic():
        locks.lock_all_wallets()
        account = seller.account = locks.lock(SellerAccount, seller.id)
        require_revision(revision, block_revision(seller))
        if account.blocked != blocked:
            account.blocked = blocked
            account.save(update_fields=["blocked"])
            action = "seller.blocked" if blocked else "seller.unblocked"
            change = {"before": {"blocked": not blocked}, "after": {"blocked": blocked}}
            chains.record("seller", seller.id, action, actor, reason=reason, **change)
    orders_reconsider(actor=actor, seller_id=seller.id)
    return seller
