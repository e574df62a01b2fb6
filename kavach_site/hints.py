"""Warnings about what is allowed but is probably a slip. The console and commands show them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import (
    CommonPasswordValidator,
    NumericPasswordValidator,
    UserAttributeSimilarityValidator,
    validate_password,
)
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from kernel.access import Role
from kernel.models import Mandate, Wallet
from kernel.rules.current import attribute_key, folded
from kernel.services.policies import groups_in_use
from kernel.text import did_you_mean
from marketplace.models import Product, Seller

_NO_PRODUCT = "No product on sale to this mandate"


def mandate_warnings(mandate: Mandate) -> Iterator[str]:
    """Limits that nothing on sale meets. Not errors, since the goods may be imported later."""
    limits = mandate.constraints
    products = Product.objects.filter(
        listed=True, currency=mandate.currency, seller__sandbox=mandate.wallet.sandbox
    )
    if limits.sellers:
        products = products.filter(seller__in=limits.sellers)
    if limits.categories:
        yield from _unmet_categories(limits.categories, products)
    if limits.require:
        yield from _unmet_attributes(limits.require, products)


def _unmet_categories(wanted: Iterable[str], products: QuerySet[Product]) -> Iterator[str]:
    known = set(products.values_list("category", flat=True).distinct())
    for name in wanted:
        if folded(name) not in map(folded, known):
            yield f"{_NO_PRODUCT} is in the category {name!r}.{did_you_mean(name, known)}"


def _unmet_attributes(wanted: Mapping[str, str], products: QuerySet[Product]) -> Iterator[str]:
    values = defaultdict(set)
    for attributes in products.values_list("attributes", flat=True).iterator():
        for name, value in attributes.items():
            values[name].add(value)
    for name, value in wanted.items():
        known = {
            each
            for key in values
            if attribute_key(key) == attribute_key(name)
            for each in values[key]
        }
        if not known:
            yield f"{_NO_PRODUCT} has the attribute {name!r}.{did_you_mean(name, values)}"
        elif folded(value) not in map(folded, known):
            yield f"{_NO_PRODUCT} has {value!r} as its {name}.{did_you_mean(value, known)}"


def group_warnings(groups: Collection[str]) -> Iterator[str]:
    """A person's groups that no tier asks, where one is nearly a group that is in use."""
    policies = (wallet.current_policy() for wallet in Wallet.objects.all())
    asked = {*Role, *(tier.group for policy in policies for tier in policy.review.tiers)}
    known = [*map(str, asked), *groups_in_use()]
    for name in groups:
        if name not in asked and (hint := did_you_mean(name, known)):
            yield f"No policy asks the group {name!r}.{hint}"


def new_seller_warnings(seller_id: str) -> Iterator[str]:
    live = Seller.objects.filter(sandbox=False, domain="").values_list("id", flat=True)
    if hint := did_you_mean(seller_id, live):
        yield f"{seller_id!r} is a new seller, with a payee of its own.{hint}"


def password_warnings(password: str, username: str) -> list[str]:
    """Why it is easy to guess. The console refuses such a password, and a command only warns."""
    validators: list[Any] = [
        CommonPasswordValidator(),
        NumericPasswordValidator(),
        UserAttributeSimilarityValidator(),
    ]
    try:
        validate_password(password, User(username=username), validators)
    except ValidationError as error:
        return error.messages
    return []
