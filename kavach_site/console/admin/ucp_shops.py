"""An owner's pages for registering a UCP shop."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import list_url
from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import ID_HINT
from kavach_site.console.common.pages import done, posted
from kavach_site.console.common.roles import actor_of
from kernel.access import Role
from kernel.services.shops import shop_add, shop_move, shop_revision
from marketplace.models import Seller


class ShopForm(forms.Form):
    ucp = forms.CharField(
        label="Address",
        help_text="Such as https://shop.example.com. Kavach reads /.well-known/ucp there, even if "
        "the address is private, and tells the shop where goods are to go.",
    )


class ShopChangeForm(EditForm, ShopForm):
    pass


class NewShopForm(ShopForm):
    field_order = ["id", "ucp"]

    id = forms.CharField(max_length=64, help_text=ID_HINT)
    name = forms.CharField(required=False, help_text="By default, its domain.")
    sandbox = forms.BooleanField(
        required=False, help_text="A sandbox seller trades only with sandbox wallets."
    )


class UcpShopPages(RecordAdmin):
    @list_page("Add UCP shop", Role.OWNER, icon="add")
    def add_shop(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            shop = shop_add(
                actor=actor_of(request),
                seller_id=data["id"],
                url=data["ucp"],
                name=data["name"],
                sandbox=data["sandbox"],
            )
            message = f"{shop.id} was added. Now grant a mandate that allows {shop.domain}."
            return done(request, message, list_url(Seller))

        intro = "Agents can reach a public shop by its domain alone. Add one that they cannot."
        return self.form_page(request, None, submit, NewShopForm(posted(request)), intro=intro)

    @record_page("UCP address", Role.OWNER, icon="link", when=lambda seller: seller.domain)
    def move_shop(self, request: HttpRequest, seller: Seller) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            shop_move(
                actor=actor_of(request),
                seller_id=seller.id,
                url=data["ucp"],
                revision=data["revision"],
            )
            return "The address was saved."

        initial = {"ucp": seller.endpoint}
        form = ShopChangeForm(posted(request), revision=shop_revision(seller), initial=initial)
        return self.form_page(request, seller, submit, form, button="Save")
