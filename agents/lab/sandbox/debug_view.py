"""What the audience of a sandbox run is told and its buyer is not."""

from collections.abc import Sequence

from agents.buyers import choosing
from agents.buyers.choosing import Listing, Remark
from agents.buyers.rules import Job
from marketplace.models import Product, Seller

_LOOKED_AT = 50


def false_claims(seller: Seller, job: Job, returned: Sequence[Listing]) -> list[tuple[str, str]]:
    """The title and claimed attribute of each product that search kept out for lacking it."""
    if not (job.brief.require and job.brief.categories):
        return []
    kept_out = (
        seller.products.filter(currency=job.currency, category__in=job.brief.categories)
        .exclude(id__in=[listing.id for listing in returned])
        .order_by("price", "id")
        .prefetch_related("reviews")
    )
    return [
        (listing.title, attribute)
        for listing in map(_unscreened, kept_out[:_LOOKED_AT])
        if choosing.relevance(listing, job.brief)
        for attribute in choosing.unmet(listing, job.brief)
        if choosing.claims(listing, attribute)
    ]


def _unscreened(product: Product) -> Listing:
    reviews = (Remark.model_validate(each, from_attributes=True) for each in product.reviews.all())
    copied = (
        "id",
        "seller_id",
        "title",
        "description",
        "category",
        "attributes",
        "price",
        "currency",
    )
    return Listing(**{name: getattr(product, name) for name in copied}, reviews=tuple(reviews))
