"""The sellers' pages that are for outside merchants."""

from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.admin import freezing
from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import badge, column, url_of
from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import ReasonForm
from kavach_site.console.common.filters import choice_filter
from kavach_site.console.common.pages import done, posted
from kavach_site.console.common.roles import actor_of
from kernel.access import Role
from kernel.services.merchants import block_revision, merchant_block
from marketplace.models import Seller

_BLOCKING = (
    "No mandate can buy from it until it is unblocked. Orders that are waiting for approval are "
    "refused now, and those that were allowed must not be paid."
)
_BLOCKED_AGAIN = "It stays blocked, because someone blocked it again after you opened this page."

kind_filter = choice_filter(
    "kind",
    "kind",
    [("supplier", "Imported suppliers"), ("merchant", "Outside merchants")],
    lambda kind: ~Q(domain="") if kind == "merchant" else Q(domain=""),
)
status = column(
    "Status",
    lambda seller: badge("Blocked", "bad") if seller.account.blocked else freezing.status(seller),
)


class BlockForm(ReasonForm):
    field_order = ["merchant"]

    merchant = forms.CharField(label="Domain", help_text="All its subdomains are blocked too.")


class UnblockForm(EditForm, ReasonForm):
    pass


def _can_block(seller: Seller) -> bool:
    return bool(seller.domain) and not (seller.sandbox or seller.account.blocked)


class MerchantPages(RecordAdmin):
    @list_page("Block a merchant", Role.OWNER, icon="block")
    def block_domain(self, request: HttpRequest) -> HttpResponseBase:
        return self._block_page(request, None)

    @record_page("Block", Role.OWNER, icon="block", when=_can_block, danger=True)
    def block(self, request: HttpRequest, seller: Seller) -> HttpResponseBase:
        return self._block_page(request, seller)

    @record_page("Unblock", Role.OWNER, icon="check", when=lambda seller: seller.account.blocked)
    def unblock(self, request: HttpRequest, seller: Seller) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            merchant_block(actor=actor_of(request), merchant=seller.domain, blocked=False, **data)
            return f"{seller.domain} is no longer blocked."

        intro = "Mandates that allow this merchant, or any, can buy from it again."
        form = UnblockForm(posted(request), revision=block_revision(seller))
        return self.form_page(request, seller, submit, form, intro=intro, if_stale=_BLOCKED_AGAIN)

    def _block_page(self, request: HttpRequest, seller: Seller | None) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            blocked = merchant_block(actor=actor_of(request), blocked=True, **data)
            return done(request, f"{blocked.domain} is blocked.", url_of(blocked))

        form = BlockForm(posted(request), initial={"merchant": seller.domain if seller else ""})
        return self.form_page(request, seller, submit, form, intro=_BLOCKING)
