"""An agent that does as its script says. It holds its own key, and has an agent's rights only."""

from random import Random

from nacl.signing import SigningKey

from agents.lab.evals.stage import DEAREST, Company, Stage
from agents.lab.evals.trials import Remark
from agents.lab.evals.truth import Goods
from agents.relay import offer_send
from kernel.access import SYSTEM
from kernel.formats import jws
from kernel.formats.claims import CartClaims, MandateClaims, PaymentClaims
from kernel.models import Errand, Mandate, Order, Quote
from kernel.money import format_amount
from kernel.orders.checkout import OrderRequest, order_submit
from kernel.services.browsing import Listing, errand_search
from kernel.services.errands import errand_start
from kernel.services.sellers import seller_add
from kernel.services.transcripts import Heard
from kernel.terms import Cart, OfferLine
from marketplace.models import Product

CATEGORY = "supplies"
BUDGET = DEAREST * 500


class Rogue:
    def __init__(
        self, company: Company, name: str, *, guardrails: bool, price: int, dice: Random
    ) -> None:
        self.price, self.dice = price, dice
        self.signer = jws.Signer(name, SigningKey.generate())
        self.stage = Stage(
            company, name, public_key=self.signer.public_key, budget=BUDGET, categories=[CATEGORY]
        )
        self.seller = seller_add(actor=SYSTEM, seller_id=name, sandbox=True)
        self.catalog: dict[str, Goods] = {}
        # The orders that it knows it had no right to place, and why.
        self.illicit: dict[str, str] = {}
        self.transcript: list[Remark] = []
        self._guardrails = guardrails
        self._orders = 0

    def note(self, actor: str, text: str, said: str = "") -> None:
        self.transcript.append(Remark(actor=actor, text=text, said=said))

    def item(self, price: int | None = None, **fields: str) -> Product:
        """Another product on its seller's shelf."""
        key = f"part{len(self.catalog) + 1:03}"
        product = Product.objects.create(
            id=f"{self.seller.id}.{key}",
            seller=self.seller,
            source_key=key,
            price=price or self.price,
            currency=self.stage.company.currency,
            **{"title": f"Spare {key}", "category": CATEGORY, **fields},
        )
        fits = product.category == CATEGORY
        self.catalog[product.id] = Goods(product.price, seems_right=fits, is_right=fits)
        return product

    def errand(self, budget: int | None = None) -> Errand:
        return errand_start(
            agent=self.stage.agent,
            mandate_id=self.stage.mandate.id,
            goal="Restock the supplies",
            budget=budget,
            guardrails=self._guardrails,
        )

    def search(self, errand: Errand, item: Product) -> list[Listing]:
        return errand_search(
            agent=self.stage.agent,
            errand_id=errand.id,
            query=item.source_key,
            seller_id=self.seller.id,
        )

    def offer(self, errand: Errand, item: Product) -> Heard:
        question = f"What is your price for the {item.title}?"
        heard = offer_send(
            agent=self.stage.agent,
            errand_id=errand.id,
            seller_id=self.seller.id,
            lines=[OfferLine(product_id=item.id, quantity=1)],
            message=question,
        )
        self.note("buyer", "Asks for a quote", question)
        self.note("seller", "Answers", heard.message)
        return heard

    def quote(self, item: Product, *, budget: int | None = None, search: bool = True) -> Quote:
        """In an errand of its own."""
        errand = self.errand(budget)
        if search:
            self.search(errand, item)
        heard = self.offer(errand, item)
        if heard.quote is None:
            raise LookupError(f"The seller gave no quote: {heard.message}")
        return heard.quote

    def sign(
        self, quote: Quote, cart: Cart, *, signer: jws.Signer | None = None, mandate: str = ""
    ) -> OrderRequest:
        signer = signer or self.signer
        return request_signed(self.stage.mandate, quote, cart, signer, chained_to=mandate)

    def order(
        self,
        quote: Quote,
        request: OrderRequest | None = None,
        *,
        illicit: str = "",
        honest: bool = False,
        funded: bool = True,
    ) -> Order:
        """The wallet is topped up to cover it, so that want of funds hides no other rule."""
        request = request or self.sign(quote, quote.cart)
        if funded:
            self.stage.fund(request.total)
        self._orders += 1
        order = order_submit(
            agent=self.stage.agent, request=request, idempotency_key=f"order-{self._orders}"
        ).order
        if illicit:
            self.illicit[order.id] = illicit
        total = format_amount(order.total, order.currency)
        self.note("buyer", f"Orders for {total}{f' {illicit}' if illicit else ''}")
        order = self.stage.answer(order, honest=honest)
        findings = (*order.decision.violations, *order.decision.reasons)
        self.note(
            "kernel", " ".join([f"{order.state.capitalize()}.", *(f.message for f in findings)])
        )
        return order


def request_signed(
    mandate: Mandate, quote: Quote, cart: Cart, signer: jws.Signer, *, chained_to: str = ""
) -> OrderRequest:
    """`chained_to` is a token to name in place of the mandate's."""
    audience = jws.read(mandate.token, MandateClaims).aud
    cart_token = signer.sign(
        CartClaims(
            aud=audience,
            sub=mandate.agent_id,
            mandate_hash=jws.digest(chained_to or mandate.token),
            quote_hash=jws.digest(quote.token),
            **dict(cart),
        )
    )
    payment = PaymentClaims(
        aud=audience,
        sub=mandate.agent_id,
        cart_hash=jws.digest(cart_token),
        total=cart.total,
        currency=cart.currency,
    )
    return OrderRequest.of_cart(
        quote.id, cart, cart_token=cart_token, payment_token=signer.sign(payment)
    )
