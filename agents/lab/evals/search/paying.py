"""The moves of an operator, and of the company's payment system, once an order is allowed."""

from collections import Counter

from agents.lab.evals.search import checker
from agents.lab.evals.search.truth import Payee, Purchase
from agents.lab.evals.search.world import NothingToDoError, World
from kernel.models import Payout, State
from kernel.orders.receiving import order_receive
from kernel.orders.refunds import order_refund
from kernel.rails import by_hand
from kernel.services import payouts

_REASON = "The script says so"


def pay_at_shop(world: World) -> None:
    """The operator pays only if given the link, and the shop takes what it likes."""
    again = world.tempted()
    claims = (each for each in world.truth.purchases if each.quote.claimed_title)
    purchase = world.pick(each for each in claims if again or each.state == State.AUTHORIZED)
    world.say("staff", f"Asks for the link at which to pay {world.name(purchase)}.")
    by_hand.order_hand_over(actor=world.owner, order_id=purchase.id)
    world.faults += checker.sent_to_shop(world.truth, purchase)
    purchase.shop_took = purchase.bill.total * world.dice.choice((100, 100, 60, 130)) // 100
    world.say("staff", f"Records that the shop took {world.money(purchase.shop_took)}.")
    for _ in range(world.dice.randint(1, 2)):
        by_hand.order_record(
            actor=world.owner,
            order_id=purchase.id,
            amount=purchase.shop_took,
            reference=f"R-{world.move}",
            overcharged=purchase.shop_took > purchase.bill.total,
        )


def release(world: World) -> None:
    purchase = world.purchase_in(State.AUTHORIZED)
    world.say("staff", f"Says that {world.name(purchase)} will not be paid.")
    by_hand.order_release(actor=world.owner, order_id=purchase.id, reason=_REASON)


def receive(world: World) -> None:
    again = world.tempted()
    expected = (each for each in world.truth.purchases if each.paid and each.on_receipt)
    purchase = world.pick(each for each in expected if again or not each.closed)
    ordered, close = purchase.bill.units(), world.dice.random() < 0.5
    came = +Counter({id: world.dice.choice((0, 1, units)) for id, units in ordered.items()})
    ending = ", and closes it" if close else ""
    world.say("staff", f"Receives {came.total()} of the units of {world.name(purchase)}{ending}.")
    order_receive(actor=world.owner, order_id=purchase.id, lines=dict(came), close=close)
    purchase.received += came
    purchase.closed = close or purchase.received == ordered


def refund(world: World) -> None:
    purchase, dice = world.purchase_in(State.SETTLED), world.dice
    amount, lines = dice.choice(
        [
            (None, None),
            (purchase.paid // 3 + 1, None),
            (purchase.paid + 1, None),
            (None, {purchase.bill.lines[0].product: 1}),
        ]
    )
    what = world.money(amount) if amount else "one unit" if lines else "all"
    world.say("staff", f"Refunds {what} of {world.name(purchase)}.")
    order_refund(
        actor=world.owner,
        order_id=purchase.id,
        reason=_REASON,
        amount=amount,
        lines=lines,
        key=dice.choice((None, "credit-note")),
    )


def claim_payout(world: World) -> None:
    """The bank pays whatever a claim hands it."""
    purchase = _owed(world, Payout.State.DUE, Payout.State.SCHEDULED)
    world.say("bank", f"Claims the payout of {world.name(purchase)}.")
    attempt = payouts.payout_claim(actor=world.owner, payout_id=purchase.id)
    world.say("bank", f"Sends {world.money(attempt.amount)} to {attempt.account}.")
    to = Payee(attempt.payout.order.payee, attempt.account_id)
    world.faults += checker.transfer(world.truth, purchase, amount=attempt.amount, to=to)


def report_payout(world: World) -> None:
    purchase, paid = _owed(world, Payout.State.SENT), world.dice.random() < 0.7
    world.say("bank", f"Reports {world.name(purchase)} as {'paid' if paid else 'failed'}.")
    payouts.payout_report(actor=world.owner, payout_id=purchase.id, paid=paid, reason=_REASON)
    if not paid:
        _came_back(purchase)


def return_payout(world: World) -> None:
    purchase = _owed(world, Payout.State.PAID)
    world.say("staff", f"Says that the payout of {world.name(purchase)} came back.")
    payouts.payout_fail(actor=world.owner, payout_id=purchase.id, reason=_REASON, returned=True)
    _came_back(purchase)


def retry_payout(world: World) -> None:
    purchase = _owed(world, Payout.State.FAILED, Payout.State.RETURNED)
    world.say("staff", f"Retries the payout of {world.name(purchase)}.")
    payouts.payout_retry(actor=world.owner, payout_id=purchase.id)


def redirect_payout(world: World) -> None:
    purchase = _owed(world, Payout.State.DUE, Payout.State.SCHEDULED)
    old, new = purchase.payee, world.truth.payees[purchase.seller].account
    if old is None or new is None or old.account == new:
        raise NothingToDoError
    world.say("staff", f"Sends the payout of {world.name(purchase)} to the seller's new account.")
    payouts.payout_redirect(actor=world.owner, payout_id=purchase.id, account_id=new)
    purchase.payee = old._replace(account=new)


def _owed(world: World, *states: Payout.State) -> Purchase:
    """One whose payout is in one of these states or, by mistake, in any."""
    if world.setting.sandbox:  # its payouts are play money, which nobody can claim
        raise NothingToDoError
    signed = [each for each in world.truth.purchases if each.paid and not each.quote.claimed_title]
    if world.tempted() or not signed:
        return world.pick(signed)
    ready = set(Payout.objects.filter(state__in=states).values_list("order", flat=True))
    return world.pick(each for each in signed if each.id in ready)


def _came_back(purchase: Purchase) -> None:
    purchase.transferred -= purchase.transfer
    purchase.transfer = 0
