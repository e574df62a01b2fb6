from kernel.rules.v2.facts import Facts, Snapshot
from kernel.terms import AddressRef, Cart, QuoteKind, Record


class ApprovalTerms(Record):
    """The terms that a person is asked about. An answer names the hash of their stored text."""

    order: str
    cart: Cart
    products: tuple[Snapshot, ...]
    wallet: str
    rail: str
    seller: str
    payee: str
    account: str | None = None
    reasons: tuple[str, ...]
    ship_to: AddressRef | None = None
    kind: QuoteKind = "signed"
    url: str = ""

    @classmethod
    def of(cls, order_id: str, facts: Facts, reasons: list[str]) -> "ApprovalTerms":
        """When a new kind of reason arises, the terms keep those that were shown before."""
        earlier = facts.request.reasons if facts.request else ()
        return cls(
            order=order_id,
            cart=facts.cart,
            products=tuple(
                Snapshot(**product.model_dump(include=set(Snapshot.model_fields)))
                for product in facts.products
            ),
            wallet=facts.wallet.id,
            rail=facts.wallet.rail,
            seller=facts.seller.id,
            payee=facts.seller.payee,
            account=facts.seller.account,
            reasons=tuple(dict.fromkeys([*earlier, *reasons])),
            ship_to=facts.ship_to.ref if facts.ship_to else None,
            kind=facts.quote.kind,
            url=facts.quote.url,
        )
