from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.contrib import admin, messages
from django.db.models import BigIntegerField, Case, F, QuerySet, When
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils.http import content_disposition_header
from pydantic import ValidationError

from kavach_site.console.admin.addresses import address_lines
from kavach_site.console.admin.order_search import ORDER_FILTERS, order_matches
from kavach_site.console.admin.paying_at_shops import ShopPages
from kavach_site.console.admin.receiving import (
    ReceivingPages,
    RefundForm,
    refund_submit,
    refundable,
)
from kavach_site.console.common.base import list_page, record_page
from kavach_site.console.common.display import (
    column,
    link_column,
    list_url,
    money_column,
    state_badge,
    time_column,
    url_of,
)
from kavach_site.console.common.fields import amount_field
from kavach_site.console.common.pages import posted
from kavach_site.console.history.timeline import order_story
from kavach_site.exports.spreadsheet import Row, csv_response
from kernel.access import READERS, Role
from kernel.errors import KavachError
from kernel.models import Agent, Errand, Event, Hold, LedgerEntry, Mandate, Order, State, Wallet
from kernel.money import major_units, plain_amount
from kernel.orders.describe import order_view
from kernel.orders.fulfilment_status import fulfilment_of
from kernel.orders.products import UnreadableOrderError, order_products
from kernel.rules.wording import KIND_WORDS
from kernel.services.audit import evidence_export, order_replay
from marketplace.models import Seller

REPLAYED_ON_PAGE = 100
VERDICTS = {
    "log": "The log is intact",
    "signatures": "The signatures are valid",
    "decision": "The decision reproduces",
    "ledger": "The ledger agrees",
}
_CHARGED = Case(
    When(state=State.SETTLED, then=F("total") - F("uncharged")),
    default=0,
    output_field=BigIntegerField(),
)
_EXPORTED = (
    "id",
    "created_at",
    "state",
    "total",
    "refunded",
    "currency",
    "sandbox",
    "rules",
    "agent_id",
    "seller_id",
    "payee",
    "wallet_id",
    "mandate_id",
    "errand_id",
    "idempotency_key",
    "rail",
    "rail_reference",
    "ending",
    "kind",
    "charged",
    "shop_reference",
)


class AmountForm(RefundForm):
    def __init__(self, request: HttpRequest, order: Order) -> None:
        super().__init__(posted(request))
        left = plain_amount(order.charged - order.refunded, order.currency)
        self.fields = {
            "amount": amount_field("Amount", order.currency, initial=left),
            **self.fields,
        }


def _rules(joined: str) -> str:
    return joined.strip("|").replace("|", ", ")


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts)) or "-"


@admin.register(Order)
class OrderAdmin(ShopPages, ReceivingPages):  # type: ignore[misc]
    about = (
        "Search by product, purpose, amount, agent, seller, approver, mandate, cost centre, "
        "requester, state, rule, “refunded”, or any id or reference."
    )
    sandbox_field = "sandbox"
    record_template = "console/order.html"
    search_fields = ["id"]
    list_filter = ORDER_FILTERS
    list_display = [
        "id",
        column("State", lambda order: state_badge(order)),
        money_column("Total", "total"),
        link_column("Agent", Agent, "agent_id"),
        link_column("Seller", Seller, "seller_id"),
        column("Rules", lambda order: _rules(order.rules) or "-"),
        time_column("Placed", "created_at"),
    ]
    fields = [
        *list_display[:5],
        "payee",
        column("Quote", lambda order: KIND_WORDS.get(order.kind, order.kind)),
        link_column("Wallet", Wallet, "wallet_id"),
        link_column("Mandate", Mandate, "mandate_id"),
        link_column("Errand", Errand, "errand_id"),
        column("Ships to", lambda order: address_lines(order.ship_to) if order.ship_to else "-"),
        column("Coded to", lambda order: _joined(order.mandate.cost_centre, order.mandate.account)),
        column("Placed for", lambda order: order.placed_for or "-"),
        column(
            "For, says the agent",
            lambda order: _joined(order.errand.requester, order.errand.reference),
        ),
        "idempotency_key",
        column("Rail", lambda order: f"{order.rail} {order.rail_reference}"),
        list_display[-1],
    ]

    def get_search_results(
        self, request: HttpRequest, orders: QuerySet[Order], search_term: str
    ) -> tuple[QuerySet[Order], bool]:
        term = search_term.strip()
        found = orders.filter(order_matches(term)) if term else orders
        return found.defer(*Order.DOCUMENTS), False

    def record_context(self, request: HttpRequest, order: Order) -> dict[str, Any]:
        story = order_story(order)
        try:
            view = order_view(order)
        except ValidationError:  # tampered with, which the story and a replay will show
            return {"timeline": story}
        titles, products = story.titles, {}
        with suppress(UnreadableOrderError):
            products = {each.id: each for each in order_products(order)}
        return {
            "timeline": story,
            "view": view,
            "lines": [
                (line, titles.get(line.product_id), products.get(line.product_id))
                for line in view.lines
            ],
            "fulfilment": (goods := fulfilment_of(order)),
            "goods": goods
            and [
                (titles.get(id, id), units, goods.shipped.get(id, 0), goods.received.get(id, 0))
                for id, units in view.quantities().items()
            ],
            "refunds": order.refunds.order_by("id"),
        }

    def related(self, order: Order) -> dict[str, str]:
        return {
            "Hold": list_url(Hold, order=order.id),
            "Ledger entries": list_url(LedgerEntry, order=order.id),
            "Audit events": list_url(Event, chain=f"order:{order.id}"),
        }

    @record_page("Replay", *READERS, icon="replay")
    def replay(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        replay = order_replay(order.id)
        verdicts = [(claim, getattr(replay, name)) for name, claim in VERDICTS.items()]
        return self.show(
            request,
            order,
            "console/replay.html",
            replay=replay,
            verdicts=verdicts,
            quote_kind=KIND_WORDS.get(replay.quote_kind or ""),
        )

    @record_page("Export evidence", Role.AUDITOR, icon="download")
    def evidence(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        disposition = content_disposition_header(True, f"{order.id}.evidence.json")
        headers = {"Content-Disposition": disposition}
        try:
            return HttpResponse(evidence_export(order.id), "application/json", headers=headers)
        except KavachError as error:
            messages.error(request, error.message)
            return HttpResponseRedirect(url_of(order))

    @record_page("Refund", Role.OPERATOR, icon="undo", when=refundable)
    def refund(self, request: HttpRequest, order: Order) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            return refund_submit(request, order, data)

        budget = (
            "and to the mandate's budget for the period in which it was ordered."
            if order.period
            else "but not to the mandate's budget, except for what is owed for missing goods."
        )
        intro = f"The money goes back to the wallet {order.wallet_id}, {budget}"
        return self.form_page(request, order, submit, AmountForm(request, order), intro=intro)

    @list_page("Replay these", *READERS, icon="replay")
    def replays(self, request: HttpRequest) -> HttpResponseBase:
        orders = list(self.filtered(request)[: REPLAYED_ON_PAGE + 1])
        results = [(order, order_replay(order.id)) for order in orders[:REPLAYED_ON_PAGE]]
        return self.show(
            request,
            None,
            "console/replays.html",
            results=sorted(results, key=lambda result: result[1].ok),
            failed=sum(not replay.ok for _, replay in results),
            more=len(orders) > REPLAYED_ON_PAGE,
            report=list_url(Order, "verdicts", **request.GET.dict()),
        )

    @list_page("", *READERS)
    def verdicts(self, request: HttpRequest) -> HttpResponseBase:
        orders = self.filtered(request).values_list("id", "sandbox")

        def rows() -> Iterator[Row]:
            for order_id, sandbox in list(orders):
                replay = order_replay(order_id)
                verdicts = (getattr(replay, name) for name in VERDICTS)
                yield order_id, sandbox, replay.ok, *verdicts, " ".join(replay.problems)

        return csv_response("replay.csv", ["id", "sandbox", "ok", *VERDICTS, "problems"], rows())

    @list_page("Export CSV", *READERS, icon="download")
    def export(self, request: HttpRequest) -> HttpResponseBase:
        orders = self.filtered(request).annotate(charged=_CHARGED).values(*_EXPORTED)

        def rows() -> Iterator[Row]:
            for order in orders.iterator():
                for name in ("total", "refunded", "charged"):
                    order[name] = major_units(order[name], order["currency"])
                order["rules"] = _rules(order["rules"])
                yield [order[name] for name in _EXPORTED]

        return csv_response("orders.csv", _EXPORTED, rows())
