"""Everything that an approver is told about one order: on a page, by mail or at a terminal."""

from functools import cached_property

from django.conf import settings
from django.urls import reverse

from approvals.cards.goods import Item, items_of
from approvals.cards.precedents import Precedents, precedents_of
from kernel import clock
from kernel.audit.chains import chain_name
from kernel.models import Event, Exchange, Order, Quote
from kernel.money import format_amount
from kernel.orders.answers import eligible_approvers
from kernel.orders.status import Status, order_status
from kernel.rules.verdicts import Decision, Violation

_QUOTES = 5
_ROUNDS = 20


class Card:
    def __init__(self, order: Order) -> None:
        self.order = order

    @property
    def path(self) -> str:
        return reverse("inbox:card", args=[self.order.id])

    @property
    def url(self) -> str:
        return f"{settings.KAVACH_BASE_URL}{self.path}"

    @property
    def headline(self) -> str:
        order = self.order
        return f"{format_amount(order.total, order.currency)} to {order.seller.name}"

    @cached_property
    def decision(self) -> Decision:
        return self.order.decision

    @cached_property
    def outcome(self) -> Status:
        return order_status(self.order)

    @cached_property
    def precedents(self) -> Precedents:
        order = self.order
        return precedents_of(order, until=clock.now() if order.waiting else order.changed_at)

    @cached_property
    def items(self) -> list[Item]:
        shown = self.order.shown
        return items_of(shown, self.precedents.last_paid) if shown else []

    @cached_property
    def reasons(self) -> tuple[Violation, ...]:
        """Why a person is needed today or, where nothing now says so, why one was first asked."""
        if self.decision.reasons:
            return self.decision.reasons
        events = Event.objects.filter(chain=chain_name("order", self.order.id))
        first = events.filter(action="order.decided").earliest("seq")
        return Decision.model_validate(first.data["decision"]).reasons

    @cached_property
    def shortfall(self) -> str:
        """Empty unless too few people are eligible for the order ever to be approved."""
        requirement = self.decision.ask
        if not self.order.waiting or requirement is None:
            return ""
        eligible = eligible_approvers(requirement).count()
        if eligible >= requirement.needed:
            return ""
        return (
            f"Too few people can approve this: it takes {requirement.needed} from the "
            f"{requirement.group} group, which has {eligible} who may. "
            "An owner can add people or change the policy."
        )

    @cached_property
    def other_quotes(self) -> list[Quote]:
        """The errand's cheapest quotes for other goods or from other sellers."""
        order = self.order
        quotes = Quote.objects.filter(errand_id=order.errand_id).select_related("seller")
        best: dict[tuple[str, str], Quote] = {}
        for quote in quotes.defer("token").order_by("total", "id"):
            best.setdefault((quote.seller_id, quote.goods), quote)
        best.pop((order.seller_id, order.quote.goods), None)
        return list(best.values())[:_QUOTES]

    @cached_property
    def quoted_titles(self) -> dict[str, str]:
        ids = {quote.cart.lines[0].product_id for quote in self.other_quotes}
        found = self.order.errand.candidates.filter(product_id__in=ids)
        return dict(found.values_list("product_id", "product__title"))

    @cached_property
    def negotiation(self) -> list[Exchange]:
        """The last rounds with this seller."""
        order = self.order
        rounds = Exchange.objects.filter(errand_id=order.errand_id, seller_id=order.seller_id)
        return list(rounds.select_related("quote").order_by("-round")[:_ROUNDS])[::-1]
