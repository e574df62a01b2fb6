"""What version 1 read and answered. Times are microseconds and windows are seconds."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, Strict, field_validator

MAX_AMOUNT = 2**53 - 1

Amount = Annotated[int, Strict(), Field(ge=1, le=MAX_AMOUNT)]
Charge = Annotated[int, Strict(), Field(ge=0, le=MAX_AMOUNT)]
Currency = Annotated[str, Field(pattern=r"^[A-Z]{3}$")]
Seconds = Annotated[int, Strict(), Field(ge=0, le=253_402_300_799)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Line(Record):
    product_id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")
    quantity: Annotated[int, Strict(), Field(ge=1, le=1_000_000)]
    unit_price: Amount


class Cart(Record):
    lines: tuple[Line, ...] = Field(min_length=1, max_length=100, fail_fast=True)
    tax: Charge = 0
    shipping: Charge = 0
    total: Amount
    currency: Currency

    def quantities(self) -> dict[str, int]:
        units = dict.fromkeys(sorted(line.product_id for line in self.lines), 0)
        for line in self.lines:
            units[line.product_id] += line.quantity
        return units


class Constraints(Record):
    categories: tuple[str, ...] = ()
    sellers: tuple[str, ...] = ()
    require: dict[str, str] = {}
    checked_only: bool = False


class Claims(Record):
    model_config = ConfigDict(extra="ignore")

    aud: str


class MandateClaims(Claims):
    jti: str
    sub: str
    wallet: str
    granted_by: str
    currency: Currency
    budget: Amount
    per_order: Amount | None
    max_quantity: int | None
    constraints: Constraints
    iat: Seconds
    exp: Seconds


class Tier(Record):
    above: int
    group: str
    approvers: int
    window: int


class Review(Record):
    unreviewed_per_day: int
    repeat_window: int
    denial_window: int
    max_markup_pct: int
    new_sellers: bool
    grantor_may_approve: bool
    tiers: tuple[Tier, ...]

    def tier_for(self, total: int) -> Tier:
        return next((tier for tier in reversed(self.tiers) if total > tier.above), self.tiers[0])


class Limits(Record):
    messages_per_seller: int
    operations_per_errand: int
    errands_per_hour: int
    waiting_orders: int


class Policy(Record):
    version: Literal[1]
    review: Review
    limits: Limits


class WalletFacts(Record):
    id: str
    currency: str
    rail: str
    sandbox: bool
    frozen: bool
    available: int
    unreviewed_spend: int


class AgentFacts(Record):
    id: str
    public_key: str | None
    frozen: bool
    waiting_orders: int


class SellerFacts(Record):
    id: str
    name: str
    public_key: str
    payee: str
    frozen: bool
    paid_before: bool
    last_denied_at: int | None


class MandateFacts(Record):
    token: str
    terms: MandateClaims
    revoked: bool
    committed: int


class ErrandFacts(Record):
    id: str
    guardrails: bool
    budget: int | None
    committed: int
    constraints: Constraints
    nth_in_hour: int
    nth_operation: int


class QuoteFacts(Record):
    id: str
    token: str
    cart: Cart
    expires_at: int
    claimed: bool
    nth_message: int
    transcript_hash: str
    lowest_rival: int | None


class Snapshot(Record):
    id: str
    seller_id: str
    sku: str
    title: str
    category: str
    attributes: dict[str, str]
    category_checked: bool
    checked_attributes: tuple[str, ...]
    list_price: int


class ProductFacts(Snapshot):
    found: bool
    listed: bool
    available: int | None
    waiting: bool
    last_bought_at: int | None
    last_denied_at: int | None


class ApprovalFacts(Record):
    by: str
    digest: str
    groups: tuple[str, ...]


class RequestFacts(Record):
    digest: str
    payee: str
    deadline: int
    approvals: tuple[ApprovalFacts, ...]


class Facts(Record):
    now: int
    audience: str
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
    products: tuple[ProductFacts, ...]
    request: RequestFacts | None = None


class Finding(Record):
    """Its records also hold a sentence, made at the time. `details` serve to word a backtest."""

    rule: str | None
    code: str
    observed: int | str | None = None
    allowed: int | str | None = None
    details: dict[str, int | str] = {}

    @field_validator("observed", "allowed")
    @classmethod
    def _exact_in_any_json_reader(cls, value: int | str | None) -> int | str | None:
        return str(value) if isinstance(value, int) and abs(value) > MAX_AMOUNT else value


class ApprovalRequirement(Record):
    group: str
    needed: int
    deadline: int
    barred: str | None


class Verdict(Record):
    outcome: Literal["allow", "escalate", "refuse"]
    violations: tuple[Finding, ...] = ()
    reasons: tuple[Finding, ...] = ()
    ask: ApprovalRequirement | None = None
    approved_by: tuple[str, ...] = ()


class ApprovalTerms(Record):
    order: str
    cart: Cart
    products: tuple[Snapshot, ...]
    wallet: str
    rail: str
    seller: str
    payee: str
    reasons: tuple[str, ...]

    @classmethod
    def of(cls, order_id: str, facts: Facts, reasons: list[str]) -> Self:
        shown = set(Snapshot.model_fields)
        return cls(
            order=order_id,
            cart=facts.cart,
            products=tuple(Snapshot(**each.model_dump(include=shown)) for each in facts.products),
            wallet=facts.wallet.id,
            rail=facts.wallet.rail,
            seller=facts.seller.id,
            payee=facts.seller.payee,
            reasons=tuple(reasons),
        )
