"""UCP shops that an owner registers, which may be at an address that no agent could name."""

from urllib.parse import urlsplit

from django.db import transaction

from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.domains import check_merchant
from kernel.errors import ConflictError, InvalidError
from kernel.models import SellerAccount
from kernel.services.changes import covered
from kernel.services.common import create_unique
from kernel.services.merchants import merchants
from kernel.services.revisions import require_revision, revision_of
from kernel.services.sellers import check_endpoint, seller_lock
from kernel.text import check_id, check_line
from marketplace.models import Seller


@covered()
@transaction.atomic
def shop_add(
    *, actor: Actor, seller_id: str, url: str, name: str | None = None, sandbox: bool = False
) -> Seller:
    """It is an outside merchant like any other, which a mandate must allow. Nothing is fetched."""
    require_role(actor, Role.OWNER, sandbox=sandbox)
    url, domain = _check_url(url)
    if known := merchants(sandbox=sandbox).filter(domain=domain).first():
        message = f"{domain} is already seller {known.id}; change that one's UCP address instead."
        raise ConflictError("merchant_exists", message, "ucp")
    name = check_line(name or domain, param="name")
    seller = Seller(id=check_id(seller_id), name=name, domain=domain, endpoint=url, sandbox=sandbox)
    create_unique(seller, name=seller_id)
    SellerAccount.objects.create(seller=seller, payee=domain)
    after = {"name": name, "domain": domain, "payee": domain, "public_key": "", "endpoint": url}
    chains.record("seller", seller.id, "seller.added", actor, sandbox=sandbox, after=after)
    return seller


@covered()
@transaction.atomic
def shop_move(*, actor: Actor, seller_id: str, url: str, revision: str | None = None) -> Seller:
    """Mandates and approvals name the merchant, so the new address must be the same one's."""
    seller = seller_lock(seller_id).seller
    require_role(actor, Role.OWNER, sandbox=seller.sandbox)
    require_revision(revision, shop_revision(seller))
    url, domain = _check_url(url)
    if domain != seller.domain:
        message = f"Seller {seller.id} is not the merchant {domain}; add that as a new seller."
        raise InvalidError("other_merchant", message, "ucp")
    if url != seller.endpoint:
        change = {"before": {"endpoint": seller.endpoint}, "after": {"endpoint": url}}
        seller.endpoint = url
        seller.save(update_fields=["endpoint"])
        chains.record("seller", seller.id, "seller.changed", actor, **change)
    return seller


def shop_revision(seller: Seller) -> str:
    return revision_of({"endpoint": seller.endpoint})


def _check_url(url: str) -> tuple[str, str]:
    """The shop's address, and its merchant: a domain or, with none, the host and port."""
    url = check_endpoint(url if "://" in url else f"https://{url.strip()}", param="ucp")
    parts = urlsplit(url)
    if parts.query or parts.fragment or not url.isascii():
        message = "Give the shop's address in ASCII, with nothing after its path."
        raise InvalidError("invalid_endpoint", message, "ucp")
    host, path = parts.netloc.lower(), parts.path.rstrip("/").removesuffix("/.well-known/ucp")
    try:
        domain = check_merchant(parts.hostname or "")
    except InvalidError:
        domain = check_line(host, param="ucp")
    return f"{parts.scheme}://{host}{path}", domain
