"""A wallet's policy as a form. Its fields are named as the policy's own keys are."""

from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import amount_field, duration_field
from kernel.errors import InvalidError
from kernel.models import Wallet
from kernel.policy_file import policy_document
from kernel.rules.policy import Limits, Policy, ReviewPolicy, Tier

_OFF = "Such as 24h or 7d. 0s turns this check off."
_BLANK_TIER = {"group": "approver", "approvers": 1, "window": "48h"}


class PolicyForm(EditForm):
    repeat_window = duration_field("Ask if the same goods were bought within", help_text=_OFF)
    denial_window = duration_field(
        "Ask if the same goods or seller were denied within", help_text=_OFF
    )
    split_window = duration_field(
        "Choose who is asked from what was spent with the seller within", help_text=_OFF
    )
    max_markup_pct = forms.IntegerField(
        label="Ask if the total is this many percent above list",
        min_value=0,
        help_text="Tax and shipping count towards the total.",
    )
    new_sellers = forms.BooleanField(
        label="Ask about the first order with a seller", required=False
    )
    grantor_may_approve = forms.BooleanField(
        label="Whoever granted a budget may approve its orders", required=False
    )

    messages_per_seller = forms.IntegerField(min_value=1)
    operations_per_errand = forms.IntegerField(min_value=1)
    errands_per_hour = forms.IntegerField(label="Errands an hour, for each agent", min_value=1)
    waiting_orders = forms.IntegerField(label="Waiting orders, for each agent", min_value=1)

    def __init__(self, data: QueryDict | None, wallet: Wallet) -> None:
        document = policy_document(wallet.current_policy(), wallet.currency)
        tiers = [*document["review"].pop("tiers"), _BLANK_TIER]
        while data and f"above_{len(tiers)}" in data:  # a row that was typed in is never dropped
            tiers.append(_BLANK_TIER)
        initial = document["review"] | document["limits"]
        super().__init__(data, revision=str(wallet.policy_revision), initial=initial)
        daily = amount_field(
            "Ask once unreviewed spend in 24 hours passes",
            wallet.currency,
            minimum=0,
            help_text="So that many small orders cannot add up to a large one unseen. One order "
            "above this is asked about too, so raise it when you raise the first tier.",
        )
        self.add_field("unreviewed_per_day", daily)
        self.tier_count = len(tiers)
        for number, tier in enumerate(tiers):
            for name, field in _tier_fields(wallet.currency).items():
                self.add_field(f"{name}_{number}", field)
                self.initial[f"{name}_{number}"] = tier.get(name)

    def tiers(self) -> list[list[forms.BoundField]]:
        numbers = range(self.tier_count)
        return [[self[f"{name}_{number}"] for name in Tier.model_fields] for number in numbers]

    def review(self) -> list[forms.BoundField]:
        return [self[name] for name in ReviewPolicy.model_fields if name != "tiers"]

    def limits(self) -> list[forms.BoundField]:
        return [self[name] for name in Limits.model_fields]

    def policy(self) -> Policy:
        def values(fields: list[forms.BoundField]) -> dict[str, Any]:
            return {field.name: self.cleaned_data[field.name] for field in fields}

        rows = (zip(Tier.model_fields, values(row).values(), strict=True) for row in self.tiers())
        tiers = [tier for tier in map(dict, rows) if tier["above"] is not None]
        if not tiers:
            raise InvalidError("invalid_policy", "A policy needs at least one tier.", "above_0")
        document = {
            "review": {**values(self.review()), "tiers": tiers},
            "limits": values(self.limits()),
        }
        try:
            return Policy.model_validate(document)
        except ValidationError as error:
            fault = error.errors()[0]
            name, why = str(fault["loc"][-1]), fault["msg"].removeprefix("Value error, ")
            where = "this" if name in self.fields else "the tiers"
            raise InvalidError("invalid_policy", f"Check {where}: {why}.", name) from None


def _tier_fields(currency: str) -> dict[str, forms.Field]:
    return {
        "above": amount_field("Above", currency, minimum=0, required=False),
        "group": forms.CharField(label="Ask the group", max_length=150),
        "approvers": forms.IntegerField(label="People needed", min_value=1),
        "window": duration_field("Time to answer"),
    }
