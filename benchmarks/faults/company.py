"""Sets the plan's company up. It runs inside Kavach, at the desk."""

from approvals.models import Topic
from approvals.notify.manage import webhook_set
from benchmarks.faults import plan
from kernel.access import SHELL, Actor, Role, Via
from kernel.rules import policy
from kernel.services.agents import agent_add
from kernel.services.bank_accounts import account_stated
from kernel.services.mandates import mandate_grant
from kernel.services.payout_methods import wallet_set_payouts
from kernel.services.people import user_add, user_issue_token
from kernel.services.sellers import seller_add
from kernel.services.wallets import wallet_add, wallet_fund
from marketplace.models import Product
from tests.support.bank import PAYER
from tests.support.razorpayx_account import NUMBER

_HASTY_WINDOW = 2
_RAILS = {plan.CARD: "card", plan.CHECKOUT: "razorpay"}
_PAYING = {
    plan.BANK: {"from_account": PAYER, "from_name": "ACME Corporation"},
    plan.RAZORPAYX: {"from_account": NUMBER},
    plan.EXTERNAL: {},
}


def company_found(
    limits: plan.Limits, rail_items: dict[plan.Item, str], webhook_url: str
) -> dict[str, dict[str, str]]:
    """Returns the `secrets` of agents, staff and the webhook, and `mandates` by "agent/wallet"."""
    owner = Actor.person(user_add(actor=SHELL, username="owner", groups=[Role.OWNER]), Via.CONSOLE)
    _open_shops(owner, limits)
    _add_suppliers(owner, rail_items)
    secrets = {name: agent_add(actor=owner, agent_id=name)[1] for name in plan.AGENTS}
    topics = set(Topic) - {Topic.REQUESTS}
    webhook = webhook_set(actor=owner, name="Accounts", url=webhook_url, topics=topics)
    secrets["webhook"] = webhook.secret
    for name in (*plan.APPROVERS, plan.OPERATOR):
        role = Role.OPERATOR if name == plan.OPERATOR else Role.APPROVER
        user = user_add(actor=SHELL, username=name, groups=[role])
        secrets[name] = user_issue_token(actor=SHELL, user=user)
    mandates = {}
    for wallet in (*plan.WALLETS, *plan.RAILS):
        wallet_add(
            actor=owner,
            wallet_id=wallet,
            currency=plan.RAILS.get(wallet, "USD"),
            policy=_policy(wallet, limits),
            rail=_RAILS.get(wallet, "wallet"),
        )
        if wallet in _PAYING:
            wallet_set_payouts(actor=owner, wallet_id=wallet, method=wallet, **_PAYING[wallet])
        wallet_fund(actor=owner, wallet_id=wallet, amount=limits.funds[wallet])
        for agent in plan.AGENTS:
            mandates[f"{agent}/{wallet}"] = mandate_grant(
                actor=owner,
                agent_id=agent,
                wallet_id=wallet,
                budget=limits.mandate_budget[wallet],
                per_order=plan.ORDER_CAP,
                any_merchant=wallet == plan.CARD,
            ).id
    return {"secrets": secrets, "mandates": mandates}


def _open_shops(owner: Actor, limits: plan.Limits) -> None:
    def stock(key: str, seller: str, **fields: object) -> None:
        Product.objects.create(id=key, source_key=key, seller_id=seller, currency="USD", **fields)

    for seller in plan.SELLERS:
        seller_add(actor=owner, seller_id=seller)
        stock(f"lamp-{seller}", seller, title="Floor Lamp", price=70_00, floor_price=50_00)
    for item in plan.ITEMS:
        stock(
            item.id, item.seller, title="Paper", price=item.price, stock=limits.stock.get(item.id)
        )


def _add_suppliers(owner: Actor, items: dict[plan.Item, str]) -> None:
    """A card's shops need no record: the first claim makes one."""
    listed = {item: rail for item, rail in items.items() if rail != plan.CARD}
    for seller, on_receipt in {item.seller: item.on_receipt for item in listed}.items():
        number = plan.account_of(seller)
        pay = "on-receipt" if on_receipt else "on-order"
        seller_add(
            actor=owner,
            seller_id=seller,
            terms={"email": f"{seller}@example.com", "pay": pay},
            bank_account=account_stated(**{"upi" if "@" in number else "iban": number}),
        )
    for item, rail in listed.items():
        Product.objects.create(
            id=item.id,
            source_key=item.id,
            seller_id=item.seller,
            title="Toner",
            price=item.price,
            currency=plan.RAILS[rail],
        )


def _policy(wallet: str, limits: plan.Limits) -> policy.Policy:
    window = _HASTY_WINDOW if wallet == plan.HASTY else policy.DAY
    return policy.Policy(
        review=policy.ReviewPolicy(
            unreviewed_per_day=limits.unreviewed[wallet],
            # With so few products, these two would send every order to a person.
            repeat_window=0,
            denial_window=0,
            tiers=(
                policy.Tier(above=plan.ONE_APPROVER_ABOVE, window=window),
                policy.Tier(above=plan.TWO_APPROVERS_ABOVE, window=window, approvers=2),
            ),
        ),
        # An offer whose reply was lost is made again, and counts again.
        limits=policy.Limits(messages_per_seller=100, errands_per_hour=10**6),
    )
