"""Searching and filtering the inbox and its history."""

import re
from decimal import Decimal
from typing import Any, Self

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import QueryDict

from approvals.board import Access, Board
from approvals.viewers import Viewer
from kernel.errors import InvalidError
from kernel.models import Answer, Order, OrderLine, State, Wallet
from kernel.money import decimals_of
from kernel.orders.waiting import waiting_orders

_TEXTS = (
    "seller__id",
    "seller__name",
    "payee",
    "agent__id",
    "wallet__id",
    "errand__goal",
    "errand__requester",
    "errand__reference",
    "mandate__name",
    "mandate__cost_centre",
    "mandate__account",
    "ship_to__id",
)
_AMOUNT = re.compile(r"[^\w.]?(\d[\d,]*(?:\.\d+)?)[^\w.]?")
_OUTCOMES = {
    "Charged or paid": Q(state=State.SETTLED, refunded=0),
    "Refunded": Q(refunded__gt=0),
    "Not yet paid": Q(state=State.AUTHORIZED),
    "Denied": Q(state=State.DENIED),
    "Refused": Q(state=State.REFUSED),
    "Expired": Q(state=State.EXPIRED),
    "Cancelled": Q(state=State.CANCELLED),
}


def _choice(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=list(choices.items()), required=False)


class Search(forms.Form):
    q = forms.CharField(label="Search", max_length=200, required=False)
    money = _choice("Money", {"": "Live and sandbox", "live": "Live", "sandbox": "Sandbox"})

    @classmethod
    def of(cls, query: QueryDict) -> Self:
        search = cls(query)
        for name, errors in search.errors.items():
            raise InvalidError("invalid_search", f"{search[name].label}: {errors[0]}", name)
        return search

    @property
    def menus(self) -> list[Any]:
        return [each for each in self if isinstance(each.field, forms.ChoiceField)]

    @property
    def narrows(self) -> bool:
        return any(self.cleaned_data[each.name] for each in (self["q"], *self.menus))

    def among(self, orders: QuerySet[Order]) -> QuerySet[Order]:
        """Those in which every word is found."""
        if money := self.cleaned_data["money"]:
            orders = orders.filter(sandbox=money == "sandbox")
        return orders.filter(*map(_has_word, set(self.cleaned_data["q"].split())))


class WaitingSearch(Search):
    whose = _choice(
        "Whose",
        {
            "": "For anyone",
            Access.OPEN.value: "Mine to approve",
            Access.ANSWERED.value: "Approved by me",
            Access.OTHERS.value: "For other groups",
        },
    )
    limit = forms.IntegerField(min_value=1, required=False)

    def on(self, board: Board, viewer: Viewer) -> list[str]:
        """The ids of the waiting orders that match, nearest deadline first."""
        if not self.narrows:
            return list(board.waiting)
        found = set(self.among(waiting_orders()).values_list("id", flat=True))
        if whose := self.cleaned_data["whose"]:
            found = {id for id in found if board.access(id, viewer) == whose}
        return [id for id in board.waiting if id in found]


class HistorySearch(Search):
    outcome = _choice("Outcome", {"": "Any outcome"} | {each: each for each in _OUTCOMES})

    def among(self, orders: QuerySet[Order]) -> QuerySet[Order]:
        return super().among(orders).filter(_OUTCOMES.get(self.cleaned_data["outcome"], Q()))


def _has_word(word: str) -> Q:
    pattern = re.escape(word)  # SQLite's LIKE ignores the case of ASCII letters only
    lines = OrderLine.objects.filter(order=OuterRef("pk"), product__title__iregex=pattern)
    answers = Answer.objects.filter(
        Q(by__iregex=pattern) | Q(reason__iregex=pattern), order=OuterRef("pk")
    )
    found = Q(Exists(lines)) | Q(Exists(answers)) | Q(currency=word.upper()) | _has_total(word)
    for name in _TEXTS:
        found |= Q(**{f"{name}__iregex": pattern})
    return found | Q(id=word)


def _has_total(word: str) -> Q:
    """`1500`, `1,500.00` and `$1,500` all name the same total."""
    found = Q()
    if match := _AMOUNT.fullmatch(word):
        amount = Decimal(match[1].replace(",", ""))
        for currency in Wallet.objects.order_by().values_list("currency", flat=True).distinct():
            total = amount.scaleb(decimals_of(currency))
            if total == int(total):
                found |= Q(currency=currency, total=int(total))
    return found
