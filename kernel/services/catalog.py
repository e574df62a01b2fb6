"""The audited doors that write the catalog. Each act is an event on the seller's chain."""

from collections.abc import Mapping
from decimal import Decimal
from typing import TypedDict

from django.db import transaction

from kernel.access import Actor, Role, require_role
from kernel.audit.chains import record
from kernel.errors import ConflictError, InvalidError
from kernel.lookup import get
from kernel.models import SellerAccount
from kernel.money import check_amount, parse_currency
from kernel.orders.following import follow_catalog
from kernel.services.catalog_import import ImportReport, UnreadableCatalogError, catalog_import
from kernel.services.common import check_not_merchant
from kernel.services.product_pricing import check_pricing
from kernel.services.revisions import require_revision, revision_of
from kernel.services.screening import screen_after_commit
from kernel.store.locks import lock
from kernel.text import check_text, new_id
from marketplace.bounds import MAX_STOCK
from marketplace.changes import EDITABLE, MARKS, Checked, MarkChange, checked_values, revise
from marketplace.models import Product, Review, Seller
from marketplace.quantities import Break
from marketplace.readers import text as limits
from marketplace.readers.table import MAX_COLUMNS

__all__ = [
    "ImportReport",
    "ProductValues",
    "UnreadableCatalogError",
    "catalog_import",
    "marks_revision",
    "product_mark_checked",
    "product_revision",
    "product_save",
    "review_delete",
    "review_revision",
    "review_save",
]


class ProductValues(TypedDict, total=False):
    """Give only what changed, so that a form opened before a sale does not bring stock back."""

    sku: str
    title: str
    description: str
    category: str
    attributes: Mapping[str, str]
    price: int
    floor_price: int | None
    currency: str
    stock: int | None
    listed: bool
    unit: str
    min_quantity: int
    order_multiple: int
    breaks: list[Break]
    discount: Decimal
    tax_rate: Decimal | None
    price_includes_tax: bool | None


@transaction.atomic
def product_save(
    *,
    actor: Actor,
    seller_id: str,
    product_id: str | None = None,
    values: ProductValues,
    revision: str | None = None,
) -> Product:
    """Change a product, or without an id add one, which needs a title, a price and a currency."""
    _lock_seller(actor, seller_id)
    if product_id is None:
        key = new_id("prd")
        product = Product(id=key, seller_id=seller_id, source_key=key, price=0)
    else:
        own = Product.objects.filter(seller_id=seller_id)
        product = get(own.select_for_update(no_key=True), product_id)
    if revision and "stock" not in values:  # a sale meanwhile makes no other edit stale
        revision = f"{revision.partition(':')[0]}:{product.stock}"
    require_revision(revision, product_revision(product))
    before, marks = _values(product), checked_values(product)
    revise(product, _cleaned(values))
    _check_product(product)
    after = _values(product)
    if changed := [name for name in EDITABLE if before[name] != after[name]]:
        product.save()
        record(
            "seller",
            seller_id,
            "product.changed" if product_id else "product.added",
            actor,
            product_id=product.pk,
            currency=product.currency,
            before={name: before[name] for name in changed} if product_id else None,
            after={name: after[name] for name in changed},
        )
        _log_marks(actor, product, marks)
        follow_catalog(seller_id)
        screen_after_commit([product])
    return product


def product_revision(product: Product) -> str:
    return f"{revision_of(_values(product) | {'stock': None})}:{product.stock}"


@transaction.atomic
def product_mark_checked(
    *,
    actor: Actor,
    product_id: str,
    category: str | None,
    attributes: Mapping[str, str],
    revision: str | None = None,
) -> Product:
    """Vouch for exactly these values, as the person saw them. Every other mark is cleared."""
    _lock_seller(actor, get(Product.objects.all(), product_id).seller_id)
    product = lock(Product, product_id)
    require_revision(revision, marks_revision(product))
    if category not in (None, product.category) or any(
        product.attributes.get(name) != value for name, value in attributes.items()
    ):
        raise ConflictError(
            "stale_product", "The product no longer has those values; look at it again."
        )
    marks = checked_values(product)
    product.category_checked = bool(category)
    product.checked_attributes = sorted(attributes)
    product.save(update_fields=MARKS)
    _log_marks(actor, product, marks)
    return product


def marks_revision(product: Product) -> str:
    return revision_of(checked_values(product))


@transaction.atomic
def review_save(
    *,
    actor: Actor,
    product_id: str,
    review_id: int | None = None,
    rating: int,
    text: str,
    verified: bool = False,
    revision: str | None = None,
) -> Review:
    product = get(Product.objects.all(), product_id)
    _lock_seller(actor, product.seller_id)
    if rating not in range(1, 6):
        raise InvalidError("invalid_rating", "The rating must be from 1 to 5.", "rating")
    is_new = review_id is None
    review = Review(product=product) if is_new else get(product.reviews.all(), review_id)
    require_revision(revision, review_revision(review))
    before = None if is_new else _review_values(review)
    review.rating, review.verified = rating, verified
    review.text = check_text(text, param="text", limit=limits.MAX_DESCRIPTION)
    review.save()
    screen_after_commit([review])
    action = "review.added" if is_new else "review.changed"
    record("seller", product.seller_id, action, actor, before=before, after=_review_values(review))
    return review


def review_revision(review: Review) -> str:
    return revision_of(_review_values(review))


@transaction.atomic
def review_delete(*, actor: Actor, review_id: int) -> None:
    seller_id = get(Review.objects.all(), review_id).product.seller_id
    _lock_seller(actor, seller_id)
    review = lock(Review, review_id)
    record("seller", seller_id, "review.deleted", actor, before=_review_values(review), after=None)
    review.delete()


def _lock_seller(actor: Actor, seller_id: str) -> None:
    seller = get(Seller.objects.all(), seller_id)
    require_role(actor, Role.OWNER, sandbox=seller.sandbox)
    check_not_merchant(seller)
    lock(SellerAccount, seller_id)


def _cleaned(values: ProductValues) -> dict[str, object]:
    cleaned: dict[str, object] = dict(values)
    for name, value in values.items():
        if name not in EDITABLE:
            raise InvalidError("unknown_field", f"A product's {name} cannot be set.", name)
        if name in limits.FIELD_LIMITS:
            cleaned[name] = check_text(
                str(value), param=name, limit=limits.FIELD_LIMITS[name], required=False
            )
    if "attributes" in values:
        cleaned["attributes"] = _cleaned_attributes(values["attributes"])
    return cleaned


def _cleaned_attributes(attributes: object) -> dict[str, str]:
    if isinstance(attributes, Mapping) and len(attributes) <= MAX_COLUMNS:
        cleaned = {
            limits.attribute_name(name): check_text(
                value, param="attributes", limit=limits.MAX_ATTRIBUTE_VALUE
            )
            for name, value in attributes.items()
            if isinstance(value, str)
        }
        if len(cleaned) == len(attributes) and all(cleaned):
            return cleaned
    raise InvalidError(
        "invalid_attributes",
        f"Attributes must be at most {MAX_COLUMNS:,} distinct names, each with a text value.",
        "attributes",
    )


def _check_product(product: Product) -> None:
    check_text(product.title, param="title")
    product.currency = parse_currency(product.currency)
    check_amount(product.price, product.currency, param="price")
    check_pricing(product)
    if product.floor_price is not None and not 1 <= product.floor_price <= product.price:
        raise InvalidError(
            "invalid_floor_price",
            "The floor price must be above zero and no higher than the price.",
            "floor_price",
        )
    if product.stock is not None and not product.reserved <= product.stock <= MAX_STOCK:
        raise InvalidError(
            "invalid_stock",
            f"The stock must be from {product.reserved}, which open orders hold, to {MAX_STOCK:,}.",
            "stock",
        )


def _log_marks(actor: Actor, product: Product, before: Checked) -> None:
    change = MarkChange(product.pk, before, checked_values(product))
    if change.after != before:
        record(
            "seller", product.seller_id, "catalog.marks_changed", actor, marks=[change._asdict()]
        )


def _values(product: Product) -> dict[str, object]:
    return {name: getattr(product, name) for name in EDITABLE}


def _review_values(review: Review) -> dict[str, object]:
    names = ("id", "product_id", "rating", "text", "verified")
    return {name: getattr(review, name) for name in names}
