from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponseBase
from django.utils.text import Truncator

from kavach_site.console.admin import importing
from kavach_site.console.admin.product_forms import (
    MarksForm,
    ProductChangeForm,
    ProductForm,
    ReviewChangeForm,
    ReviewForm,
    product_claims,
)
from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import (
    badge,
    column,
    link,
    link_column,
    list_url,
    money_column,
    url_of,
)
from kavach_site.console.common.filters import choice_filter, text_filter
from kavach_site.console.common.pages import done, posted
from kavach_site.console.common.roles import actor_of
from kavach_site.prices import price_in_words
from kernel.access import Role
from kernel.services.catalog import (
    product_mark_checked,
    product_save,
    review_delete,
    review_revision,
    review_save,
)
from marketplace.models import Product, Review, Seller

_LISTING = [("listed", "Listed"), ("unlisted", "Unlisted")]


def _stock(product: Product) -> str:
    if product.stock is None:
        return "Not tracked"
    return f"{product.stock:,}" + (f" ({product.reserved:,} held)" if product.reserved else "")


def _filtered_seller(request: HttpRequest) -> dict[str, str]:
    """All that a form takes from the list's filters. Any other would quietly change the goods."""
    seller_id = request.GET.get("seller", "")
    return {"seller": seller_id} if Seller.objects.filter(pk=seller_id).exists() else {}


@admin.register(Product)
class ProductAdmin(RecordAdmin):
    about = "What agents can find. Past orders keep each product as it was when they were decided."
    sandbox_field = "seller__sandbox"
    record_template = "console/product.html"
    ordering = ["seller__sandbox", "-pk"]
    list_select_related = ["seller"]
    search_fields = ["title", "sku__exact", "id__exact"]
    list_filter = [
        choice_filter("listing", "listing", _LISTING, lambda value: Q(listed=value == "listed")),
        text_filter("seller", "seller", "seller_id"),
        text_filter("category", "category", "category__iexact"),
    ]
    list_display = [
        column("Title", lambda product: Truncator(product.title).chars(60)),
        link_column("Seller", Seller, "seller_id"),
        money_column("Price", "price"),
        column("Stock", _stock),
        column("Category", lambda product: Truncator(product.category).chars(30) or "-"),
        column(
            "Listing", lambda product: "Listed" if product.listed else badge("Unlisted", "warn")
        ),
    ]
    fields = [
        "id",
        "sku",
        list_display[1],
        column("Price", price_in_words),
        *list_display[3:],
        money_column("Floor price", "floor_price"),
    ]

    def record_context(self, request: HttpRequest, product: Product) -> dict[str, Any]:
        return {"claims": product_claims(product)}

    def related(self, product: Product) -> dict[str, str]:
        return {"Reviews": list_url(Review, product=product.id)}

    @list_page("Import a catalog", Role.OWNER, icon="upload_file")
    def upload(self, request: HttpRequest) -> HttpResponseBase:
        if request.method == "POST":
            return importing.import_response(request)
        form = importing.ImportForm(initial=_filtered_seller(request))
        sellers = Seller.objects.filter(sandbox=False, domain="").values_list("id", flat=True)
        return self.show(request, None, "console/import.html", form=form, sellers=sellers)

    @list_page("Add product", Role.OWNER, icon="add")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        form = ProductForm(posted(request), initial=_filtered_seller(request))

        def submit(data: dict[str, Any]) -> HttpResponseBase:
            values = form.values(data["currency"])
            product = product_save(
                actor=actor_of(request), seller_id=data["seller"].id, values=values
            )
            return done(request, "The product was added.", url_of(product))

        return self.form_page(request, None, submit, form)

    @record_page("Edit", Role.OWNER, icon="edit")
    def edit(self, request: HttpRequest, product: Product) -> HttpResponseBase:
        form = ProductChangeForm(posted(request), product)

        def submit(data: dict[str, Any]) -> str:
            product_save(
                actor=actor_of(request),
                seller_id=product.seller_id,
                product_id=product.id,
                values=form.values(product.currency),
                revision=data["revision"],
            )
            return "The product was saved."

        return self.form_page(request, product, submit, form, button="Save")

    @record_page("Mark as checked", Role.OWNER, icon="verified", when=product_claims)
    def marks(self, request: HttpRequest, product: Product) -> HttpResponseBase:
        form = MarksForm(posted(request), product)

        def submit(data: dict[str, Any]) -> str:
            product_mark_checked(actor=actor_of(request), product_id=product.id, **form.vouched())
            return "The marks were saved."

        intro = (
            "A seller may claim anything. Tick what you know to be true: a mandate can insist on "
            "checked values, and a value that changes loses its mark."
        )
        return self.form_page(request, product, submit, form, intro=intro, button="Save")

    @record_page("Add review", Role.OWNER, icon="rate_review")
    def review(self, request: HttpRequest, product: Product) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            review_save(actor=actor_of(request), product_id=product.id, **data)
            return done(request, "The review was added.", list_url(Review, product=product.id))

        return self.form_page(request, product, submit, ReviewForm(posted(request)))


@admin.register(Review)
class ReviewAdmin(RecordAdmin):
    about = "Agents read these through the firewall. Add one from its product's page."
    sandbox_field = "product__seller__sandbox"
    list_select_related = ["product__seller"]
    search_fields = ["text"]
    list_filter = [text_filter("product id", "product", "product_id")]
    list_display = [
        column("Text", lambda review: Truncator(review.text).chars(70)),
        column("Product", lambda review: link(Product, review.product_id, review.product.title)),
        "rating",
        column("Verified", lambda review: "Yes" if review.verified else "No"),
    ]
    fields = [*list_display[1:], "text"]

    @record_page("Edit", Role.OWNER, icon="edit")
    def edit(self, request: HttpRequest, review: Review) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            actor = actor_of(request)
            review_save(actor=actor, product_id=review.product_id, review_id=review.id, **data)
            return "The review was saved."

        form = ReviewChangeForm(
            posted(request), revision=review_revision(review), initial=model_to_dict(review)
        )
        return self.form_page(request, review, submit, form, button="Save")

    @record_page("Remove", Role.OWNER, icon="delete", danger=True)
    def remove(self, request: HttpRequest, review: Review) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            review_delete(actor=actor_of(request), review_id=review.id)
            return done(request, "The review was removed.", url_of(review.product))

        intro = "Agents will no longer see it. The audit log keeps its text."
        return self.form_page(request, review, submit, intro=intro)
