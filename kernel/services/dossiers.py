"""From rows to a dossier. Nothing here judges: an altered row is passed on as it is."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import F, Max, Q, QuerySet
from django.db.models.functions import Left

from kernel import lookup
from kernel.audit.log import LogDamagedError, checkpoint_latest, log_seal, proofs_read
from kernel.clock import to_micros
from kernel.formats import merkle
from kernel.models import (
    Answer,
    Card,
    CardAuthorization,
    CardTransaction,
    Event,
    Exchange,
    Fulfilment,
    Hold,
    Leaf,
    LedgerEntry,
    Order,
    Payout,
    PayoutAttempt,
    PolicyRevision,
    RailPayment,
    Refund,
    UnsealedHead,
)
from kernel.replay.dossier import AttemptRow, Dossier, FulfilmentRow, OrderRow, PayoutRow, RefundRow
from kernel.store.reading import snapshot

Row = dict[str, Any]

# Finds which policies to fetch without parsing each event twice. Replay checks what it finds.
_REVISION = re.compile(r'"policy_revision":([0-9]{1,9})')
# Likewise, whose counter an event holds. Its body says so within this many characters.
_ROUND = re.compile(r'"data":\{"seller":"(?P<seller>[^"]+)","round":(?P<round>[0-9]{1,9})')
_OPENING = 1_000


def orders_with_tokens() -> QuerySet[Order]:
    return Order.objects.select_related("mandate", "quote", "ship_to")


def dossier_read(order_id: str) -> tuple[Dossier, LogDamagedError | None]:
    """The order at one moment, sealed if it was not yet, and whatever stood in the way of that."""
    with snapshot():
        order = lookup.get(orders_with_tokens(), order_id)
        (record,) = records_read([order])
        errand_chain = f"errand:{order.errand_id}"
        transcript = _transcript(order)
        end = _errand_end(order, rounds=len(transcript))
        errand_events = _links([errand_chain], up_to=end)[errand_chain]
        chains = [f"order:{order.id}", errand_chain]
        sealed, waiting = _heads(Leaf, chains), _heads(UnsealedHead, chains)
    reached = {chain: max(sealed.get(chain, 0), waiting.get(chain, 0)) for chain in chains}
    if end is not None:
        reached[errand_chain] = end
    seal: Row = {"proofs": [], "checkpoint": ""}
    damage = None
    try:
        seal = _seal(reached, is_waiting=bool(waiting))
    except LogDamagedError as error:
        damage = error
    return Dossier(**record, **seal, transcript=transcript, errand_events=errand_events), damage


def records_read(orders: Sequence[Order]) -> Iterator[Row]:
    """The fields of each order's `OrderRecord`, in a fixed number of queries."""
    ids = [order.id for order in orders]
    events = _links([f"order:{order_id}" for order_id in ids])
    answers = _by_order(
        Answer.objects.all(), ids, "by", "approved", "reason", "digest", "via", "at", "on_behalf_of"
    )
    holds = _by_order(Hold.objects.all(), ids, "amount", "status")
    entries = _by_order(
        LedgerEntry.objects.annotate(at=F("created_at")),
        ids,
        *("id", "kind", "debit", "credit", "amount", "currency", "wallet", "at"),
    )
    refunds = _by_order(Refund.objects.all(), ids, *RefundRow.model_fields)
    fulfilments = {each.order_id: each for each in Fulfilment.objects.filter(order__in=ids)}
    taken = RailPayment.objects.exclude(fate=RailPayment.Fate.UNCAPTURED)
    rail_payments = _by_order(
        taken.annotate(settles=Q(fate=RailPayment.Fate.SETTLED)),
        ids,
        *("id", "amount", "currency", "settles", "returned"),
    )
    cards = dict(Card.objects.filter(pk__in=ids).values_list("pk", "reference"))
    authorizations = _by_order(CardAuthorization.objects.all(), ids, "id", "allowed")
    transactions = _by_order(CardTransaction.objects.all(), ids, "id", "amount", "merchant")
    payouts = _by_order(Payout.objects.all(), ids, *PayoutRow.model_fields)
    attempts = _by_order(
        PayoutAttempt.objects.annotate(order=F("payout__order")), ids, *AttemptRow.model_fields
    )
    revisions = {order.id: _revisions(events[f"order:{order.id}"]) for order in orders}
    policies = _policies({order.wallet_id for order in orders}, set().union(*revisions.values()))
    for order in orders:
        yield {
            "order": _order_row(order),
            "mandates": {
                "intent": order.mandate.token,
                "cart": order.cart_token,
                "payment": order.payment_token,
            },
            "quote": {"id": order.quote_id, "token": order.quote.token},
            "policy": {str(n): policies.get((order.wallet_id, n)) for n in revisions[order.id]},
            "shown": order.shown_json,
            "answers": answers[order.id],
            "hold": next(iter(holds[order.id]), None),
            "entries": entries[order.id],
            "refunds": refunds[order.id],
            "fulfilment": _fulfilment_row(fulfilments.get(order.id)),
            "rail_payments": rail_payments[order.id],
            "card": cards.get(order.id),
            "card_authorizations": authorizations[order.id],
            "card_transactions": transactions[order.id],
            "payout": next(iter(payouts[order.id]), None),
            "payout_attempts": attempts[order.id],
            "receipt": order.receipt,
            "events": events[f"order:{order.id}"],
            "address": order.ship_to.text if order.ship_to else "",
        }


def _order_row(order: Order) -> Row:
    converted = {
        "cart": _parsed(order.cart_json),
        "decision": _parsed(order.decision_json),
        "deadline": _micros(order.deadline),
        "period": order.period and order.period.isoformat(),
        "pay_by": _micros(order.pay_by),
        "created_at": _micros(order.created_at),
        "changed_at": _micros(order.changed_at),
    }
    plain = OrderRow.model_fields.keys() - converted.keys()
    return {name: order.serializable_value(name) for name in plain} | converted


def _fulfilment_row(fulfilment: Fulfilment | None) -> Row | None:
    if fulfilment is None:
        return None
    row = {name: getattr(fulfilment, name) for name in FulfilmentRow.model_fields}
    return row | {"sent_at": _micros(fulfilment.sent_at)}


def _links(chains: Collection[str], *, up_to: int | None = None) -> dict[str, list[Row]]:
    found = defaultdict(list)
    events = Event.objects.filter(chain__in=chains).order_by("chain", "seq")
    if up_to is not None:
        events = events.filter(seq__lte=up_to)
    for chain, stored_hash, body in events.values_list("chain", "hash", "body"):
        found[chain].append({"hash": stored_hash, "body": body})
    return found


def _by_order(rows: QuerySet[Any], ids: list[str], *names: str) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows.filter(order__in=ids).order_by("pk").values("order", *names):
        for name in row.keys() & {"at", "due_at"}:
            row[name] = _micros(row[name])
        found[row.pop("order")].append(row)
    return found


def _revisions(links: list[Row]) -> set[int]:
    return {int(found) for link in links for found in _REVISION.findall(link["body"])[:1]}


def _policies(wallets: set[str], revisions: set[int]) -> dict[tuple[str, int], Any]:
    stored = PolicyRevision.objects.filter(wallet__in=wallets, revision__in=revisions)
    return {(each.wallet_id, each.revision): _parsed(each.document) for each in stored}


def _transcript(order: Order) -> list[Row]:
    """The talk with this seller, as far as the quote."""
    rounds = Exchange.objects.filter(errand=order.errand_id, seller=order.seller_id)
    last = Exchange.objects.filter(quote=order.quote_id).values("round")
    return list(
        rounds.filter(round__lte=last).values(  # type: ignore[arg-type]
            "round", "seller_key", offer=F("offer_token"), counter=F("counter_token")
        )
    )


def _errand_end(order: Order, *, rounds: int) -> int | None:
    """The errand's last event that bears on the order, or None if nothing followed it.

    That is the last before the order was placed. But its quote, or a counter in its transcript, is
    never left out, though it came late or the clock was put back.
    """
    events = Event.objects.filter(chain=f"errand:{order.errand_id}").order_by("seq")
    counters = events.filter(action="errand.countered").values_list("seq", Left("body", _OPENING))
    needed = 1
    if order.outside:
        noted = events.filter(action=f"errand.{order.kind}", body__contains=order.quote_id)
        needed = noted.values_list("seq", flat=True).first() or 1
    for seq, opening in counters:
        found = _ROUND.search(opening)
        if found and found["seller"] == order.seller_id and int(found["round"]) <= rounds:
            needed = seq
    later = events.filter(seq__gt=needed, at__gt=order.created_at)
    first_later = later.values_list("seq", flat=True).first()
    return None if first_later is None else first_later - 1


def _heads(table: type[Leaf | UnsealedHead], chains: list[str]) -> dict[str, int]:
    heads = table.objects.filter(chain__in=chains).values_list("chain")
    return dict(heads.annotate(Max("seq")))


def _seal(reached: dict[str, int], *, is_waiting: bool) -> Row:
    """Proofs of every head that these chains had when they were read, but of no later one."""
    checkpoint = log_seal() if is_waiting else checkpoint_latest()
    if checkpoint is None:
        raise LogDamagedError("it has no checkpoint")
    sealed = Leaf.objects.filter(chain__in=reached, number__lt=checkpoint.size).order_by("number")
    leaves = [leaf for leaf in sealed if leaf.seq <= reached[leaf.chain]]
    paths = proofs_read([merkle.inclusion_spans(leaf.number, checkpoint.size) for leaf in leaves])
    proofs = [
        {
            "chain": leaf.chain,
            "seq": leaf.seq,
            "hash": leaf.hash,
            "index": leaf.number,
            "path": [each.hex() for each in path],
        }
        for leaf, path in zip(leaves, paths, strict=True)
    ]
    return {"proofs": proofs, "checkpoint": checkpoint.note}


def _micros(moment: datetime | None) -> int | None:
    return None if moment is None else to_micros(moment)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (RecursionError, ValueError):
        return text
