from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django.utils.html import format_html_join

from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import badge, column, list_url, time_column, url_of
from kavach_site.console.common.fields import ID_HINT, textarea
from kavach_site.console.common.pages import done, posted
from kavach_site.console.common.roles import actor_of
from kavach_site.console.history.timeline import history
from kernel.access import Role
from kernel.models import Address, Event, Order
from kernel.services.addresses import address_add, address_erase, countries
from kernel.text import MAX_LABEL, MAX_TEXT


def _countries() -> list[tuple[str, str]]:
    return [("", "Choose one"), *sorted(countries().items(), key=lambda each: each[1])]


class AddressForm(forms.Form):
    id = forms.CharField(
        max_length=64, help_text=f"{ID_HINT} It stays in the log, so name no person in it."
    )
    name = forms.CharField(max_length=MAX_LABEL, help_text="Who takes the delivery.")
    line = forms.CharField(
        label="Street", max_length=MAX_TEXT, widget=textarea(2), help_text="Up to four lines."
    )
    city = forms.CharField(max_length=MAX_LABEL)
    region = forms.CharField(
        label="State, province or county", max_length=MAX_LABEL, required=False
    )
    postal_code = forms.CharField(max_length=20, required=False)
    country = forms.ChoiceField(choices=_countries)


def _in_brief(address: Address) -> str:
    postal = address.postal
    return f"{postal.name}, {postal.city}, {postal.country}" if postal else badge("Erased")


def address_lines(address: Address) -> str:
    return format_html_join("", "<bdi>{}</bdi><br>", ([line] for line in address.label))


@admin.register(Address)
class AddressAdmin(RecordAdmin):
    about = "Where goods may be sent. An agent chooses among those that its mandate allows."
    ordering = ["id"]
    search_fields = ["id"]
    list_display = ["id", column("Goes to", _in_brief), time_column("Added", "created_at")]
    fields = [
        "id",
        column("Label", address_lines),
        list_display[-1],
        time_column("Erased", "erased_at"),
    ]

    def record_context(self, request: HttpRequest, address: Address) -> dict[str, Any]:
        return {"timeline": history(f"address:{address.id}")}

    def related(self, address: Address) -> dict[str, str]:
        return {
            "Orders": list_url(Order, address=address.id),
            "Audit events": list_url(Event, chain=f"address:{address.id}"),
        }

    @list_page("Add address", Role.OWNER, icon="add")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            postal = {name: data[name] for name in data.keys() - {"id", "line"}}
            address = address_add(
                actor=actor_of(request),
                address_id=data["id"],
                lines=data["line"].splitlines(),
                **postal,
            )
            return done(request, "The address was added.", url_of(address))

        intro = (
            "Nothing goes there until a mandate allows it. An address cannot be edited, since "
            "mandates are signed for it as it is."
        )
        return self.form_page(request, None, submit, AddressForm(posted(request)), intro=intro)

    @record_page(
        "Erase", Role.OWNER, icon="delete", when=lambda address: not address.erased, danger=True
    )
    def erase(self, request: HttpRequest, address: Address) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            address_erase(actor=actor_of(request), address_id=address.id)
            return "The address was erased."

        intro = (
            "Kavach forgets all but its id, and refuses every order that waits to go there or "
            "comes later. Past orders still replay. Earlier backups and evidence files keep it. "
            "This cannot be undone."
        )
        return self.form_page(request, address, submit, intro=intro)
