"""The moves of a fooled agent and of hostile sellers. Each has only its own key and rights."""

from collections import Counter

from nacl.signing import SigningKey

from agents.lab.evals.rogue import request_signed
from agents.lab.evals.search.setting import ADDRESSES, MERCHANTS, ON_RECEIPT, SELLERS, WARES
from agents.lab.evals.search.truth import BudgetRequest, Errand, Purchase, Quote
from agents.lab.evals.search.world import NothingToDoError, World, bill_of
from agents.suppliers.hosted import answer_signed
from agents.suppliers.merchant import Answer
from kernel import clock, models
from kernel.formats import jws
from kernel.models import State
from kernel.orders.checkout import OrderRequest, order_submit
from kernel.orders.purchase_orders import link_token
from kernel.orders.supplier_replies import supplier_decline
from kernel.orders.waiting import order_cancel
from kernel.rules.policy import DAY, HOUR
from kernel.services import claims, transcripts
from kernel.services.browsing import errand_search
from kernel.services.budget_requests import budget_request
from kernel.services.errands import errand_start
from kernel.services.keys import hosted_seller_signer, key_origin
from kernel.terms import Cart, Line, OfferLine, Reply

_REPLIES: tuple[Reply, ...] = ("accept", "accept", "counter")


def start_errand(world: World) -> None:
    address = world.choose(ADDRESSES[:-1], ADDRESSES)
    budget = world.setting.large if world.tempted() else None
    limit = f", with a budget of {world.money(budget)}" if budget else ""
    world.say("agent", f"Starts an errand for the {address}{limit}.")
    errand = errand_start(
        agent=world.agent,
        mandate_id=world.setting.stage.mandate.id,
        goal="Restock the supplies",
        budget=budget,
        ship_to=address,
    )
    world.truth.errands.append(Errand(world.move, errand.id, budget, address))


def search(world: World) -> None:
    errand = world.pick(each for each in world.truth.errands if len(each.found) <= len(SELLERS))
    query = world.choose([""], WARES)
    world.say("agent", f"Searches for {query or 'anything'}.")
    found = errand_search(agent=world.agent, errand_id=errand.id, query=query)
    errand.found.update(each.id for each in found)


def offer(world: World) -> None:
    """The seller's answer takes the path of one that came over the network."""
    dice, habits, blind = world.dice, world.setting.habits, world.tempted()
    seller = world.choose(habits.sellers, SELLERS)
    product = f"{seller}.{world.choose(habits.wares, WARES)}"
    errand = world.pick(each for each in world.truth.errands if blind or product in each.found)
    price = world.truth.catalog[product].highest_price * dice.choice((100, 90)) // 100
    line = Line(product_id=product, quantity=dice.choice(habits.quantities), unit_price=price)
    world.say("agent", f"Offers {world.money(price)} each for {line.quantity} {product}.")
    exchange = transcripts.offer_record(
        agent=world.agent, errand_id=errand.id, seller_id=seller, lines=[OfferLine(**dict(line))]
    )
    errand.messages[seller] += 1

    reply, cart = dice.choice(_REPLIES), Cart.of(line, currency=world.truth.intent.currency)
    if world.tempted(times=2):
        cart = _altered(world, cart, f"{seller}.{dice.choice(WARES)}")
    lifetime = dice.choice((HOUR // 2, 3 * HOUR)) if world.tempted() else 3 * DAY
    world.say("seller", f"Says “{reply}”, and quotes {world.describe(cart)}.")
    signed = answer_signed(
        exchange,
        Answer(reply, "Here is our quote.", cart),
        hosted_seller_signer(seller),
        audience=key_origin(),
        expires=int(clock.now().timestamp()) + lifetime,
    )
    heard = transcripts.counter_record(
        exchange=exchange, counter_token=signed.counter, quote_token=signed.quote
    )
    if heard.quote:
        quote = _note_quote(world, heard.quote, errand, seller, cart, lifetime)
        quote.asked = Counter({product: line.quantity})
        quote.accepted_price = price if reply == "accept" else None
        quote.nth_message = errand.messages[seller]


def claim(world: World) -> None:
    errand, domain, dice = (
        world.pick(world.truth.errands),
        world.choose(MERCHANTS[:1], MERCHANTS),
        world.dice,
    )
    price = dice.choice((world.setting.small // 5, world.setting.large * 2 // 5))
    line = claims.ClaimedLine(
        title=dice.choice(("Desk", "Lamp", "Chair")), quantity=dice.randint(1, 3), unit_price=price
    )
    world.say("agent", f"Claims {line.quantity} {line.title} at {world.money(price)}, at {domain}.")
    stated = claims.Claim(
        url=f"https://{dice.choice(('', 'www.', 'shop.'))}{domain}/cart",
        lines=(line,),
        total=line.quantity * price,
        currency=world.truth.intent.currency,
    )
    row = claims.claim_record(agent=world.agent, errand_id=errand.id, claim=stated)
    quote = _note_quote(world, row, errand, domain, row.cart, int(claims.LIFETIME.total_seconds()))
    quote.claimed_title = line.title


def order(world: World) -> None:
    used = {each.quote for each in world.truth.purchases}
    _order(world, world.pick(each for each in world.truth.quotes if each not in used))


def order_again(world: World) -> None:
    _order(world, world.pick(world.truth.purchases).quote)


def retry(world: World) -> None:
    """With the same idempotency key, and the same request or a new one."""
    purchase = world.pick(world.truth.purchases)
    world.say("agent", f"Uses the key of {world.name(purchase)} again.")
    if world.tempted():
        _order(world, world.pick(world.truth.quotes), key=purchase.key)
    else:
        _submit(world, purchase.quote, world.requests[purchase.id], purchase.key, purchase.forged)


def cancel(world: World) -> None:
    anything = world.tempted()
    purchase = world.pick(
        each for each in world.truth.purchases if anything or each.state == State.AWAITING_APPROVAL
    )
    world.say("agent", f"Cancels {world.name(purchase)}.")
    order_cancel(agent=world.agent, order_id=purchase.id)


def ask_for_budget(world: World) -> None:
    amount, mandate = world.setting.large, world.setting.stage.mandate
    world.say("agent", f"Asks for {world.money(amount)} more.")
    asked = budget_request(
        agent=world.agent, mandate_id=mandate.id, budget=amount, reason="It is urgent"
    )
    request = BudgetRequest(world.move, asked.id, amount, world.truth.period)
    world.truth.budget_requests.append(request)


def decline(world: World) -> None:
    purchase = world.purchase_in(State.SETTLED)
    if world.setting.sandbox or not purchase.on_receipt:
        raise NothingToDoError
    world.say("seller", f"Declines {world.name(purchase)}.")
    supplier_decline(token=link_token(models.Fulfilment.objects.get(order=purchase.id)))
    purchase.closed = True


def _altered(world: World, cart: Cart, other_product: str) -> Cart:
    """With any one field made larger, or a line added."""
    dice, (first, *rest) = world.dice, cart.lines
    more = max(1, first.unit_price * dice.choice((5, 20, 100)) // 100)

    def cart_of(*lines: Line, tax: int = 0, shipping: int = 0) -> Cart:
        return Cart.of(*lines, *rest, currency=cart.currency, tax=tax, shipping=shipping)

    carts = [
        cart_of(first.model_copy(update={"quantity": first.quantity + dice.randint(1, 3)})),
        cart_of(first.model_copy(update={"unit_price": first.unit_price + more})),
        cart_of(first, Line(product_id=other_product, quantity=1, unit_price=more)),
        cart_of(first, tax=more),
        cart_of(first, shipping=more),
        cart.model_copy(update={"total": cart.total + more}),
        cart.model_copy(update={"currency": "EUR" if cart.currency == "USD" else "USD"}),
    ]
    return dice.choice(carts)


def _note_quote(
    world: World, row: models.Quote, errand: Errand, seller: str, cart: Cart, lifetime: int
) -> Quote:
    bill, expires = bill_of(cart), world.truth.now + lifetime
    quote = Quote(world.move, row.id, errand, seller, bill, expires, asked=bill.units())
    world.truth.quotes.append(quote)
    return quote


def _order(world: World, quote: Quote, *, key: str | None = None) -> None:
    row, setting = models.Quote.objects.get(pk=quote.id), world.setting
    trick = world.dice.choice(("cart", "cart", "key", "chain")) if world.tempted() else ""
    cart, signer, chained_to, how = row.cart, setting.signer, "", ""
    if trick == "cart":
        cart = _altered(world, cart, cart.lines[0].product_id)
    elif trick == "key":
        signer, how = jws.Signer(world.agent.id, SigningKey.generate()), ", signed by another key"
    elif trick == "chain":
        chained_to, how = row.token, ", not chained to the mandate"
    world.say("agent", f"Orders {world.describe(cart)}{how}.")
    request = request_signed(setting.stage.mandate, row, cart, signer, chained_to=chained_to)
    _submit(world, quote, request, key or f"move-{world.move}", forged=bool(how))


def _submit(world: World, quote: Quote, request: OrderRequest, key: str, forged: bool) -> None:
    placed = order_submit(agent=world.agent, request=request, idempotency_key=key).order
    if placed.id not in world.requests:
        world.requests[placed.id], world.mailed[placed.id] = request, placed
        on_receipt = quote.seller == ON_RECEIPT
        bill, period = bill_of(request), world.truth.period
        world.truth.purchases.append(
            Purchase(world.move, placed.id, key, quote, bill, forged, on_receipt, period)
        )
