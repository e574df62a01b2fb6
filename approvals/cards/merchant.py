"""What an approver should know of an outside merchant's name before trusting it."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from anyascii import anyascii
from django.db.models import Exists, OuterRef

from kernel.domains import as_it_reads
from kernel.models import Order, State
from kernel.services.merchants import merchants

_ALIKE = 0.8
_SHORTEST_NAME = 4


def merchant_warnings(order: Order) -> Iterator[str]:
    domain = order.payee
    if as_it_reads(domain) != domain:
        yield f"{domain} is spelled with letters outside a to z, which can imitate another name."
    paid = Order.objects.filter(wallet=order.wallet_id, seller=OuterRef("pk"), state=State.SETTLED)
    known = set(
        merchants(sandbox=order.sandbox).filter(Exists(paid)).values_list("domain", flat=True)
    )
    if domain not in known:
        for other in sorted(known.union(order.mandate.merchants) - {domain}):
            if _resembles(domain, other):
                yield f"It is not {other}, though it looks like it."


def _resembles(domain: str, other: str) -> bool:
    name, other_name = (anyascii(as_it_reads(each)).partition(".")[0] for each in (domain, other))
    contains = len(other_name) >= _SHORTEST_NAME and other_name in name
    return contains or SequenceMatcher(a=name, b=other_name).ratio() >= _ALIKE
