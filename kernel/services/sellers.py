from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction

from kernel import lookup
from kernel.access import Actor, Role, require_role
from kernel.audit import chains
from kernel.errors import InvalidError
from kernel.formats.events import canonical
from kernel.keys import keyring
from kernel.models import SellerAccount
from kernel.orders.waiting import orders_reconsider
from kernel.services.bank_accounts import AccountDetails, account_record, account_store
from kernel.services.changes import covered
from kernel.services.common import check_not_merchant, check_public_key, create_unique
from kernel.services.revisions import require_revision, revision_of
from kernel.services.seller_terms import check_shipping, terms_changed
from kernel.signals import payee_changed
from kernel.store import locks
from kernel.text import MAX_LABEL, check_id, check_text
from marketplace.models import Seller


@covered(shows=["bank_account"])
@transaction.atomic
def seller_add(
    *,
    actor: Actor,
    seller_id: str,
    name: str | None = None,
    payee: str | None = None,
    endpoint: str = "",
    public_key: str | None = None,
    sandbox: bool = False,
    terms: Mapping[str, object] | None = None,
    bank_account: AccountDetails | None = None,
) -> Seller:
    """Kavach hosts a seller without an `endpoint`; one with its own service brings its own key."""
    require_role(actor, Role.OWNER, sandbox=sandbox)
    seller = Seller(id=check_id(seller_id), sandbox=sandbox)
    account = SellerAccount(seller=seller)
    _assign(account, name or seller_id, payee or seller_id, endpoint, public_key)
    _assign_terms(account, terms or {})
    _assign_bank_account(account, bank_account)
    create_unique(seller, name=seller_id)
    account.save(force_insert=True)
    chains.record("seller", seller.id, "seller.added", actor, sandbox=sandbox, after=_view(account))
    return seller


@covered(shows=["bank_account"])
def seller_update(
    *,
    actor: Actor,
    seller_id: str,
    name: str | None = None,
    payee: str | None = None,
    endpoint: str | None = None,
    public_key: str | None = None,
    terms: Mapping[str, object] | None = None,
    bank_account: AccountDetails | None = None,
    revision: str | None = None,
) -> Seller:
    """Change what is given. A new payee, account or key refuses the seller's waiting orders."""
    with transaction.atomic():
        locks.lock_all_wallets()
        account = seller_lock(seller_id)
        seller = account.seller
        require_role(actor, Role.OWNER, sandbox=seller.sandbox)
        check_not_merchant(seller)
        require_revision(revision, seller_revision(account))
        before = _view(account)
        endpoint = seller.endpoint if endpoint is None else endpoint
        if public_key is None and endpoint and seller.endpoint:
            public_key = account.public_key
        _assign(account, name or seller.name, payee or account.payee, endpoint, public_key)
        _assign_terms(account, terms or {})
        if "shipping" in (terms or {}):
            on_sale = seller.products.filter(listed=True).values_list("currency", flat=True)
            check_shipping(account.terms, on_sale.distinct())
        old_account = account.bank_account
        _assign_bank_account(account, bank_account)
        after = _view(account)
        if after == before:
            return seller
        seller.save()
        account.save()
        chains.record("seller", seller.id, "seller.changed", actor, before=before, after=after)
        if (old := before["payee"]) != account.payee:
            payee_changed.send(Seller, seller=seller, actor=actor, before=old, after=account.payee)
        if account.bank_account != old_account:
            accounts = {
                "before": str(old_account or "no account"),
                "after": str(account.bank_account),
            }
            payee_changed.send(Seller, seller=seller, actor=actor, **accounts)
    orders_reconsider(actor=actor, seller_id=seller.id)
    return seller


def seller_revision(account: SellerAccount) -> str:
    return revision_of(_view(account))


def seller_lock(seller_id: str) -> SellerAccount:
    """The lock for a seller's audit chain and catalog."""
    lookup.get(Seller.objects.only("id"), seller_id, param="seller")
    return locks.lock(SellerAccount, seller_id)


def _assign(
    account: SellerAccount, name: str, payee: str, endpoint: str, public_key: str | None
) -> None:
    seller = account.seller
    seller.name = check_text(name, param="name", limit=MAX_LABEL)
    account.payee = check_text(payee, param="payee", limit=MAX_LABEL)
    if bool(endpoint) != bool(public_key):
        raise InvalidError(
            "endpoint_needs_key",
            "A seller with its own service needs both an address and a public key; "
            "a hosted one takes neither.",
            "public_key",
        )
    seller.endpoint = check_endpoint(endpoint) if endpoint else ""
    account.public_key = (
        check_public_key(public_key)
        if public_key
        else keyring().hosted_seller(seller.id).public_key
    )


def _assign_bank_account(account: SellerAccount, details: AccountDetails | None) -> None:
    if details and details.id != account.bank_account_id:
        account.account_replaced = account.bank_account_id is not None
        account.bank_account = account_store(details)


def _assign_terms(account: SellerAccount, changes: Mapping[str, object]) -> None:
    terms = terms_changed(account.terms, changes)
    if terms.order_messages and not account.seller.endpoint:
        message = "Only a seller with its own service can take order messages; turn them off."
        raise InvalidError("messages_need_endpoint", message, "order_messages")
    account.terms_json = canonical(terms)


def check_endpoint(endpoint: str, *, param: str = "endpoint") -> str:
    endpoint = check_text(endpoint, param=param, limit=500)
    try:
        URLValidator(schemes=["http", "https"])(endpoint)
    except ValidationError:
        raise InvalidError(
            "invalid_endpoint", f"{endpoint!r} is not an http or https address.", param
        ) from None
    if "@" in endpoint:
        raise InvalidError(
            "invalid_endpoint",
            "An address goes into the audit log, so it must not hold a password.",
            param,
        )
    return endpoint


def _view(account: SellerAccount) -> dict[str, object]:
    return {
        "name": account.seller.name,
        "endpoint": account.seller.endpoint,
        "public_key": account.public_key,
        "payee": account.payee,
        "account": account_record(account.bank_account),
        **account.terms.model_dump(mode="json"),
    }
