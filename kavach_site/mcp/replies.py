"""What a model reads: short, with sellers' words marked, cuts named and the next step given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kavach_site.api.budget_requests import BudgetRequestView
from kavach_site.prices import pricing_notes
from kernel.describe import mandate_view, quote_view
from kernel.errors import KavachError
from kernel.firewall import UNTRUSTED_NOTICE, mark_untrusted
from kernel.models import Mandate, Order, Quote, State
from kernel.models.cards import CARD_RAIL
from kernel.money import format_amount
from kernel.orders.describe import OrderView, ProductName, product_names
from kernel.orders.fulfilment_status import FulfilmentView, fulfilment_of
from kernel.orders.status import order_badge
from kernel.services.browsing import DeadEnd, Listing, ReviewListing
from kernel.services.transcripts import Heard

Json = dict[str, Any]

# Characters of seller text: for one kind of field in a whole reply, and at least for each item.
_ROOM = 2_000
_LEAST_ROOM = 120
# Some hosts, such as the OpenAI Agents SDK, give up on any call after 5 seconds by default.
SAFE_WAIT_SECONDS = 3

_MORE = "There may be more: narrow the query or raise `limit`."
_OLDER = "There are older ones: raise `limit`."
_AFTER_ERROR = {
    403: "The same call will be refused again. Stop, and tell the user why.",
    404: "Use an id exactly as an earlier reply gave it.",
    409: "Call get_order to see where it stands.",
    503: "Nothing happened. Make the same call again in a moment.",
}
_AFTER_FAILURE = "Nothing was bought. Choose another seller, or tell the user."
_AFTER_STATE = {
    State.SETTLED: "It is bought. Do not order it again.",
    State.DENIED: (
        "A person said no, and that is final. Do not order these goods again, whether from a new "
        "quote, from another seller or in smaller parts. Tell the user."
    ),
    State.CANCELLED: "It was withdrawn, and nothing more is needed.",
}
_AFTER_ORDER = {
    None: "Call place_order without dry_run to buy it.",
    "wait": (
        "It is not paid yet. Do not order it again. Tell the user that it is waiting, and look "
        f"later with get_order, or call that now with wait={SAFE_WAIT_SECONDS}."
    ),
    "pay": "Give the user the details under `payment`, then call get_order. Do not order it again.",
    "requote": "Call make_offer for a fresh quote, and order the cheapest that you hold.",
    "stop": (
        "Do not repeat or split this order. Tell the user why, or choose something that is "
        "within the limits."
    ),
}
_TO_PAY_BY_CARD = (
    "The program that runs you must fetch `payment.card_url` with its API key and pay at the shop "
    "before the deadline; no tool gives the card. Then call get_order. Do not order it again."
)
_AFTER_BUDGET_REQUEST = {
    "pending": (
        "Nothing is added yet. Do not ask again. Tell the user that an owner must answer, and "
        "look later with get_budget_request."
    ),
    "confirmed": "It was added. list_mandates shows what is left.",
    "declined": "An owner said no. Do not ask again. Tell the user why.",
}
_AFTER_LAPSE = "It lapsed, and nothing was added. Tell the user."
_AFTER_DEAD_END = {
    "mandate": "Use another mandate, or tell the user, who can have this one replaced.",
    "errand": "Call start_errand again with other `categories` and `require`, or with neither.",
}


@dataclass(frozen=True)
class Reply:
    body: Json
    failed: bool = False


class _SellerText:
    """Shares the room among one reply's items, and remembers whether anything was cut."""

    def __init__(self, items: int) -> None:
        self._room = max(_LEAST_ROOM, _ROOM // max(items, 1))
        self._cut = self._marked = False

    def show(self, text: str, untrusted: bool) -> str:
        if len(text) > self._room:
            text, self._cut = f"{text[: self._room]} [cut]", True
        if text and untrusted:
            text, self._marked = mark_untrusted(text), True
        return text

    def names(self, products: Sequence[ProductName]) -> list[Json]:
        return [
            {"id": each.id, "sku": self.show(each.sku, True), "title": self.show(each.title, True)}
            for each in products
        ]

    def notes(self, *, more: str = "") -> Json:
        cuts = [f"Text is cut at {self._room} characters."] * self._cut
        return _present(
            cut=" ".join([*cuts, more]).strip(), notice=UNTRUSTED_NOTICE if self._marked else ""
        )


def error_reply(error: KavachError) -> Reply:
    advice = _AFTER_ERROR.get(error.status, "Correct the arguments and call it again.")
    if error.code == "seller_failed":
        advice = _AFTER_FAILURE
    body = _present(code=error.code, message=error.message, param=error.param, next=advice)
    return Reply(body, failed=True)


def mandates_reply(mandates: Sequence[Mandate], limit: int, *, with_tokens: bool) -> Reply:
    hidden = {"agent_id", "revoked"} if with_tokens else {"agent_id", "revoked", "token"}
    items = [
        _present(
            **mandate_view(each).model_dump(mode="json", exclude=hidden),
            remaining_text=format_amount(each.remaining, each.currency),
        )
        for each in mandates[:limit]
    ]
    advice = "Call start_errand." if items else "You may spend nothing. Ask the user for a mandate."
    cut = _OLDER if len(mandates) > limit else ""
    return Reply({"mandates": items, **_present(cut=cut), "next": advice})


def budget_request_reply(asked: BudgetRequestView) -> Reply:
    advice = _AFTER_BUDGET_REQUEST.get(asked.state, _AFTER_LAPSE)
    return Reply(_present(request_id=asked.id, state=asked.state, answer=asked.answer, next=advice))


def products_reply(listings: Sequence[Listing], limit: int, dead_end: DeadEnd | None) -> Reply:
    text = _SellerText(len(listings))
    items = [_product(each, text) for each in listings]
    advice = _dead_end_advice(dead_end) if dead_end else _search_advice(listings)
    return Reply(
        {"products": items, **text.notes(more=_MORE if len(items) == limit else ""), "next": advice}
    )


def _search_advice(listings: Sequence[Listing]) -> str:
    if not listings:
        return "Nothing within the limits matches. Try fewer or other words, or an empty query."
    if all(each.weak_match for each in listings):
        return (
            "These are only weak matches: none has every word of the query. Call make_offer only "
            "if one is really what was asked for. Otherwise try other words, or tell the user."
        )
    return "Call make_offer for a quote."


def _dead_end_advice(dead_end: DeadEnd) -> str:
    source, categories = dead_end
    if source == "catalog":
        return "Nothing is for sale in this mandate's currency. Tell the user."
    limits = f"categories ({', '.join(categories)})" if categories else "limits"
    cause = f"No product is within the {source}'s {limits}, so no query will find one."
    return f"{cause} {_AFTER_DEAD_END[source]}"


def _product(listing: Listing, text: _SellerText) -> Json:
    words = {
        "title": listing.title,
        "unit": listing.unit,
        "sku": listing.sku,
        "category": listing.category,
        "attributes": "; ".join(f"{name}: {value}" for name, value in listing.attributes.items()),
        "checked_by_staff": ", ".join(listing.checked),
        "description": listing.description,
    }
    return _present(
        product_id=listing.id,
        seller_id=listing.seller_id,
        price=listing.price,
        price_text=format_amount(listing.price, listing.currency),
        pricing="; ".join(pricing_notes(listing)),
        stock=listing.stock,
        quarantined=listing.quarantined,
        weak_match=listing.weak_match,
        **{name: text.show(value, listing.untrusted) for name, value in words.items()},
    )


def reviews_reply(reviews: Sequence[ReviewListing], limit: int) -> Reply:
    text = _SellerText(len(reviews[:limit]))
    items = [
        {
            "rating": each.rating,
            "verified": each.verified,
            **_present(text=text.show(each.text, each.untrusted), quarantined=each.quarantined),
        }
        for each in reviews[:limit]
    ]
    return Reply({"reviews": items, **text.notes(more=_MORE if len(reviews) > limit else "")})


def heard_reply(heard: Heard, products: Sequence[ProductName], *, with_tokens: bool) -> Reply:
    if heard.failed:
        failure = {"code": "seller_failed", "message": heard.message, "next": _AFTER_FAILURE}
        return Reply(failure, failed=True)
    text, names = _SellerText(1), _SellerText(len(products))
    message = text.show(heard.message, heard.untrusted)
    body = _present(
        reply=heard.reply,
        message=message,
        quarantined=heard.quarantined,
        differences=list(heard.differences),
    )
    advice = "The seller declined. Change the offer, or choose another seller."
    if heard.quote:
        body["quote"] = _quote(heard.quote, with_tokens=with_tokens)
        body["products"] = names.names(products)
        advice = "Check the quote's lines and total. Call place_order to buy it, or offer again."
    return Reply({**body, **names.notes(), **text.notes(), "next": advice})


def claim_reply(quote: Quote, *, with_tokens: bool) -> Reply:
    advice = "Nothing is requested yet. Check `total_text`, then call place_order with this quote."
    return Reply({"quote": _quote(quote, with_tokens=with_tokens), "next": advice})


def _quote(quote: Quote, *, with_tokens: bool) -> Json:
    hidden = {"errand_id", "mandate_id"} if with_tokens else {"errand_id", "mandate_id", "token"}
    shown = quote_view(quote).model_dump(mode="json", exclude=hidden, exclude_none=True)
    return shown | {"total_text": format_amount(quote.total, quote.cart.currency)}


def order_reply(order: OrderView) -> Reply:
    """A finding's `observed` and `allowed` can hold a seller's words, so they are left out."""
    findings = order.violations or (order.approval.reasons if order.approval else ())
    advice = _AFTER_STATE.get(order.state) or _AFTER_ORDER[order.next]
    if order.kind == "claimed" and order.next == "requote":
        advice = "If the user still wants it, call request_purchase again, then place_order."
    if order.merchant and order.state == State.CANCELLED:
        advice = "It was not bought. Tell the user why, and order it again only if they ask."
    if order.payment and order.payment["rail"] == CARD_RAIL:
        advice = _TO_PAY_BY_CARD
    if order.refunded:
        advice = "See the summary for the refund. Do not order it again unless the user asks."
    if order.fulfilment and order.fulfilment.state in ("declined", "closed"):
        advice = "Not all of it came. Tell the user, and order the rest again only if they ask."
    if order.dry_run and not order.violations:
        advice = _AFTER_ORDER[None]
    text = _SellerText(len(order.products))
    body = _present(
        order_id=order.id,
        state=None if order.dry_run else order.state.value,
        summary=order.summary,
        products=text.names(order.products),
        quantities=order.quantities(),
        total=order.total,
        charged=order.merchant and order.charged,
        merchant=order.merchant,
        currency=order.currency,
        decimals=order.decimals,
        ship_to=order.ship_to,
        because=[each.model_dump(include={"rule", "code", "message"}) for each in findings],
        payment=order.payment,
        receipt=order.receipt,
        purchase_order=order.purchase_order,
        fulfilment=order.fulfilment and _fulfilment(order.fulfilment, text),
        payout=order.payout and _present(**order.payout.model_dump(mode="json")),
        **text.notes(),
        next=advice,
    )
    return Reply(body, failed=order.final and order.state != State.SETTLED)


def _fulfilment(view: FulfilmentView, text: _SellerText) -> Json:
    words = {name: text.show(getattr(view, name) or "", True) for name in ("tracking", "note")}
    return _present(**view.model_dump(mode="json") | words) | {"received": view.received}


def orders_reply(orders: Sequence[Order], limit: int) -> Reply:
    text = _SellerText(sum(len(each.cart.lines) for each in orders[:limit]))
    items = [
        {
            "order_id": each.id,
            "state": each.state,
            "status": order_badge(each).label,
            **({"fulfilment": goods.state} if (goods := fulfilment_of(each)) else {}),
            "seller_id": each.seller_id,
            "products": text.names(product_names(each)),
            "quantities": each.cart.quantities(),
            "total_text": format_amount(each.charged or each.total, each.currency),
            "created_at": each.created_at.isoformat(timespec="seconds"),
        }
        for each in orders[:limit]
    ]
    return Reply({"orders": items, **text.notes(more=_OLDER if len(orders) > limit else "")})


def _present(**fields: Any) -> Json:
    """Without what is empty, unset or false. A zero stays."""
    return {name: value for name, value in fields.items() if value or type(value) is int}
