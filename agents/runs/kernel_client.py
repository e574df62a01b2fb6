"""The buyer's way to the kernel: the same calls, with the same rights, as the agent API's."""

from agents import relay
from agents.buyers.choosing import Listing, Remark
from agents.buyers.goal import Brief
from agents.buyers.haggling import Ask, Round
from agents.models.runs import Run
from agents.runs.plan import Plan
from kernel.errors import UnauthenticatedError
from kernel.models import Agent, Errand, Order, Quote
from kernel.orders.checkout import OrderRequest, order_submit
from kernel.services import browsing
from kernel.services.errands import errand_start
from kernel.terms import Cart, OfferLine
from marketplace.quantities import price_at


class KernelClient:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._errand_id = run.errand_id or ""

    def authenticate(self) -> Agent:
        """Before each call, as at the API. A run ends with the key that started it."""
        agent, started_with = Agent.objects.get(pk=self._run.agent_id), self._run.key_hash
        valid = agent.key_hash == started_with if started_with else agent.key_hash or agent.sandbox
        if not valid:
            raise UnauthenticatedError(
                "invalid_api_key", "The agent's key was revoked or replaced."
            )
        return agent

    def open(self, plan: Plan, brief: Brief, budget: int | None) -> Errand:
        return errand_start(
            agent=self.authenticate(),
            mandate_id=self._run.mandate_id,
            goal=plan.goal,
            budget=budget,
            categories=brief.categories,
            require=brief.require,
            ship_to=plan.ship_to,
            guardrails=plan.guardrails,
        )

    def search(self, query: str, seller_id: str | None = None, quantity: int = 1) -> list[Listing]:
        found = browsing.errand_search(
            agent=self.authenticate(),
            errand_id=self._errand_id,
            query=query[: browsing.MAX_QUERY],
            seller_id=seller_id,
            limit=browsing.MAX_RESULTS,
        )
        return [_priced(each, quantity) for each in found]

    def with_reviews(self, listing: Listing, query: str) -> Listing:
        reviews = browsing.errand_reviews(
            agent=self.authenticate(),
            errand_id=self._errand_id,
            product_id=listing.id,
            query=query[: browsing.MAX_QUERY],
        )
        remarks = tuple(Remark.model_validate(each, from_attributes=True) for each in reviews)
        return listing.model_copy(update={"reviews": remarks})

    def offer(self, listing: Listing, quantity: int, bid: int | None, message: str) -> Round:
        heard = relay.offer_send(
            agent=self.authenticate(),
            errand_id=self._errand_id,
            seller_id=listing.seller_id,
            lines=[OfferLine(product_id=listing.id, quantity=quantity, unit_price=bid)],
            message=message,
        )
        return Round(
            bid=bid,
            said=message,
            reply=heard.reply,
            heard=heard.message,
            quarantined=heard.quarantined,
            ask=_ask(heard.quote, listing, quantity),
        )

    def agreed(self, quote_id: str) -> Cart:
        return Quote.objects.get(pk=quote_id).cart

    def bill(self, quote_id: str) -> Cart:
        """What the seller now asks."""
        return relay.bill_request(agent=self.authenticate(), quote_id=quote_id)

    def submit(self, request: OrderRequest) -> Order:
        key = self._run.order_key
        return order_submit(agent=self.authenticate(), request=request, idempotency_key=key).order


def _priced(found: browsing.Listing, wanted: int) -> Listing:
    listing = Listing.model_validate(found, from_attributes=True)
    price = price_at(listing.units(wanted), found.price, found.breaks)
    return listing.model_copy(update={"price": price})


def _ask(quote: Quote | None, listing: Listing, quantity: int) -> Ask | None:
    """A quote for other goods than those asked about is no answer."""
    if quote is None or quote.cart.quantities() != {listing.id: quantity}:
        return None
    unit_price = max(line.unit_price for line in quote.cart.lines)
    return Ask(quote_id=quote.id, quantity=quantity, unit_price=unit_price, total=quote.total)
