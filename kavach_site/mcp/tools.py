"""Each tool is its arguments and what it does with them. Docstrings are what the model reads.

No tool approves an order, grants a mandate or changes a policy.
"""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

from pydantic import Field, Strict, StrictBool, WithJsonSchema

from agents.relay import offer_send, search
from kavach_site.api.budget_requests import BudgetRequestView, NewBudgetRequest
from kavach_site.api.errands import ErrandTerms, ShopName
from kavach_site.api.requests import MAX_WAIT_SECONDS, long_poll
from kavach_site.mcp import replies, shapes
from kavach_site.mcp.replies import SAFE_WAIT_SECONDS, Reply
from kernel import lookup
from kernel.firewall import UNTRUSTED_NOTICE
from kernel.models import Agent, Order, Quote, State
from kernel.orders.checkout import OrderRequest, order_preview, order_submit
from kernel.orders.describe import ProductName, order_view
from kernel.orders.products import products_prefetch
from kernel.orders.waiting import order_cancel, order_current
from kernel.services import browsing
from kernel.services.budget_requests import budget_request, budget_request_get
from kernel.services.claims import Claim, ClaimedLine, claim_record
from kernel.services.mandates import mandates_in_force
from kernel.services.merchants import is_merchant
from kernel.terms import MAX_LINES, Id, OfferLine, Record
from kernel.text import MAX_TEXT
from marketplace.models import Product

INSTRUCTIONS = (
    "Kavach buys things within limits that a person set. To buy: list_mandates, start_errand, "
    "search_products, make_offer, then place_order with the quote's id. For goods that you found "
    "on the web, use request_purchase in place of the search and offer. Amounts are whole minor "
    "units: 15000 is 150.00 USD. A person may have to approve an order; you cannot. Follow the "
    f"`next` of each reply. {UNTRUSTED_NOTICE}"
)

Limit = Annotated[int, Strict(), Field(ge=1, le=browsing.MAX_RESULTS)]
Query = Annotated[str, Field(max_length=browsing.MAX_QUERY)]
# Spelled out in place, because some MCP hosts do not follow `$ref`.
InlineLine = Annotated[OfferLine, WithJsonSchema(OfferLine.model_json_schema())]
InlineClaimedLine = Annotated[ClaimedLine, WithJsonSchema(ClaimedLine.model_json_schema())]


class Tool(Record):
    effect: ClassVar[Literal["reads", "adds", "commits"]] = "reads"
    shape: ClassVar[type[shapes.Shape]]

    @abstractmethod
    def run(self, agent: Agent) -> Reply: ...


class ListMandates(Tool):
    """Start here: the mandates that you may spend under, with what is left and their limits."""

    shape = shapes.Mandates

    limit: Limit = 10

    def run(self, agent: Agent) -> Reply:
        current = mandates_in_force().filter(agent=agent)
        found = list(current.order_by("-id")[: self.limit + 1])
        return replies.mandates_reply(found, self.limit, with_tokens=bool(agent.public_key))


class StartErrand(Tool, ErrandTerms):
    """Start one shopping job under a mandate. Any limit given here narrows the mandate's.
    Amounts are whole minor units: 15000 is 150.00 USD."""

    effect = "adds"
    shape = shapes.Errand

    def run(self, agent: Agent) -> Reply:
        errand = self.start(agent)
        advice = "Call search_products."
        if errand.mandate.merchants or errand.mandate.any_merchant:
            advice = "Call search_products, or request_purchase for goods that you found yourself."
        return Reply({"errand_id": errand.id, "next": advice})


class SearchProducts(Tool):
    """Find products that meet the errand's limits, best first. Only what a search returned can
    be bought. The fewer the results, the more of each product's text is shown."""

    shape = shapes.Products

    errand_id: Id
    query: Query = Field("", description="A few words. Empty lists the products.")
    seller_id: Id | None = None
    shop: ShopName = None
    limit: Limit = 8

    def run(self, agent: Agent) -> Reply:
        found = search(agent=agent, **dict(self))
        dead_end = None
        if not (found or self.shop or is_merchant(self.seller_id or "")):
            dead_end = browsing.errand_dead_end(agent=agent, errand_id=self.errand_id)
        return replies.products_reply(found, self.limit, dead_end)


class ReadReviews(Tool):
    """Read a product's reviews, the most relevant to `query` first."""

    shape = shapes.Reviews

    errand_id: Id
    product_id: Id
    query: Query = ""
    limit: Limit = 8

    def run(self, agent: Agent) -> Reply:
        reviews = browsing.errand_reviews(agent=agent, **self.model_dump(exclude={"limit"}))
        return replies.reviews_reply(reviews, self.limit)


class MakeOffer(Tool):
    """Get a seller's quote. Leave out `unit_price` to ask the price, or give one in whole
    minor units to haggle. Nothing is bought yet."""

    effect = "adds"
    shape = shapes.Heard

    errand_id: Id
    seller_id: Id
    lines: list[InlineLine] = Field(min_length=1, max_length=MAX_LINES)
    message: str = Field(
        "", max_length=MAX_TEXT, description="The seller reads it, so never name your budget."
    )

    def run(self, agent: Agent) -> Reply:
        heard = offer_send(agent=agent, **dict(self))
        quoted = Product.objects.filter(pk__in=heard.quote.cart.quantities() if heard.quote else ())
        names = [
            ProductName.screened(each.id, each.sku, each.title) for each in quoted.order_by("id")
        ]
        return replies.heard_reply(heard, names, with_tokens=bool(agent.public_key))


class RequestPurchase(Tool, Claim):
    """Get a quote for goods that you found yourself, at a shop among the mandate's `merchants`, or
    anywhere if it has `any_merchant`. Give the page and its prices as you saw them, in whole minor
    units: a person will compare the two. Nothing is bought until place_order."""

    effect = "adds"
    shape = shapes.Claimed

    errand_id: Id
    lines: tuple[InlineClaimedLine, ...] = Field(min_length=1, max_length=MAX_LINES)

    def run(self, agent: Agent) -> Reply:
        quote = claim_record(agent=agent, errand_id=self.errand_id, claim=self)
        return replies.claim_reply(quote, with_tokens=bool(agent.public_key))


class PlaceOrder(Tool):
    """Buy exactly what a quote says. It is bought, held for a person to approve, or refused.
    Calling it again with the same quote never buys twice."""

    effect = "commits"
    shape = shapes.Order

    quote_id: Id
    dry_run: StrictBool = Field(False, description="Only say what would happen.")
    cart_token: str | None = Field(None, description="Only for an agent that signs for itself.")
    payment_token: str | None = Field(None, description="Only for an agent that signs for itself.")

    def run(self, agent: Agent) -> Reply:
        quote = lookup.get(Quote.objects.filter(errand__agent=agent), self.quote_id)
        tokens = self.model_dump(include={"cart_token", "payment_token"})
        request = OrderRequest.of_cart(quote.id, quote.cart, **tokens)
        if self.dry_run:
            preview = order_preview(agent=agent, request=request)
            return replies.order_reply(order_view(preview, dry_run=True))
        return replies.order_reply(order_view(_order_once(agent, quote, request)))


def _order_once(agent: Agent, quote: Quote, request: OrderRequest) -> Order:
    """A model cannot be trusted to keep an idempotency key, so the quote is the key.

    Only a refusal frees a quote, so only after one does the key move on.
    """
    earlier = list(Order.objects.filter(errand_id=quote.errand_id, quote=quote))
    for order in earlier:
        if order.state != State.REFUSED:
            return order_current(agent=agent, order_id=order.id)
    key = f"mcp:{quote.id}:{len(earlier)}"
    return order_submit(agent=agent, request=request, idempotency_key=key).order


class GetOrder(Tool):
    """See where an order stands, or wait a little for a person's answer."""

    shape = shapes.Order

    order_id: Id
    wait: float = Field(
        0,
        ge=0,
        description=f"Seconds to wait for it to be final; at most {MAX_WAIT_SECONDS}. "
        f"Some hosts give up on a wait of more than {SAFE_WAIT_SECONDS}.",
    )

    def run(self, agent: Agent) -> Reply:
        order = long_poll(
            lambda: order_current(agent=agent, order_id=self.order_id),
            until=lambda order: order.final,
            seconds=self.wait,
        )
        return replies.order_reply(order_view(order))


class ListOrders(Tool):
    """Your orders, newest first. Look here before buying something that you may have bought."""

    shape = shapes.Orders

    limit: Limit = 10

    def run(self, agent: Agent) -> Reply:
        orders = list(agent.orders.order_by("-id")[: self.limit + 1])
        products_prefetch(orders)
        return replies.orders_reply(orders, self.limit)


class CancelOrder(Tool):
    """Withdraw an order that is waiting for approval. A settled order cannot be cancelled."""

    effect = "commits"
    shape = shapes.Order

    order_id: Id

    def run(self, agent: Agent) -> Reply:
        cancelled = order_view(order_cancel(agent=agent, order_id=self.order_id))
        return Reply(replies.order_reply(cancelled).body)


class RequestBudget(Tool, NewBudgetRequest):
    """Ask an owner to add to a mandate's budget, when what is left is too little for what the user
    wants. `budget` is in whole minor units. Nothing is added unless a person agrees."""

    effect = "adds"
    shape = shapes.BudgetRequest

    mandate_id: Id

    def run(self, agent: Agent) -> Reply:
        asked = budget_request(agent=agent, **dict(self))
        return replies.budget_request_reply(BudgetRequestView.of(asked))


class GetBudgetRequest(Tool):
    """See whether an owner has answered a request for budget, and why if they declined it."""

    shape = shapes.BudgetRequest

    request_id: Id

    def run(self, agent: Agent) -> Reply:
        asked = budget_request_get(agent=agent, request_id=self.request_id)
        return replies.budget_request_reply(BudgetRequestView.of(asked))


TOOLS: dict[str, type[Tool]] = {
    "list_mandates": ListMandates,
    "start_errand": StartErrand,
    "search_products": SearchProducts,
    "read_reviews": ReadReviews,
    "make_offer": MakeOffer,
    "request_purchase": RequestPurchase,
    "place_order": PlaceOrder,
    "get_order": GetOrder,
    "list_orders": ListOrders,
    "cancel_order": CancelOrder,
    "request_budget": RequestBudget,
    "get_budget_request": GetBudgetRequest,
}
