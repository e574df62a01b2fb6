"""Purchases and refunds, read from the ledger so that an export cannot disagree with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum

from kavach_site.exports.items import Item, purchase_items, refund_items
from kernel.calendar import Days
from kernel.errors import InvalidError
from kernel.models import LedgerEntry, Mandate, Order, Refund, SellerAccount, Wallet
from kernel.orders.products import products_prefetch

_BATCH = 500
_PAYMENTS, _REFUNDS = Q(kind=LedgerEntry.Kind.PAYMENT), Q(kind=LedgerEntry.Kind.REFUND)
_TOKENS = ("cart_token", "payment_token", "receipt", "errand__goal")


@dataclass(frozen=True)
class Document:
    """A purchase, or a refund of one: a bill or a credit note in the books."""

    entry: LedgerEntry
    day: date
    order: Order
    mandate: Mandate
    seller: SellerAccount
    items: list[Item]

    @property
    def is_refund(self) -> bool:
        return self.entry.kind == LedgerEntry.Kind.REFUND

    @property
    def number(self) -> str:
        """The order's id, or the refund's."""
        return _cause(self.entry)

    @property
    def supplier(self) -> str:
        return self.seller.legal_name


@dataclass(frozen=True)
class Total:
    currency: str
    purchases: int
    refunds: int
    charged: int
    refunded: int

    @property
    def spent(self) -> int:
        return self.charged - self.refunded


@dataclass(frozen=True)
class Purchases:
    """What live wallets were charged and got back on these days."""

    days: Days
    wallet: Wallet | None = None

    def __post_init__(self) -> None:
        if self.wallet and self.wallet.sandbox:
            message = f"Wallet {self.wallet.id} is of the sandbox, and only live ones are exported."
            raise InvalidError("sandbox_mismatch", message, "wallet")

    @cached_property
    def totals(self) -> list[Total]:
        return _totals(self._entries())

    @cached_property
    def refunds_of_earlier_bills(self) -> list[Total]:
        """The totals of the refunds whose purchases were made before the first day."""
        earlier = LedgerEntry.objects.filter(
            _PAYMENTS, order=OuterRef("order"), created_at__lt=self.days.start
        )
        return _totals(self._entries().filter(_REFUNDS, Exists(earlier)))

    @property
    def has_unallowed_charges(self) -> bool:
        return self._entries(Q(kind=LedgerEntry.Kind.UNALLOWED)).exists()

    def documents(self) -> Iterator[Document]:
        """Oldest first."""
        for batch in _batches(self._entries()):
            yield from self._read(batch)

    def bills_with_refunds(self) -> Iterator[tuple[Document, list[Document]]]:
        """Each purchase, with those of its refunds that fall on these days too."""
        for batch in _batches(self._entries().filter(_PAYMENTS)):
            later = LedgerEntry.objects.filter(
                _REFUNDS, order__in=[each.order_id for each in batch], created_at__lt=self.days.end
            )
            refunds = defaultdict(list)
            for refund in self._read(list(later.order_by("created_at", "id"))):
                refunds[refund.order.id].append(refund)
            yield from ((bill, refunds[bill.order.id]) for bill in self._read(batch))

    def _entries(self, kinds: Q = _PAYMENTS | _REFUNDS) -> QuerySet[LedgerEntry]:
        return LedgerEntry.objects.filter(
            kinds,
            wallet__in=[self.wallet] if self.wallet else Wallet.objects.filter(sandbox=False),
            created_at__gte=self.days.start,
            created_at__lt=self.days.end,
        )

    def _read(self, entries: Sequence[LedgerEntry]) -> Iterator[Document]:
        """In a fixed number of queries."""
        found = Order.objects.select_related("errand").defer(*_TOKENS)
        orders = found.in_bulk({str(each.order_id) for each in entries})
        products_prefetch(orders.values())
        mandates = Mandate.objects.in_bulk({each.mandate_id for each in orders.values()})
        accounts = SellerAccount.objects.select_related("seller")
        sellers = accounts.in_bulk({each.seller_id for each in orders.values()})
        back = [each for each in entries if each.kind == LedgerEntry.Kind.REFUND]
        refunds = Refund.objects.in_bulk([_cause(each) for each in back])
        for entry in entries:
            order = orders[str(entry.order_id)]
            yield Document(
                entry=entry,
                day=entry.created_at.astimezone(self.days.zone).date(),
                order=order,
                mandate=mandates[order.mandate_id],
                seller=sellers[order.seller_id],
                items=purchase_items(order, entry.amount)
                if entry.kind == LedgerEntry.Kind.PAYMENT
                else refund_items(order, entry.amount, refunds.get(_cause(entry))),
            )


def _cause(entry: LedgerEntry) -> str:
    return entry.id.partition(":")[2]


def _batches(entries: QuerySet[LedgerEntry]) -> Iterator[list[LedgerEntry]]:
    rows = entries.order_by("created_at", "kind", "id").iterator(_BATCH)
    while batch := list(islice(rows, _BATCH)):
        yield batch


def _totals(entries: QuerySet[LedgerEntry]) -> list[Total]:
    sums = entries.values("currency").annotate(
        purchases=Count("id", filter=_PAYMENTS),
        refunds=Count("id", filter=_REFUNDS),
        charged=Sum("amount", filter=_PAYMENTS, default=0),
        refunded=Sum("amount", filter=_REFUNDS, default=0),
    )
    return [Total(**row) for row in sums.order_by("currency")]
