from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.admin import freezing, merchants, seller_terms
from kavach_site.console.admin.accounts import AccountForm, with_account
from kavach_site.console.admin.seller_terms import TermsForm, with_terms
from kavach_site.console.admin.ucp_shops import UcpShopPages
from kavach_site.console.common.base import list_page, record_page
from kavach_site.console.common.display import column, list_url
from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import ID_HINT
from kavach_site.console.common.pages import done, posted
from kavach_site.console.common.roles import actor_of
from kavach_site.console.history.timeline import history
from kernel.access import Role
from kernel.models import Event, Order, Payout
from kernel.services.sellers import seller_add, seller_revision, seller_update
from marketplace.models import Product, Seller


class SellerForm(AccountForm, TermsForm):
    field_order = ["id", "name", "payee", "endpoint", "public_key"]

    name = forms.CharField(required=False, help_text="As approvers will see it.")
    payee = forms.CharField(
        required=False, help_text="The ledger account that payments credit. By default, its id."
    )
    endpoint = forms.CharField(
        label="Address of its own service",
        required=False,
        help_text="Kavach relays offers there. Leave it empty for a seller that Kavach hosts, "
        "which quotes from its price list.",
    )
    public_key = forms.CharField(
        required=False,
        empty_value=None,
        help_text="Only with an address: the Ed25519 key, in base64url, that signs its quotes. "
        "Get it from the seller by a way that you trust.",
    )


class SellerChangeForm(EditForm, SellerForm):
    pass


class NewSellerForm(SellerForm):
    id = forms.CharField(max_length=64, help_text=ID_HINT)
    sandbox = forms.BooleanField(
        required=False, help_text="A sandbox seller trades only with sandbox wallets."
    )


@admin.register(Seller)
class SellerAdmin(merchants.MerchantPages, UcpShopPages, freezing.FreezableAdmin):  # type: ignore[misc]
    about = (
        "Imported suppliers, whom Kavach pays only as the payee named here, and the outside "
        "merchants that an agent has named or an owner has blocked."
    )
    scope = "seller"
    sandbox_field = "sandbox"
    ordering = ["sandbox", "id"]
    list_select_related = ["account"]
    search_fields = ["id", "name", "account__payee"]
    list_filter = [merchants.kind_filter]
    list_display = [
        "id",
        "name",
        merchants.status,
        column("Payee", lambda seller: seller.account.payee),
        column("Runs at", lambda seller: seller.domain or seller.endpoint or "Kavach"),
    ]
    fields = [
        *list_display,
        *seller_terms.COLUMNS,
        column("Bank account", lambda seller: seller.account.bank_account or "-"),
        column("Public key", lambda seller: seller.account.public_key),
        column("Products", lambda seller: f"{seller.products.count():,}"),
    ]

    def record_context(self, request: HttpRequest, seller: Seller) -> dict[str, Any]:
        return {"timeline": history(f"seller:{seller.id}")}

    def related(self, seller: Seller) -> dict[str, str]:
        return {
            "Products": list_url(Product, seller=seller.id),
            "Orders": list_url(Order, seller=seller.id),
            "Payouts": list_url(Payout, seller=seller.id),
            "Audit events": list_url(Event, chain=f"seller:{seller.id}"),
        }

    @list_page("Add seller", Role.OWNER, icon="add")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            details = {name: value for name, value in data.items() if name != "id"}
            details = with_account(with_terms(details, details))
            seller = seller_add(actor=actor_of(request), seller_id=data["id"], **details)
            products = list_url(Product, seller=seller.id)
            return done(request, f"{seller.id} was added. Now give it products.", products)

        return self.form_page(request, None, submit, NewSellerForm(posted(request)))

    @record_page("Edit", Role.OWNER, icon="edit", when=lambda seller: not seller.domain)
    def edit(self, request: HttpRequest, seller: Seller) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            changes = with_account(with_terms(data, form.changed_data))
            seller_update(actor=actor_of(request), seller_id=seller.id, **changes)
            return "The seller was saved."

        initial = {
            "name": seller.name,
            "payee": seller.account.payee,
            "endpoint": seller.endpoint,
            "public_key": seller.account.public_key if seller.endpoint else "",
            **seller.account.terms.model_dump(mode="json"),
        }
        form = SellerChangeForm(
            posted(request), revision=seller_revision(seller.account), initial=initial
        )
        intro = "A new payee, account or key refuses this seller's waiting orders."
        return self.form_page(request, seller, submit, form, intro=intro, button="Save")
