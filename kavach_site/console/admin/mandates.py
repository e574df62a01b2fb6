from typing import Any, get_args

from django import forms
from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.html import format_html_join

from approvals.wording import constraints_sentence
from kavach_site.console.budgets import budgets_of
from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import (
    badge,
    column,
    link,
    link_column,
    list_url,
    money_column,
    record_url,
    time_column,
    url_of,
)
from kavach_site.console.common.fields import (
    RealmChoice,
    duration_field,
    lines_field,
    once_field,
    pairs_field,
    read_amount,
)
from kavach_site.console.common.filters import choice_filter, text_filter
from kavach_site.console.common.pages import done, posted, warn
from kavach_site.console.common.roles import actor_of
from kavach_site.console.history.timeline import history
from kavach_site.hints import mandate_warnings
from kernel import clock
from kernel.access import Actor, Role
from kernel.describe import budget_words
from kernel.errors import ConflictError
from kernel.models import Address, Agent, Errand, Event, Mandate, Order, Wallet
from kernel.money import format_amount
from kernel.services.mandates import mandate_grant, mandate_lifetime, mandate_revoke
from kernel.terms import Every
from kernel.text import MAX_LABEL


class WalletChoice(RealmChoice):
    def label_from_instance(self, wallet: Wallet) -> str:
        available = format_amount(wallet.available, wallet.currency)
        return f"{super().label_from_instance(wallet)}: {available} available"


class AddressChoices(forms.ModelMultipleChoiceField[Address]):
    def label_from_instance(self, address: Address) -> str:
        return f"{address.id}: {', '.join(address.label)}"


class MandateForm(forms.Form):
    id = once_field("man")
    name = forms.CharField(
        max_length=MAX_LABEL, required=False, help_text="Such as Office supplies."
    )
    agent = RealmChoice(Agent.objects.all())
    wallet = WalletChoice(Wallet.objects.all())
    budget = forms.CharField(
        max_length=40,
        help_text="The most it may spend, in the wallet's currency, such as 2,000.00.",
    )
    every = forms.ChoiceField(
        label="The budget renews",
        choices=[("", "Never"), *((each, f"Every {each}") for each in get_args(Every))],
        required=False,
        help_text="By the calendar. What is left at the end of a period does not carry over.",
    )
    expires = duration_field(
        "Lasts for",
        required=False,
        help_text="Such as 12h or 90d. If you leave it empty, 30d, or 365d for one that renews.",
    )
    ship_to = AddressChoices(
        Address.objects.filter(erased_at=None),
        label="Goods may go to",
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="The agent chooses among these. With none, its orders have no address.",
    )
    per_order = forms.CharField(label="Most per order", max_length=40, required=False)
    max_quantity = forms.IntegerField(label="Most units per order", min_value=1, required=False)
    category = lines_field("Only these categories", help_text="One a line.")
    seller = lines_field("Only these sellers", help_text="Their ids, one a line.")
    merchants = lines_field(
        "Outside merchants", help_text="Domains of shops that nobody imported, one a line."
    )
    any_merchant = forms.BooleanField(
        label="Allow any outside merchant that is not blocked",
        required=False,
        help_text="With neither this nor a list, it allows none.",
    )
    require = pairs_field(
        "Required attributes",
        help_text="One a line, such as material=oak. A product without the attribute is refused.",
    )
    checked_only = forms.BooleanField(
        label="Trust only categories and attributes that staff have checked", required=False
    )
    cost_centre = forms.CharField(max_length=MAX_LABEL, required=False)
    account = forms.CharField(
        max_length=MAX_LABEL,
        required=False,
        help_text="The expense account, as your books name it. Both go into exports.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not Address.objects.filter(erased_at=None).exists():
            self.fields["ship_to"].help_text = "There are none yet. Add them under Addresses."


def _grant(actor: Actor, data: dict[str, Any]) -> Mandate:
    currency, cap = data["wallet"].currency, data["per_order"]
    return mandate_grant(
        actor=actor,
        mandate_id=data["id"],
        agent_id=data["agent"].id,
        wallet_id=data["wallet"].id,
        budget=read_amount(data["budget"], currency, param="budget"),
        per_order=read_amount(cap, currency, param="per_order") if cap else None,
        max_quantity=data["max_quantity"],
        categories=data["category"] or (),
        sellers=data["seller"] or (),
        merchants=data["merchants"] or (),
        any_merchant=data["any_merchant"],
        require=data["require"],
        checked_only=data["checked_only"],
        ship_to=[address.id for address in data["ship_to"]],
        name=data["name"],
        every=data["every"],
        cost_centre=data["cost_centre"],
        account=data["account"],
        lifetime=mandate_lifetime(data["expires"], data["every"]),
    )


def _status(mandate: Mandate) -> str:
    if mandate.revoked:
        return badge("Revoked", "bad")
    return badge("Expired") if mandate.expires_at <= clock.now() else badge("In force", "good")


def _addresses(mandate: Mandate) -> str:
    return format_html_join(", ", "{}", ([link(Address, each)] for each in mandate.ship_to)) or "-"


def _merchants(mandate: Mandate) -> str:
    return "Any" if mandate.any_merchant else ", ".join(mandate.merchants) or "None"


def _in_status(status: str) -> Q:
    in_force = Q(revoked_at=None, expires_at__gt=clock.now())
    return in_force if status == "in_force" else ~in_force


@admin.register(Mandate)
class MandateAdmin(RecordAdmin):
    about = "A mandate is a person's signed leave for one agent to spend from one wallet."
    sandbox_field = "wallet__sandbox"
    record_template = "console/mandate.html"
    list_select_related = ["wallet"]
    search_fields = [
        "id",
        "agent__id",
        "wallet__id",
        "granted_by",
        "name",
        "cost_centre",
        "account",
    ]
    list_filter = [
        choice_filter(
            "status", "status", [("in_force", "In force"), ("ended", "Ended")], _in_status
        ),
        text_filter("agent", "agent", "agent_id"),
        text_filter("wallet", "wallet", "wallet_id"),
    ]
    list_display = [
        "id",
        "name",
        column("Status", _status),
        link_column("Agent", Agent, "agent_id"),
        link_column("Wallet", Wallet, "wallet_id"),
        column("Budget", lambda mandate: budget_words(mandate)),
        money_column("Remaining", "remaining"),
        time_column("Expires", "expires_at"),
    ]
    fields = [
        *list_display,
        money_column("Spent", "current.spent"),
        money_column("Held", "current.held"),
        column("Periods follow", lambda mandate: mandate.time_zone or "-"),
        money_column("Most per order", "per_order", empty="No limit"),
        column("Most units", lambda mandate: mandate.max_quantity or "No limit"),
        column("Goods", lambda mandate: constraints_sentence(mandate.constraints) or "Any"),
        column("Outside merchants", _merchants),
        column("Ships to", _addresses),
        "cost_centre",
        "account",
        "granted_by",
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Mandate]:
        mandates: QuerySet[Mandate] = super().get_queryset(request)
        return mandates.prefetch_related("periods")

    def record_context(self, request: HttpRequest, mandate: Mandate) -> dict[str, Any]:
        timeline = history(f"mandate:{mandate.id}", currency=mandate.currency)
        return {"timeline": timeline, "budgets": budgets_of(mandate)}

    def related(self, mandate: Mandate) -> dict[str, str]:
        return {
            "Errands": list_url(Errand, mandate=mandate.id),
            "Orders": list_url(Order, mandate=mandate.id),
            "Audit events": list_url(Event, chain=f"mandate:{mandate.id}"),
        }

    @list_page("Grant mandate", Role.OWNER, icon="add")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            try:
                mandate = _grant(actor_of(request), data)
            except ConflictError:
                messages.info(request, "That form has already granted this mandate.")
                return HttpResponseRedirect(record_url(Mandate, data["id"]))
            warn(request, mandate_warnings(mandate))
            budget = budget_words(mandate)
            return done(request, f"{mandate.agent_id} may now spend {budget}.", url_of(mandate))

        intro = (
            "A limit left empty does not restrict. The mandate is signed in your name and cannot "
            "be edited; you can revoke it at any time."
        )
        form = MandateForm(posted(request), initial={"agent": request.GET.get("agent")})
        return self.form_page(request, None, submit, form, intro=intro)

    @record_page(
        "Revoke", Role.OWNER, icon="block", when=lambda mandate: not mandate.revoked, danger=True
    )
    def revoke(self, request: HttpRequest, mandate: Mandate) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            mandate_revoke(actor=actor_of(request), mandate_id=mandate.id)
            return "The mandate was revoked."

        intro = (
            f"{mandate.agent_id} can spend nothing more under this mandate, and its waiting "
            "orders are refused. This cannot be undone, but you can grant a new one."
        )
        return self.form_page(request, mandate, submit, intro=intro)
