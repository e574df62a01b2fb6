"""Bank accounts on forms. A number is typed in full, and from then on shown only masked."""

from typing import Any

from django import forms

from kavach_site.console.common.editing import EditForm
from kernel.orders.rails import payout_methods
from kernel.services.bank_accounts import account_stated
from kernel.services.payout_methods import NO_PAYOUTS


def _number(label: str, help_text: str = "") -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "off", "spellcheck": "false"})
    return forms.CharField(
        label=label,
        required=False,
        empty_value=None,
        max_length=120,
        widget=widget,
        help_text=help_text,
    )


class AccountForm(forms.Form):
    iban = _number(
        "IBAN",
        "Where it is paid: an IBAN, an account number with its IFSC, or a UPI address. "
        "Leave them all empty to change nothing.",
    )
    bic = _number("BIC", "Optional, with an IBAN.")
    account_number = _number("Account number")
    ifsc = _number("IFSC")
    upi = _number("UPI address")


def with_account(data: dict[str, Any]) -> dict[str, Any]:
    """A form's data as a service's arguments."""
    numbers = {name: data[name] for name in AccountForm.base_fields}
    rest = {name: value for name, value in data.items() if name not in numbers}
    return {**rest, "bank_account": account_stated(**numbers)}


class PayoutMethodForm(EditForm):
    method = forms.ChoiceField(
        choices=lambda: [(name, name) for name in (NO_PAYOUTS, *payout_methods())],
        help_text="With none, your own system pays on order.settled. With external, it claims "
        "each payout, or an operator records a transfer.",
    )
    from_account = _number(
        "Account to pay from", "An IBAN, or RazorpayX's account number. Empty: no change."
    )
    bic = _number("BIC", "Optional, with an IBAN.")
    from_name = forms.CharField(label="Its holder's name", required=False, max_length=70)
