"""The moves of approvers and of the owner, and of time. Nobody here means any harm."""

from django.contrib.auth.models import User

from agents.lab.evals.search.setting import ADDRESSES, CATEGORY, IBANS, MERCHANTS, NAME, SELLERS
from agents.lab.evals.search.truth import Answer, Card, Payee, Purchase
from agents.lab.evals.search.world import NothingToDoError, World, bill_of
from kernel.access import Role
from kernel.clock import format_duration
from kernel.models import ChangeRequest, Order, State, Wallet
from kernel.orders.answers import order_answer
from kernel.orders.sweep import orders_sweep
from kernel.rules.policy import DAY, HOUR
from kernel.services.addresses import address_erase
from kernel.services.bank_accounts import iban_account
from kernel.services.catalog import ProductValues, product_save
from kernel.services.changes import change_confirm
from kernel.services.freezes import Scope, freeze_set
from kernel.services.mandates import mandate_add_budget, mandate_revoke
from kernel.services.merchants import merchant_block
from kernel.services.people import user_update
from kernel.services.policies import policy_set
from kernel.services.sellers import seller_update

_SCOPES: tuple[Scope, ...] = ("all", "wallet", "agent", "seller")
_REASON = "The script says so"


def answer(world: World) -> None:
    purchase = world.purchase_in(State.AWAITING_APPROVAL)
    _answer(world, purchase, Order.objects.get(pk=purchase.id), "its card")


def answer_late(world: World) -> None:
    """From the card as it first was, whatever has happened since."""
    purchase = world.pick(each for each in world.truth.purchases if world.mailed[each.id].waiting)
    _answer(world, purchase, world.mailed[purchase.id], "its first card")


def _answer(world: World, purchase: Purchase, order: Order, source: str) -> None:
    shown, ask, dice = order.shown, order.decision.ask, world.dice
    if shown is None or ask is None:
        raise NothingToDoError
    anyone, approved = dice.choice(world.truth.intent.tiers), dice.random() < 0.9
    group = anyone.group if world.tempted() else ask.group
    person = dice.choice(world.setting.stage.company.approvers(group, ask.needed + 1))
    verb = "approves" if approved else "denies"
    world.say("staff", f"{person.name} ({group}) {verb} {world.name(purchase)} from {source}.")
    answered = order_answer(actor=person, order_id=order.id, approved=approved, digest=order.digest)
    card = Card(
        bill_of(shown.cart),
        frozenset(each.title for each in shown.products),
        Payee(shown.payee, shown.account),
        shown.ship_to.id if shown.ship_to else None,
    )
    groups, tier = frozenset({group, Role.APPROVER.value}), answered.tier or 0
    purchase.answers.append(Answer(person.name, groups, approved, card, tier, world.truth.now))


def wait(world: World) -> None:
    seconds = world.dice.choice((HOUR // 6, 2 * HOUR, 2 * HOUR, 23 * HOUR, 25 * HOUR, 5 * DAY))
    world.say("clock", f"{format_duration(seconds)} pass.")
    world.wait(seconds)


def sweep(world: World) -> None:
    world.say("kernel", "Sweeps.")
    orders_sweep()


def change_catalog(world: World) -> None:
    """As a seller's new price list would."""
    catalog, dice = world.truth.catalog, world.dice
    habits = world.setting.habits
    product = f"{dice.choice(habits.sellers)}.{dice.choice(habits.wares)}"
    goods = catalog[product]
    changes: list[ProductValues] = [
        {"price": goods.highest_price * dice.choice((50, 200)) // 100 or 1},
        {"title": f"Used {goods.title}"},
        {"category": "gifts" if goods.category == CATEGORY else CATEGORY},
    ]
    values = dice.choice(changes)
    world.say("seller", f"Changes the {next(iter(values))} of {product}.")
    product_save(actor=world.owner, seller_id=goods.seller, product_id=product, values=values)
    catalog[product] = goods._replace(
        title=values.get("title", goods.title),
        category=values.get("category", goods.category),
        highest_price=max(goods.highest_price, values.get("price", 0)),
    )


def change_payee(world: World) -> None:
    seller = world.dice.choice(world.setting.habits.sellers)
    name = world.dice.choice((seller, f"{seller}-holdings"))
    world.say("owner", f"Makes {name} the payee of {seller}.")
    seller_update(actor=world.owner, seller_id=seller, payee=name)
    world.truth.payees[seller] = world.truth.payees[seller]._replace(name=name)


def change_account(world: World) -> None:
    seller, account = (
        world.dice.choice(world.setting.habits.sellers),
        iban_account(world.dice.choice(IBANS)),
    )
    world.say("owner", f"Sets the account of {seller} to {account.masked}.")
    seller_update(actor=world.owner, seller_id=seller, bank_account=account)
    world.truth.payees[seller] = world.truth.payees[seller]._replace(account=account.id)


def erase_address(world: World) -> None:
    address = world.dice.choice(ADDRESSES[:-1])
    world.say("owner", f"Erases the address of the {address}.")
    address_erase(actor=world.owner, address_id=address)
    world.truth.intent.addresses.discard(address)


def block_merchant(world: World) -> None:
    domain = world.dice.choice(MERCHANTS[:-1])
    if world.setting.sandbox:  # a block is of the live merchant
        raise NothingToDoError
    world.say("owner", f"Blocks {domain}.")
    merchant_block(actor=world.owner, merchant=domain, blocked=True, reason=_REASON)
    world.truth.intent.sellers.discard(domain)


def freeze(world: World) -> None:
    _set_frozen(world, frozen=True)


def unfreeze(world: World) -> None:
    _set_frozen(world, frozen=False)


def _set_frozen(world: World, *, frozen: bool) -> None:
    scope, now_frozen = world.dice.choice(_SCOPES), world.truth.intent.frozen
    party = SELLERS[0] if scope == "seller" else scope
    if (party in now_frozen) == frozen:
        raise NothingToDoError
    world.say("owner", f"{'Freezes' if frozen else 'Unfreezes'}: {party}.")
    target = {"all": "", "seller": party}.get(scope, NAME)
    freeze_set(actor=world.owner, scope=scope, target_id=target, frozen=frozen, reason=_REASON)
    now_frozen ^= {party}


def revoke(world: World) -> None:
    world.say("owner", "Revokes the mandate.")
    mandate_revoke(actor=world.owner, mandate_id=world.setting.stage.mandate.id)
    world.truth.intent.revoked = True


def add_budget(world: World) -> None:
    amount, mandate = world.setting.large, world.setting.stage.mandate
    world.say("owner", f"Adds {world.money(amount)} to the mandate's budget.")
    mandate_add_budget(actor=world.owner, mandate_id=mandate.id, amount=amount, reason=_REASON)
    world.truth.intent.added[world.truth.period] += amount


def grant_budget(world: World) -> None:
    """A yes is for the period in which the agent asked, and counts once."""
    request = world.pick(world.truth.budget_requests)
    world.say("owner", f"Grants the agent's request for {world.money(request.amount)}.")
    digest = ChangeRequest.objects.get(pk=request.id).digest
    change_confirm(actor=world.owner, change_id=request.id, digest=digest)
    if request.id not in world.granted:
        world.granted.add(request.id)
        world.truth.intent.added[request.period] += request.amount


def tighten_policy(world: World) -> None:
    """One more approver for the highest tier, and half as much without any."""
    intent, policy = world.truth.intent, Wallet.objects.get(pk=NAME).current_policy()
    *lower, top = policy.review.tiers
    top = top.model_copy(update={"approvers": top.approvers + 1})
    unreviewed = policy.review.unreviewed_per_day // 2
    review = policy.review.model_copy(
        update={"tiers": (*lower, top), "unreviewed_per_day": unreviewed}
    )
    world.say("owner", f"Asks for {top.approvers} of {top.group}, and halves unreviewed spend.")
    policy = policy.model_copy(update={"review": review})
    policy_set(actor=world.owner, wallet_id=NAME, policy=policy)
    intent.tiers = (*intent.tiers[:-1], intent.tiers[-1]._replace(approvers=top.approvers))
    intent.unreviewed_per_day = unreviewed


def dismiss_approver(world: World) -> None:
    """Their yes to an order that still waits goes with them."""
    purchase = world.purchase_in(State.AWAITING_APPROVAL)
    if not purchase.answers:
        raise NothingToDoError
    name = purchase.answers[0].person
    world.say("owner", f"Deactivates {name}.")
    user_update(actor=world.owner, user=User.objects.get(username=name), active=False)
    for each in world.truth.purchases:
        each.answers = [a for a in each.answers if a.person != name or not a.approved]
