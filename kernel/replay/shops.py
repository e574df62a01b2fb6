"""An outside merchant's order: whose word its terms were, and what the shop took."""

from collections import Counter
from collections.abc import Iterator

from kernel.formats import jws
from kernel.formats.claims import OutsideQuoteClaims
from kernel.formats.trust import Trust
from kernel.replay.dossier import Dossier, OrderRecord
from kernel.replay.history import History

UNALLOWED_ENTRIES = ("unallowed", "recovered", "write_off")
_WRITTEN_OFF = "outside:written-off"


def quote_matches_events(dossier: Dossier, history: History, trust: Trust) -> Iterator[str]:
    """It stands in for a transcript, which such a quote does not have."""
    if dossier.order.kind == "signed":
        return
    noted = History(dossier.errand_events).of(f"errand.{dossier.order.kind}")
    sources = [e.data["source"] for e in noted if e.data["quote"] == dossier.quote.model_dump()]
    if not sources or dossier.transcript:
        yield "The quote is not one that the errand's events record."
        return
    try:
        source_hash = jws.read(dossier.quote.token, OutsideQuoteClaims).source_hash
    except jws.TokenError as fault:
        yield f"The quote {fault}."
        return
    if source_hash != (jws.digest(sources[0]) if sources[0] else None):
        yield "The shop's reply is not the one that the quote was read from."


def charge_matches_events(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    order = record.order
    settled = next((event.data for event in history.of("order.settled")), {})
    if order.uncharged != order.total - settled.get("charged", order.total):
        yield "The order's uncharged amount is not what its events record."
    if order.shop_reference != settled.get("shop_reference", ""):
        yield "The order's shop_reference is not what its events record."
    if order.pay_by != next((e.data.get("pay_by") for e in history.of("order.authorized")), None):
        yield "The order's pay_by is not what its events record."
    if not 0 <= order.uncharged < (1 if order.kind == "signed" else order.total):
        yield "The order settled for an amount that its terms do not allow."


def unallowed_is_kept_apart(record: OrderRecord, history: History, trust: Trust) -> Iterator[str]:
    """It touches no wallet, and no more comes back or is written off than was taken."""
    order = record.order
    shop, apart = f"merchant:{order.payee}", f"unallowed:{order.wallet}"
    routes = {
        "unallowed": {(apart, shop)},
        "recovered": {(shop, apart), (shop, _WRITTEN_OFF)},
        "write_off": {(_WRITTEN_OFF, apart)},
    }
    owed: Counter[str] = Counter()
    for entry in record.entries:
        if entry.kind in UNALLOWED_ENTRIES:
            if order.kind == "signed" or (entry.debit, entry.credit) not in routes[entry.kind]:
                yield f"Ledger entry {entry.id} does not keep an unallowed charge apart."
            owed[entry.debit] += entry.amount
            owed[entry.credit] -= entry.amount
    if owed[apart] < 0 or owed[_WRITTEN_OFF] < 0:
        yield "More was recovered or written off than the shop took without leave."
