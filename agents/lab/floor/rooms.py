"""What is in the floor's rooms now: the cast, the rules, the model, the vault and the audit box."""

from datetime import datetime

from agents.lab.floor.files import ActorFile, Mode, actor_files, model_in_use
from agents.lab.floor.rulebook import Rule, rulebook
from agents.lab.sandbox.checkout import checkout_wallet
from agents.lab.sandbox.setup import sandbox_prepare
from kernel.models import Order, Wallet
from kernel.orders.status import Tone, order_badge
from kernel.terms import Record

AUDIT_BOX_HOLDS = 20


class AdvisorState(Record):
    enabled: bool
    model: str | None


class Vault(Record):
    id: str
    currency: str
    decimals: int
    balance: int
    held: int


class Purchase(Record):
    id: str
    seller: str
    state: str
    label: str
    tone: Tone
    total: int
    created_at: datetime


class Floor(Record):
    mode: Mode
    actors: list[ActorFile]
    rules: list[Rule]
    advisor: AdvisorState
    wallet: Vault
    purchases: list[Purchase]


def floor_wallet(*, mode: Mode) -> Wallet:
    """A checkout may go through Razorpay, which has a wallet of its own; the market never does."""
    return checkout_wallet() if mode == "attack" else sandbox_prepare().wallet


def floor_read(*, mode: Mode) -> Floor:
    wallet, model = floor_wallet(mode=mode), model_in_use()
    policy = wallet.current_policy()
    orders = wallet.orders.select_related("seller").order_by("-created_at")[:AUDIT_BOX_HOLDS]
    return Floor(
        mode=mode,
        actors=actor_files(mode=mode, model=model),
        rules=rulebook(policy, currency=wallet.currency, available=wallet.available),
        advisor=AdvisorState(enabled=model is not None, model=model),
        wallet=Vault.model_validate(wallet, from_attributes=True),
        purchases=[_purchase(order) for order in orders],
    )


def _purchase(order: Order) -> Purchase:
    return Purchase(
        id=order.id,
        seller=order.seller.name,
        state=order.state,
        **order_badge(order)._asdict(),
        total=order.total,
        created_at=order.created_at,
    )
