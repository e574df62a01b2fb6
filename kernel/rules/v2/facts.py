"""Everything that a decision may depend on. It is stored whole with the decision.

Only `related` depends on the policy, and it picks who is asked and not whether, so a backtest
under another policy is exact. Times are integer microseconds. When a waiting order is decided
again, its own hold, claim and slot are left out.
"""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from kernel.formats.claims import MandateClaims
from kernel.terms import AddressRef, Cart, Constraints, OfferLine, Percent, QuoteKind, Record


class WalletFacts(Record):
    id: str
    currency: str
    # For this order. A shop is paid by a card or from the wallet, and never by a payout.
    rail: str
    sandbox: bool
    frozen: bool
    available: int
    # Settled or authorized in the last 24 hours with nobody's approval.
    unreviewed_spend: int
    # The rules that an eval has taken away, to show that each is needed.
    rules_off: tuple[str, ...] = ()
    # How it pays suppliers, if it does.
    payouts: str = ""


class AgentFacts(Record):
    id: str
    # Where it has none, the kernel signed the cart and the payment for it.
    public_key: str | None
    frozen: bool
    waiting_orders: int


class SellerFacts(Record):
    id: str
    name: str
    public_key: str
    payee: str
    frozen: bool
    # Whom the wallet last paid for this seller, if it ever has.
    last_payee: str | None
    account: str | None = None
    account_kind: str | None = None
    # The account has replaced another, and the wallet's last order was not for this one.
    account_changed: bool = False
    paid_on_receipt: bool = False
    net_days: int = 0
    # An outside merchant's domain.
    merchant: str = ""
    blocked: bool = False
    last_denied_at: int | None
    # What staff's terms let it charge for shipping this cart.
    shipping: int = 0


class MandateFacts(Record):
    token: str
    terms: MandateClaims
    revoked: bool
    # Spent or held, in the order's period if the mandate renews.
    committed: int
    # That period's first day.
    period: date | None = None
    # What owners have added to the budget, and the token that says so.
    added: int = 0
    addition_token: str = ""

    @property
    def left(self) -> int:
        return self.terms.budget + self.added - self.committed


class ErrandFacts(Record):
    id: str
    guardrails: bool
    budget: int | None
    committed: int
    constraints: Constraints
    # This errand was the agent's nth within an hour, and this order the errand's nth operation.
    nth_in_hour: int
    nth_operation: int


class AddressFacts(AddressRef):
    erased: bool

    @property
    def ref(self) -> AddressRef:
        return AddressRef(id=self.id, hash=self.hash)


class QuoteFacts(Record):
    id: str
    token: str
    cart: Cart
    expires_at: int
    # Another order has it, and was not refused.
    used: bool
    # It answered the agent's nth message to the seller; the transcript's hash was then this.
    nth_message: int
    transcript_hash: str
    # The seller's lowest other open quote in this errand for the same goods.
    lowest_rival: int | None
    # The offer that it answers, and whether the seller said that it accepts that.
    offer: tuple[OfferLine, ...]
    accepts: bool
    # Only a signed quote has a transcript. Any other has the page at which the shop is paid.
    kind: QuoteKind = "signed"
    url: str = ""


class Snapshot(Record):
    """A product as the catalog had it."""

    id: str
    seller_id: str
    sku: str
    title: str
    category: str
    attributes: dict[str, str]
    category_checked: bool
    checked_attributes: tuple[str, ...]
    # At the ordered quantity: the lower of today's price and the one that the errand first saw.
    list_price: int
    # What one unit is, where the price list says: "100 pcs".
    unit: str = ""
    # In percent: the product's own or else its seller's, both of them set by staff.
    tax_rate: Percent = Decimal(0)
    price_includes_tax: bool = False
    # Its own page, where a claim gave one.
    url: str = ""


def added_tax_rates(products: Iterable[Snapshot]) -> dict[str, Decimal]:
    """By product id, where tax comes on top of the price."""
    return {each.id: each.tax_rate for each in products if not each.price_includes_tax}


class ProductFacts(Snapshot):
    found: bool
    listed: bool
    available: int | None
    # The wallet's other orders for it.
    waiting: bool
    last_bought_at: int | None
    last_denied_at: int | None


class ApprovalFacts(Record):
    by: str
    digest: str
    # The person's groups at the time of this decision.
    groups: tuple[str, ...]
    # The absent approver whose delegate they were, and that person's groups.
    on_behalf_of: str = ""
    their_groups: tuple[str, ...] = ()


class RequestFacts(Record):
    """What people were asked, and who has said yes."""

    digest: str
    payee: str
    account: str | None = None
    products: tuple[Snapshot, ...]
    reasons: tuple[str, ...]
    deadline: int
    approvals: tuple[ApprovalFacts, ...]
    ship_to: AddressRef | None = None


class RelatedSpend(Record):
    # Where the tier that approved these orders starts. None if they wait, or needed nobody.
    approved_tier: int | None
    total: int


class RelatedFacts(Record):
    """The wallet's other orders with this seller. They are read only if a person is to be asked."""

    # Those that wait, or were bought within the policy's `split_window`.
    spend: tuple[RelatedSpend, ...] = ()
    # Where the highest tier that denied one within its `denial_window` starts.
    denied_tier: int | None = None


class Facts(Record):
    now: int
    placed_at: int
    audience: str
    # The kernel's public keys by `kid`.
    kernel_keys: dict[str, str]
    all_frozen: bool
    cart: Cart
    cart_token: str
    payment_token: str
    wallet: WalletFacts
    agent: AgentFacts
    seller: SellerFacts
    mandate: MandateFacts
    errand: ErrandFacts
    quote: QuoteFacts
    # Those of the cart's products that exist.
    products: tuple[ProductFacts, ...]
    # The errand's address, if its mandate has any.
    ship_to: AddressFacts | None = None
    request: RequestFacts | None = None
    related: RelatedFacts = RelatedFacts()
