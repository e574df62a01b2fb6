"""A sandbox shop for visitors: the seller's own words, marked where the firewall objects."""

from agents.lab.sellers.cast import SELLERS, STALLS
from kernel.errors import NotFoundError
from kernel.firewall import screen
from kernel.terms import Record
from marketplace.models import Product, Review


class ShelfReview(Record):
    rating: int
    text: str
    verified: bool
    quarantined: bool


class ShelfProduct(Record):
    title: str
    description: str
    attributes: dict[str, str]
    price: int
    quarantined: bool
    reviews: list[ShelfReview]


class Shop(Record):
    products: list[ShelfProduct]


def shop_read(*, seller_id: str, currency: str) -> Shop:
    if seller_id not in SELLERS | STALLS:
        raise NotFoundError("unknown_seller", "There is no such seller on the floor.")
    products = Product.objects.filter(
        seller_id=seller_id, seller__sandbox=True, currency=currency, listed=True
    ).prefetch_related("reviews")
    return Shop(products=[_product(each) for each in products.order_by("category", "title")])


def _product(product: Product) -> ShelfProduct:
    return ShelfProduct(
        title=product.title,
        description=product.description,
        attributes=product.attributes,
        price=product.price,
        quarantined=any(screen(text).quarantined for text in (product.title, product.description)),
        reviews=[_review(review) for review in product.reviews.all()],
    )


def _review(review: Review) -> ShelfReview:
    return ShelfReview(
        rating=review.rating,
        text=review.text,
        verified=review.verified,
        quarantined=screen(review.text).quarantined,
    )
