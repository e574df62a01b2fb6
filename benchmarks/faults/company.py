"""Sets the plan's company up. This alone runs inside Kavach, by way of `kavach shell`."""

from benchmarks.faults import plan
from kernel.access import SHELL, Actor, Role, Via
from kernel.rules import policy
from kernel.services.agents import agent_add
from kernel.services.mandates import mandate_grant
from kernel.services.people import user_add, user_issue_token
from kernel.services.sellers import seller_add
from kernel.services.wallets import wallet_add, wallet_fund
from marketplace.models import Product

_HASTY_WINDOW = 2


def company_found(limits: plan.Limits) -> dict[str, dict[str, str]]:
    """Returns the `secrets` of agents and approvers, and the `mandates` by "agent/wallet"."""
    owner = Actor.person(user_add(actor=SHELL, username="owner", groups=[Role.OWNER]), Via.CONSOLE)
    _open_shops(owner, limits)
    secrets = {name: agent_add(actor=owner, agent_id=name)[1] for name in plan.AGENTS}
    for name in plan.APPROVERS:
        user = user_add(actor=SHELL, username=name, groups=[Role.APPROVER])
        secrets[name] = user_issue_token(actor=SHELL, user=user)
    mandates = {}
    for wallet in plan.WALLETS:
        wallet_add(actor=owner, wallet_id=wallet, currency="USD", policy=_policy(wallet, limits))
        wallet_fund(actor=owner, wallet_id=wallet, amount=limits.funds[wallet])
        for agent in plan.AGENTS:
            mandates[f"{agent}/{wallet}"] = mandate_grant(
                actor=owner,
                agent_id=agent,
                wallet_id=wallet,
                budget=limits.mandate_budget[wallet],
                per_order=plan.ORDER_CAP,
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
