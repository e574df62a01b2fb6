"""Everything that an approver is told about one order: on a page, by mail or at a terminal."""

from functools import cached_property

from django.conf import settings
from django.template.defaultfilters import pluralize
from django.urls import reverse

from approvals.cards.batch import Batch
from approvals.cards.goods import Item, items_of
from approvals.cards.merchant import merchant_warnings
from approvals.cards.precedents import Precedents
from kernel.audit.chains import chain_name
from kernel.models import Answer, Event, Exchange, Order, Quote
from kernel.money import format_amount
from kernel.orders.status import Status, answer_counts, order_status
from kernel.rules.current import ApprovalTerms
from kernel.rules.verdicts import Decision, Violation
from kernel.rules.wording import why_this_tier
from marketplace.models import Product

_QUOTES = 5
_ROUNDS = 20


class Card:
    def __init__(self, order: Order, batch: Batch | None = None) -> None:
        self.order = order
        self._batch = batch or Batch([order])

    @cached_property
    def path(self) -> str:
        return reverse("inbox:card", args=[self.order.id])

    @property
    def url(self) -> str:
        return f"{settings.KAVACH_BASE_URL}{self.path}"

    @property
    def headline(self) -> str:
        order = self.order
        total = format_amount(order.charged or order.total, order.currency)
        is_ceiling = order.outside and not order.charged
        return f"{'Up to ' if is_ceiling else ''}{total} to {order.seller.name}"

    @cached_property
    def merchant_warnings(self) -> list[str]:
        return list(merchant_warnings(self.order)) if self.order.outside else []

    @property
    def stated(self) -> dict[str, str]:
        """Whom and what the agent says that it is for."""
        errand = self.order.errand
        return _given({"Requester": errand.requester, "Reference": errand.reference})

    @property
    def coding(self) -> dict[str, str]:
        mandate = self.order.mandate
        return _given(
            {
                "Mandate": mandate.name,
                "Cost centre": mandate.cost_centre,
                "Account": mandate.account,
            }
        )

    @property
    def payment_terms(self) -> str:
        """When and where approving it would have Kavach pay. A new account refuses the order."""
        order = self.order
        if not order.waiting:
            return ""
        seller = order.seller.account
        terms = seller.terms
        on_receipt = terms.pay == "on-receipt"
        if not (on_receipt or order.wallet.payout_method):
            return ""
        days = (
            f"{terms.net_days} day{pluralize(terms.net_days)} after" if terms.net_days else "Once"
        )
        event = "the goods are received" if on_receipt else "it is approved"
        account = f", to {seller.bank_account}" if seller.bank_account else ""
        return f"{days} {event}{account}"

    @cached_property
    def decision(self) -> Decision:
        return self.order.decision

    @cached_property
    def outcome(self) -> Status:
        return order_status(self.order)

    @cached_property
    def shown(self) -> ApprovalTerms | None:
        return self.order.shown

    @cached_property
    def answers(self) -> list[Answer]:
        return list(self.order.answers.all())

    @cached_property
    def lapsed(self) -> list[Answer]:
        """The approvals that no longer count."""
        return [each for each in self.answers if not answer_counts(self.order, each)]

    @property
    def lapsed_approvers(self) -> list[str]:
        """Those whose approval no longer counts, and who have not approved again."""
        return sorted({each.by for each in self.lapsed} - set(self.decision.approved_by))

    @property
    def precedents(self) -> Precedents:
        return self._batch.precedents[self.order.id]

    @cached_property
    def items(self) -> list[Item]:
        return items_of(self.shown, self.precedents.last_paid) if self.shown else []

    @cached_property
    def reasons(self) -> tuple[Violation, ...]:
        """Why a person is needed today or, where nothing now says so, why one was first asked."""
        if self.decision.reasons:
            return self.decision.reasons
        events = Event.objects.filter(chain=chain_name("order", self.order.id))
        first = events.filter(action="order.decided").earliest("seq")
        return Decision.model_validate(first.data["decision"]).reasons

    @cached_property
    def why_this_tier(self) -> str | None:
        requirement = self.decision.ask
        return why_this_tier(requirement, self.order.currency) if requirement else None

    @cached_property
    def shortfall(self) -> str:
        """Empty unless too few people are eligible for the order ever to be approved."""
        requirement = self.decision.ask
        if not self.order.waiting or requirement is None:
            return ""
        eligible = len(self._batch.approvers(requirement.group) - requirement.grantors)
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
        quotes = self._batch.quotes[order.errand_id]
        best: dict[tuple[str, str], Quote] = {}
        for quote in quotes:
            best.setdefault((quote.seller_id, quote.goods), quote)
        own = {(quote.seller_id, quote.goods) for quote in quotes if quote.id == order.quote_id}
        return [quote for key, quote in best.items() if key not in own][:_QUOTES]

    @cached_property
    def quoted_titles(self) -> dict[str, str]:
        ids = {quote.cart.lines[0].product_id for quote in self.other_quotes}
        return dict(Product.objects.filter(pk__in=ids).values_list("id", "title"))

    @cached_property
    def negotiation(self) -> list[Exchange]:
        """The last rounds with this seller."""
        order = self.order
        rounds = Exchange.objects.filter(errand_id=order.errand_id, seller_id=order.seller_id)
        return list(rounds.select_related("quote").order_by("-round")[:_ROUNDS])[::-1]


def _given(values: dict[str, str]) -> dict[str, str]:
    return {label: value for label, value in values.items() if value}
