from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase

from kavach_site.console.admin import freezing
from kavach_site.console.admin.accounts import PayoutMethodForm
from kavach_site.console.admin.policies import PolicyForm
from kavach_site.console.common.base import list_page, record_page
from kavach_site.console.common.display import column, list_url, money_column, url_of
from kavach_site.console.common.fields import (
    ID_HINT,
    ParsedField,
    PeriodForm,
    ReasonForm,
    amount_field,
    duration_field,
    once_field,
    read_amount,
)
from kavach_site.console.common.pages import done, posted, warn
from kavach_site.console.common.roles import actor_of
from kavach_site.console.history.timeline import history
from kavach_site.exports import statements
from kavach_site.exports.spreadsheet import csv_response
from kernel.access import READERS, Role
from kernel.models import Event, Hold, LedgerEntry, Mandate, Order, Payout, Wallet
from kernel.money import format_amount, parse_currency
from kernel.orders.rails import rail_names
from kernel.rules.policy import DEFAULT_THRESHOLD_MAJOR, Policy
from kernel.services.backtest import policy_backtest
from kernel.services.payout_methods import NO_PAYOUTS, payout_settings, wallet_set_payouts
from kernel.services.policies import policy_set, policy_warnings
from kernel.services.revisions import revision_of
from kernel.services.wallets import wallet_add, wallet_fund, wallet_withdraw


class WalletForm(forms.Form):
    id = forms.CharField(label="Name", max_length=64, help_text=ID_HINT)
    currency = ParsedField(parse_currency, max_length=3, help_text="Such as USD, EUR or INR.")
    approve_above = forms.CharField(
        label="Ask a person above",
        max_length=40,
        initial=f"{DEFAULT_THRESHOLD_MAJOR:,}",
        help_text="Also the most that agents may spend in 24 hours with nobody asked.",
    )
    window = duration_field(
        "Time to answer", initial="48h", help_text="After this, a waiting order expires unpaid."
    )
    rail = forms.ChoiceField(
        choices=lambda: [(name, name) for name in rail_names()],
        help_text="On the wallet rail, an order is charged to the wallet at once. On the card "
        "rail, the agent also gets a single-use card for each order from an outside merchant.",
    )
    sandbox = forms.BooleanField(
        required=False, help_text="A sandbox wallet holds play money and buys from sandbox sellers."
    )

    def clean_window(self) -> int:
        if self.cleaned_data["window"] == 0:
            raise forms.ValidationError("People need at least 1s to answer.")
        return int(self.cleaned_data["window"])


@admin.register(Wallet)
class WalletAdmin(freezing.FreezableAdmin):
    about = "A wallet holds funds in one currency, and the policy on when a person is asked."
    scope = "wallet"
    sandbox_field = "sandbox"
    record_template = "console/wallet.html"
    ordering = ["sandbox", "id"]
    search_fields = ["id"]
    list_display = [
        "id",
        freezing.status,
        money_column("Balance", "balance"),
        money_column("Held", "held"),
        money_column("Available", "available"),
        "rail",
        column("Payouts", lambda wallet: wallet.payout_method or NO_PAYOUTS),
    ]
    fields = [*list_display, column("Pays from", lambda wallet: wallet.from_account or "-")]

    def record_context(self, request: HttpRequest, wallet: Wallet) -> dict[str, Any]:
        chains = f"wallet:{wallet.id}", f"policy:{wallet.id}"
        return {
            "policy": wallet.current_policy(),
            "timeline": history(*chains, currency=wallet.currency),
        }

    def related(self, wallet: Wallet) -> dict[str, str]:
        return {
            "Mandates": list_url(Mandate, wallet=wallet.id),
            "Orders": list_url(Order, wallet=wallet.id),
            "Payouts": list_url(Payout, wallet=wallet.id),
            "Open holds": list_url(Hold, wallet=wallet.id, status="open"),
            "Ledger entries": list_url(LedgerEntry, wallet=wallet.id),
            "Policy changes": list_url(Event, chain=f"policy:{wallet.id}"),
        }

    @list_page("Add wallet", Role.OWNER, icon="add")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            currency = data["currency"]
            above = read_amount(data["approve_above"], currency, param="approve_above", minimum=0)
            wallet = wallet_add(
                actor=actor_of(request),
                wallet_id=data["id"],
                currency=currency,
                policy=Policy.default(currency, approve_above=above, window=data["window"]),
                rail=data["rail"],
                sandbox=data["sandbox"],
            )
            return done(request, f"The wallet {wallet.id} was added.", url_of(wallet, "fund"))

        intro = "Its name, currency and rail are fixed for good. Its policy can change at any time."
        return self.form_page(request, None, submit, WalletForm(posted(request)), intro=intro)

    @record_page("Add funds", Role.OWNER, icon="add_card")
    def fund(self, request: HttpRequest, wallet: Wallet) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            funded = wallet_fund(actor=actor_of(request), wallet_id=wallet.id, **data)
            return f"{wallet.id} now holds {format_amount(funded.balance, wallet.currency)}."

        form = forms.Form(posted(request))
        form.fields["amount"] = amount_field("Amount", wallet.currency, help_text="Such as 2,000.")
        form.fields["key"] = once_field("console")
        intro = (
            f"{wallet.id} holds {format_amount(wallet.balance, wallet.currency)}. "
            "Funding is a ledger entry. To take it back, withdraw it."
        )
        return self.form_page(request, wallet, submit, form, intro=intro)

    @record_page("Withdraw", Role.OWNER, icon="undo")
    def withdraw(self, request: HttpRequest, wallet: Wallet) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            left = wallet_withdraw(actor=actor_of(request), wallet_id=wallet.id, **data)
            return f"{wallet.id} now holds {format_amount(left.balance, wallet.currency)}."

        form = ReasonForm(posted(request))
        form.fields["amount"] = amount_field("Amount", wallet.currency)
        form.fields["key"] = once_field("console")
        form.order_fields(["amount"])
        available = format_amount(wallet.available, wallet.currency)
        intro = f"{wallet.id} has {available} that no order holds."
        return self.form_page(request, wallet, submit, form, intro=intro)

    @record_page("Edit policy", Role.OWNER, icon="policy")
    def policy(self, request: HttpRequest, wallet: Wallet) -> HttpResponseBase:
        form = PolicyForm(posted(request), wallet)
        template = "console/policy.html"

        def submit(data: dict[str, Any]) -> str | HttpResponseBase:
            policy = form.policy()
            warnings = list(policy_warnings(policy, wallet.currency))
            if "save" not in request.POST:
                warn(request, warnings)
                tried = policy_backtest(wallet_id=wallet.id, policy=policy)
                results = zip(
                    tried.counts, tried.counts.values(), tried.totals.values(), strict=True
                )
                return self.show(
                    request, wallet, template, form=form, backtest=tried, results=results
                )
            saved = policy_set(
                actor=actor_of(request),
                wallet_id=wallet.id,
                policy=policy,
                revision=data["revision"],
            )
            warn(request, warnings)
            return f"Revision {saved.policy_revision} of the policy is in force."

        return self.form_page(request, wallet, submit, form, template=template)

    @record_page("Payout method", Role.OWNER, icon="payments")
    def paying(self, request: HttpRequest, wallet: Wallet) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            wallet_set_payouts(actor=actor_of(request), wallet_id=wallet.id, **data)
            return "The payout method was saved."

        form = PayoutMethodForm(
            posted(request),
            revision=revision_of(payout_settings(wallet)),
            initial={"method": wallet.payout_method or NO_PAYOUTS, "from_name": wallet.from_name},
        )
        intro = (
            "How its suppliers are paid, for orders that settle from now on. With a method, they "
            "send order.placed in place of order.settled."
        )
        return self.form_page(request, wallet, submit, form, intro=intro, button="Save")

    @record_page("Statement", *READERS, icon="receipt_long")
    def statement(self, request: HttpRequest, wallet: Wallet) -> HttpResponseBase:
        form = PeriodForm(request.GET.dict())
        statement = statements.Statement(wallet, form.days) if form.is_valid() else None
        if statement and "csv" in request.GET:
            name = f"{wallet.id}-{form.days.first}-to-{form.days.last}.csv"
            return csv_response(name, statements.HEADER, statement.rows())
        return self.show(request, wallet, "console/statement.html", form=form, statement=statement)
