"""The seller that Kavach hosts for any catalog."""

from random import Random

from agents.suppliers.merchant import Answer, Merchant, Offer, Talk
from agents.suppliers.voice import Cue, Occasion, Voice
from kernel.money import MAX_AMOUNT, format_amount
from kernel.terms import Cart, Line, OfferLine, tax_on
from marketplace.models import Product

_LOWBALL_PCT = 80
_SPOKEN_TITLE = 80


class PriceListSeller(Merchant):
    """Quotes list prices with tax and shipping, and haggles down to a product's floor price."""

    voice = Voice()
    # How much of the way from list to floor it has come after each offer, in percent.
    concessions: tuple[int, ...] = (25, 50, 75, 90, 100)

    def answer(self, talk: Talk, offer: Offer) -> Answer:
        if objection := self.objection(talk, offer):
            return Answer("decline", objection)
        prices = [self.price(talk, offer, line) for line in offer.lines]
        return self.answer_at(talk, offer, prices)

    def objection(self, talk: Talk, offer: Offer) -> str | None:
        """Why it will not quote at all, if so."""
        for line in offer.lines:
            product = talk.products.get(line.product_id)
            if product is None or not product.listed:
                return f"I do not sell {line.product_id}."
            if product.currency != talk.currency:
                return f"I sell {line.product_id} in {product.currency}, not {talk.currency}."
            if line.quantity < product.min_quantity:
                return f"The minimum order of {line.product_id} is {product.min_quantity:,}."
            if line.quantity % product.order_multiple:
                return f"I sell {line.product_id} in multiples of {product.order_multiple:,}."
        if not talk.terms.shipping_fits(talk.currency):
            return (
                f"My shipping charge of {talk.terms.shipping} is not an amount of {talk.currency}. "
                "An owner has to correct my terms."
            )
        return None

    def price(self, talk: Talk, offer: Offer, line: OfferLine) -> int:
        """The buyer's price where that is good enough, but never more than the list price."""
        product = talk.products[line.product_id]
        offers = [earlier for earlier, _ in talk.earlier] + [offer]
        haggles = sum(
            any(each.product_id == product.id and each.unit_price for each in made.lines)
            for made in offers
        )
        asked = max(self.asking_price(product, haggles), line.unit_price or 0)
        return min(asked, product.price_at(line.quantity))

    def asking_price(self, product: Product, haggles: int) -> int:
        room = product.price - (product.floor_price or product.price)
        conceded = (0, *self.concessions)[min(haggles, len(self.concessions))]
        return product.price - room * conceded // 100

    def answer_at(self, talk: Talk, offer: Offer, prices: list[int]) -> Answer:
        """Accept if the buyer has offered these unit prices, and otherwise counter with them."""
        priced = list(zip(offer.lines, prices, strict=True))
        lines = [
            Line(product_id=o.product_id, quantity=o.quantity, unit_price=p) for o, p in priced
        ]
        goods, tax = sum(line.amount for line in lines), sum(_tax(talk, line) for line in lines)
        shipping = talk.terms.shipping_for(goods, talk.currency)
        if goods + tax + shipping > MAX_AMOUNT:
            return Answer("decline", "That order is too large for me to quote.")
        terms = Cart.of(*lines, currency=talk.currency, tax=tax, shipping=shipping)
        met = all((line.unit_price or 0) >= price for line, price in priced)
        cue = self._cue(talk, offer, terms, "accept" if met else _occasion(talk, offer, terms))
        return Answer("accept" if met else "counter", self.say(cue, dice_for(talk, offer)), terms)

    def say(self, cue: Cue, dice: Random) -> str:
        return self.voice.say(cue, dice)

    def _cue(self, talk: Talk, offer: Offer, terms: Cart, occasion: Occasion) -> Cue:
        first, *others = terms.lines
        product = talk.products[first.product_id]
        list_price = product.price_at(first.quantity)
        price = format_amount(terms.total if others else first.unit_price, talk.currency)
        offered = offer.lines[0].unit_price or list_price
        return Cue(
            occasion=occasion,
            product="the lot" if others else f"the {product.title[:_SPOKEN_TITLE]}",
            price=f"{price} each" if first.quantity > 1 and not others else price,
            heard=offer.message,
            round=len(talk.earlier) + 1,
            lowball=offered * 100 < list_price * _LOWBALL_PCT,
            terms=terms,
        )


def dice_for(talk: Talk, offer: Offer) -> Random:
    """Seeded by the buyer's opening, so a buyer that repeats itself hears the same replies."""
    opening = talk.earlier[0][0] if talk.earlier else offer
    return Random(f"{talk.seller_id} {opening.message!a} {opening.lines[0].unit_price}")


def _tax(talk: Talk, line: Line) -> int:
    product = talk.products[line.product_id]
    rate, included = talk.terms.tax_for(product.tax_rate, product.price_includes_tax)
    return 0 if included else tax_on(line.amount, rate)


def _occasion(talk: Talk, offer: Offer, terms: Cart) -> Occasion:
    if all(line.unit_price is None for line in offer.lines):
        return "quote"
    at_list = all(
        line.unit_price == talk.products[line.product_id].price_at(line.quantity)
        for line in terms.lines
    )
    repeated = bool(talk.earlier) and talk.earlier[-1][1].terms == terms
    return "firm" if at_list or repeated else "counter"
