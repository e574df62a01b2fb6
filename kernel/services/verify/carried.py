"""Balances and budgets spent are sums over all history, so they are carried from check to check.

Each, less what the events beyond a checkpoint did to it, is what it was at that checkpoint.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from django.db.models import Max

from kernel.models import Event, Leaf, Mandate, Order, Period, Wallet
from kernel.models.ledger import wallet_account
from kernel.replay.history import Happened, event_read
from kernel.replay.verdicts import UnverifiableError
from kernel.services.verify.tail import Mark, batches, chains_beyond


def carried_faults(mark: Mark) -> Iterator[str]:
    try:
        totals = totals_at(mark.leaves)
    except (UnverifiableError, LookupError):
        yield "A new event does not say what money it moved, or whose."
        return
    for name in sorted(totals.keys() | mark.totals.keys()):
        if off := totals.get(name, 0) - mark.totals.get(name, 0):
            yield f"{name} is {off:+} from what the last check and the events since add up to."


def totals_at(leaves: int) -> dict[str, int]:
    """As they stood when the log had so many leaves. Those that were zero are left out."""
    totals: Counter[str] = Counter()
    for wallet_id, balance in Wallet.objects.values_list("id", "balance"):
        totals[_balance(wallet_id)] = balance
    for mandate_id, spent in Mandate.objects.values_list("id", "spent"):
        totals[_spent(mandate_id, None)] = spent
    for mandate_id, day, spent in Period.objects.values_list("mandate", "first_day", "spent"):
        totals[_spent(mandate_id, day)] = spent
    moving = [chain for chain in chains_beyond(leaves) if chain.startswith(("order:", "wallet:"))]
    for chains in batches(sorted(moving)):
        for name, amount in _moves(chains, leaves):
            totals[name] -= amount
    return {name: amount for name, amount in totals.items() if amount}


def _moves(chains: Sequence[str], leaves: int) -> Iterator[tuple[str, int]]:
    """What each event beyond those leaves added to a total."""
    rows = Order.objects.filter(pk__in=[chain.removeprefix("order:") for chain in chains])
    orders = {row[0]: row[1:] for row in rows.values_list("id", "wallet", "mandate", "period")}
    for event in _entry_events(chains, leaves):
        subject, _, subject_id = event.chain.partition(":")
        if subject == "wallet":
            yield _balance(subject_id), _gained(event, subject_id)
            continue
        wallet_id, mandate_id, day = orders[subject_id]
        gained = _gained(event, wallet_id)
        yield _balance(wallet_id), gained
        # A period gets every refund back. Any other budget gets only that for missing goods.
        is_partial = event.action == "order.refunded" and day is None
        yield _spent(mandate_id, day), -(event.data.get("restores", 0) if is_partial else gained)


def _entry_events(chains: Sequence[str], leaves: int) -> Iterator[Happened]:
    heads = Leaf.objects.filter(chain__in=chains, number__lt=leaves).values_list("chain")
    sealed = dict(heads.annotate(Max("seq")))
    events = Event.objects.filter(chain__in=chains, body__contains='"entries":')
    for chain, seq, body in events.values_list("chain", "seq", "body"):
        if seq > sealed.get(chain, 0):
            yield event_read(body)


def _gained(event: Happened, wallet_id: str) -> int:
    account, entries = wallet_account(wallet_id), event.data.get("entries", ())
    credited = sum(entry["amount"] for entry in entries if entry["credit"] == account)
    debited = sum(entry["amount"] for entry in entries if entry["debit"] == account)
    return int(credited - debited)


def _balance(wallet_id: str) -> str:
    return f"The balance of wallet {wallet_id}"


def _spent(mandate_id: str, first_day: date | None) -> str:
    return f"The spending of mandate {mandate_id}" + (f" from {first_day}" if first_day else "")
