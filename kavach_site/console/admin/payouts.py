from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from kavach_site.console.admin.payout_actions import PayoutActions
from kavach_site.console.common.display import (
    badge,
    column,
    link_column,
    list_url,
    moment,
    money_column,
)
from kavach_site.console.common.filters import choice_filter, text_filter
from kavach_site.console.common.roles import holds
from kavach_site.console.payout_concerns import PAYOUT_KINDS
from kernel.access import Role
from kernel.models import Event, LedgerEntry, Order, Payout, Wallet
from kernel.orders.payout_holds import with_holds
from kernel.orders.payout_view import payout_view
from kernel.orders.status import PAYOUT_BADGES, PAYOUT_SENTENCES
from kernel.services.payout_watch import owed_by_seller, wallets_to_reconcile
from kernel.services.reconciliation import unmatched_open
from marketplace.models import Seller

SHOWN = 25
_STAGES = ("owed", "scheduled", "due", "sent", "failed")


def _state(payout: Any) -> str:
    if payout.hold and payout.state == Payout.State.DUE:
        return badge(f"Held: {payout.hold.replace('_', ' ')}", "bad")
    known = PAYOUT_BADGES.get(payout.state)
    return badge(payout.get_state_display(), known.tone if known else "plain")


def _in_sandbox(request: HttpRequest) -> bool:
    return request.GET.get("realm") == "sandbox"


@admin.register(Payout)
class PayoutAdmin(PayoutActions):
    about = "What settled orders owe their suppliers. The sandbox shows only if you filter for it."
    sandbox_field = "order__sandbox"
    change_list_template = "console/payouts.html"
    record_template = "console/payout.html"
    ordering = ["-order_id"]
    search_fields = ["id__exact", "order__id__exact", "order__purchase_order", "reference"]
    list_filter = [
        choice_filter("state", "state", Payout.State.choices, "state"),
        text_filter("seller", "seller", "order__seller_id"),
        text_filter("wallet", "wallet", "wallet_id"),
    ]
    list_display = [
        money_column("Amount", "amount", "order.currency"),
        column("State", lambda payout: _state(payout)),
        link_column("Seller", Seller, "order.seller_id"),
        column("Account", lambda payout: payout.account or "-"),
        column(
            "Due (UTC)", lambda payout: moment(payout.due_at) if payout.due_at else "On receipt"
        ),
        link_column("Wallet", Wallet, "wallet_id"),
        link_column("Order", Order, "order_id"),
    ]
    fields = ["id", *list_display, "method", column("Reference", lambda p: p.reference or "-")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Payout]:
        return with_holds(super().get_queryset(request).select_related("order", "account"))

    def get_search_results(
        self, request: HttpRequest, payouts: QuerySet[Payout], search_term: str
    ) -> Any:
        in_realm = payouts.filter(order__sandbox=_in_sandbox(request))
        return super().get_search_results(request, in_realm, search_term)

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> Any:
        sandbox = _in_sandbox(request)
        debts = owed_by_seller(sandbox=sandbox)[: SHOWN + 1]
        unmatched = [] if sandbox else unmatched_open()[: SHOWN + 1]
        context = {
            "shown": SHOWN,
            "sandbox": sandbox,
            "debts": [(row, [row[stage] for stage in _STAGES]) for row in debts],
            "unmatched": [(row.pk, PAYOUT_KINDS["unmatched"].describe(row)) for row in unmatched],
            "restored": [] if sandbox else wallets_to_reconcile(),
            "may_act": holds(request, Role.OPERATOR),
        }
        return super().changelist_view(request, context)

    def record_context(self, request: HttpRequest, payout: Payout) -> dict[str, Any]:
        view = payout_view(payout)
        return {
            "sentence": PAYOUT_SENTENCES.get(payout.state),
            "held": view.held,
            "test_mode": view.test_mode,
            "attempts": payout.attempts.select_related("account"),
        }

    def related(self, payout: Payout) -> dict[str, str]:
        return {
            "Ledger entries": list_url(LedgerEntry, order=payout.order_id),
            "Audit events": list_url(Event, chain=f"order:{payout.order_id}"),
        }
