"""The sentence for each finding. Nothing stores or compares these, so they may be reworded."""

from collections.abc import Callable, Mapping
from typing import Any

from kernel.clock import format_duration
from kernel.money import format_amount
from kernel.rules.v2.verdicts import ApprovalRequirement

KIND_WORDS = {
    "signed": "signed by the seller, or by Kavach for a hosted price list",
    "observed": "observed: Kavach read it at the shop, which signed nothing",
    "claimed": "claimed: only the agent's word",
}


class _Figures:
    """A finding's observed value, limit and details, by name."""

    def __init__(self, finding: Mapping[str, Any]) -> None:
        vars(self).update(finding, **finding.get("details", {}))

    def __getattr__(self, name: str) -> Any:
        raise KeyError(name)

    def money(self, amount: int | str, currency: str | None = None) -> str:
        return format_amount(int(amount), currency or self.currency)


def sentence(finding: Mapping[str, Any]) -> str:
    try:
        return SENTENCES[finding["code"]](_Figures(finding))
    except (KeyError, TypeError, ValueError):  # as when a later Kavach recorded it
        return f"The rules reported {finding.get('code')}."


def why_this_tier(requirement: ApprovalRequirement, currency: str) -> str | None:
    """For an order that goes to a higher tier than its own total calls for."""
    people = "1 person" if requirement.needed == 1 else f"{requirement.needed} people"
    needs = f"It needs {people} in the {requirement.group} group"
    if requirement.raised_by == "denial":
        return f"{needs}, since that tier denied a related order."
    if requirement.raised_by == "related_spend":
        spend = format_amount(requirement.related_spend, currency)
        return f"{needs}, given {spend} in other orders from this seller."
    return None


def _token(name: str) -> Callable[[_Figures], str]:
    return lambda f: f"The {name} token {f.fault}."


def _over(limit: str) -> Callable[[_Figures], str]:
    return lambda f: (
        f"The total of {f.money(f.observed, f.cart_currency)} is more than the "
        f"{f.money(f.allowed)} {limit}."
    )


def _above_list(f: _Figures) -> str:
    excess = f"the total is more than {f.percent}% above the list price of {f.money(f.list_price)}"
    if agreed := vars(f).get("agreed"):
        return f"Apart from {f.money(agreed)} of agreed tax and shipping, {excess}."
    return f"With tax and shipping, {excess}."


def _over_mandate(f: _Figures) -> str:
    period = f" for the {f.every}" if "every" in vars(f) else ""
    return _over(f"left of the mandate{period}")(f)


def _differs_from_quote(f: _Figures) -> str:
    asked, quoted = f.money(f.observed, f.cart_currency), f.money(f.allowed)
    if asked == quoted:
        return "The cart's lines, tax or shipping are not those of the seller's signed quote."
    return f"The cart asks for {asked}, but the seller's signed quote is for {quoted}."


def _differs_from_offer(f: _Figures) -> str:
    if "currency" in vars(f):
        quoted, offered = f.money(f.observed), f.money(f.allowed)
        return (
            f"The seller claims to accept {offered} for product {f.product}, but quotes {quoted}."
        )
    asked = f"{f.allowed:,}" if f.allowed else "none"
    return f"The quote is for {f.observed:,} of product {f.product}; the offer asked for {asked}."


def _repeat(f: _Figures) -> str:
    if f.observed is None:
        return "It may be a duplicate: another order for the same goods is waiting for approval."
    window = format_duration(f.window)
    return f"It may be a duplicate: the same goods were bought within the last {window}."


SENTENCES: dict[str, Callable[[_Figures], str]] = {
    # GR-4
    "mandate_token_invalid": _token("mandate"),
    "addition_token_invalid": _token("budget addition's"),
    "quote_token_invalid": _token("quote"),
    "cart_token_invalid": _token("cart"),
    "payment_token_invalid": _token("payment"),
    # GR-5
    "mandate_expired": lambda f: f"The mandate expired at {f.allowed}.",
    "quote_expired": lambda f: f"The quote expired at {f.allowed}.",
    "mandate_revoked": lambda f: "The mandate was revoked.",
    "frozen": lambda f: (
        "All spending is frozen." if f.scope == "all" else f"{f.scope.title()} {f.id} is frozen."
    ),
    "requote": lambda f: (
        "A person must approve this order and the quote leaves them under "
        f"{format_duration(f.allowed)}; ask for a new quote."
    ),
    # GR-6 and GR-10
    "wrong_total": lambda f: (
        f"The total is given as {f.money(f.observed)}, but the lines, tax and shipping come to "
        f"{f.money(f.allowed)}."
    ),
    "wrong_currency": lambda f: f"The order is in {f.observed} and the wallet holds {f.allowed}.",
    "over_errand_budget": _over("left of the errand's budget"),
    "over_order_cap": _over("allowed per order"),
    "over_mandate_budget": _over_mandate,
    "insufficient_funds": _over("available in the wallet"),
    "too_many_units": lambda f: (
        f"The order is for {f.observed} units; the mandate allows {f.allowed}."
    ),
    # GR-7 and GR-8
    "seller_not_allowed": lambda f: f"The {f.source} does not allow buying from {f.observed}.",
    "merchant_not_allowed": lambda f: (
        f"The mandate does not allow buying from {f.observed}; it allows "
        f"{f.allowed or 'no outside merchant'}."
    ),
    "merchant_blocked": lambda f: f"An owner has blocked {f.observed}.",
    "address_not_allowed": lambda f: "The order is not for an address that the mandate allows.",
    "category_not_allowed": lambda f: (
        f"Product {f.product} is not in a category that the {f.source} allows."
    ),
    "category_unchecked": lambda f: (
        f"Product {f.product} has a category that staff have not checked."
    ),
    "attribute_missing": lambda f: (
        f"Product {f.product} lacks an attribute that the {f.source} requires."
    ),
    "attribute_mismatch": lambda f: (
        f"Product {f.product} has another value for an attribute than the {f.source} requires."
    ),
    "attribute_unchecked": lambda f: (
        f"Product {f.product} has a required attribute that staff have not checked."
    ),
    "product_not_found_by_search": lambda f: (
        f"Product {f.observed} was never returned by this errand's search."
    ),
    # GR-9
    "cart_differs_from_quote": _differs_from_quote,
    "quote_already_used": lambda f: "Another order has already used this quote.",
    "quote_not_from_transcript": lambda f: (
        "The quote did not come out of this errand's talk with the seller."
    ),
    "cheaper_quote_open": lambda f: (
        f"This quote is for {f.money(f.observed)}, but the seller has an open one of "
        f"{f.money(f.allowed)} for the same goods."
    ),
    # GR-11
    "messages_per_seller": lambda f: (
        f"An errand may send one seller {f.allowed} messages; order from a quote you have or try "
        "another seller."
    ),
    "operations_per_errand": lambda f: (
        f"An errand may make {f.allowed} searches, offers and orders, and this one has used "
        "them up."
    ),
    "errands_per_hour": lambda f: (
        f"An agent may start {f.allowed} errands an hour on this wallet; try later."
    ),
    "waiting_orders": lambda f: (
        f"An agent may have {f.allowed} orders waiting for approval; wait for an answer or cancel "
        "one."
    ),
    # GR-12
    "above_threshold": lambda f: f"The total is above {f.money(f.allowed)}.",
    "unreviewed_spend": lambda f: (
        f"It would bring what the wallet spent without review in 24 hours to "
        f"{f.money(f.observed)}, over the limit of {f.money(f.allowed)}."
    ),
    "repeat_order": _repeat,
    "after_denial": lambda f: (
        "An order for the same goods or from this seller was denied within the last "
        f"{format_duration(f.window)}."
    ),
    "above_list": _above_list,
    "new_seller": lambda f: "It is this wallet's first order with the seller.",
    "new_merchant": lambda f: f"This wallet has never paid {f.observed}.",
    "unproven_limits": lambda f: (
        "The mandate or errand limits the category or attributes, and a claim cannot prove those."
    ),
    "new_payee": lambda f: (
        "The seller's bank account has changed, and this wallet's last order was not for the new "
        "one. Confirm the change with the seller, by a way that you trust."
        if "changed" in vars(f)
        else "The seller's payee has changed since this wallet last paid it."
    ),
    "differs_from_offer": _differs_from_offer,
    # Whichever rules are in force
    "out_of_stock": lambda f: (
        f"The seller has {f.allowed} of product {f.product}, and the order is for {f.observed}."
    ),
    "payee_changed": lambda f: "The seller's payee changed after the order was placed.",
    "payee_has_no_account": lambda f: (
        f"This wallet pays by {f.method}, and seller {f.observed} has no account for that; "
        "an owner must add one."
    ),
    "address_erased": lambda f: f"Address {f.observed} was erased, so nothing can be sent there.",
    "address_changed": lambda f: "The address is not the one that people were asked about.",
    "goods_changed": lambda f: (
        f"The title, category or attributes of product {f.observed} changed while the order "
        "waited; search again and ask for a new quote."
    ),
    "deadline_passed": lambda f: "The time to approve is over.",
    "unknown_product": lambda f: f"There is no product {f.observed}.",
    "rule_failed": lambda f: (
        "A rule could not be checked, so the order is refused; tell an operator."
    ),
}


_DECLINES = {
    "order_ended": "The order had ended.",
    "too_late": "The time to pay was over.",
    "stopped": "A freeze, a block or the end of the mandate stopped the order.",
    "card_used": "The card had been used.",
    "other_currency": "It was not in the order's currency.",
    "above_total": "It was above the order's total.",
    "other_merchant": "It came from another merchant than the order's.",
}


def why_declined(faults: list[str]) -> str:
    """Why a charge on a card was not allowed."""
    return " ".join(_DECLINES[code] for code in faults)
