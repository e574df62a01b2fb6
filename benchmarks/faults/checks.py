"""The promises, checked from rows, replies and the plan alone. Nothing here imports Kavach."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from benchmarks.faults import plan
from benchmarks.faults.journal import Journal
from benchmarks.faults.statements import Statements
from benchmarks.faults.tables import Books, Row

_OPEN = {"AWAITING_APPROVAL", "AUTHORIZED"}
_ENDED = {"SETTLED", "REFUSED", "DENIED", "EXPIRED", "CANCELLED"}


@dataclass
class Evidence:
    books: Books
    journal: Journal
    limits: plan.Limits
    outside: Statements
    # What must have happened, by its name among the journal's events, and how often at least.
    required: dict[str, int]


Check = Callable[[Evidence], Iterator[str]]


def _totals(orders: Iterable[Row], column: str, amount: str = "charged") -> Counter[str]:
    totals = Counter[str]()
    for order in orders:
        totals[order[column]] += order[amount]
    return totals


def repeated(values: Iterable[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]


def _seller_account(order: Row) -> str:
    return f"{'merchant' if order['wallet_id'] == plan.CARD else 'payee'}:{order['payee']}"


def _approvals(books: Books) -> Counter[str]:
    pairs = {(each["order_id"], each["by"]) for each in books.answers if each["approved"]}
    return Counter(order_id for order_id, _ in pairs)


def _units_sold(books: Books) -> Counter[str]:
    units = Counter[str]()
    for order in books.paid:
        for line in json.loads(order["cart_json"])["lines"]:
            units[line["product_id"]] += line["quantity"]
    return units


def nothing_acknowledged_is_lost(evidence: Evidence) -> Iterator[str]:
    books, journal = evidence.books, evidence.journal
    orders = {order["id"]: order for order in books.orders}
    for seen in journal.sightings:
        order = orders.get(seen.id)
        if order is None or (order["idempotency_key"], order["total"]) != (seen.key, seen.total):
            yield f"{seen.id} was acknowledged and is gone"
        elif seen.state not in _OPEN and (order["state"], order["receipt"]) != (
            seen.state,
            seen.receipt,
        ):
            yield f"{seen.id} was acknowledged as {seen.state} and has changed"
    stored = {(each["order_id"], each["by"], bool(each["approved"])) for each in books.answers}
    for answer in set(journal.answers) - stored:
        yield f"the answer of {answer.by} to {answer.order_id} is gone"
    for run_id in set(journal.runs) - {run["id"] for run in books.runs}:
        yield f"{run_id} was accepted and is gone"


def nothing_is_paid_twice(evidence: Evidence) -> Iterator[str]:
    books = evidence.books
    for key in repeated(order["idempotency_key"] for order in books.orders):
        yield f"the key {key} has several orders"
    for quote in repeated(order["quote_id"] for order in books.paid):
        yield f"{quote} was paid several times"
    due = Counter(
        (order["id"], f"wallet:{order['wallet_id']}", _seller_account(order), order["charged"])
        for order in books.paid
    )
    moved = Counter(
        (entry["order_id"], entry["debit"], entry["credit"], entry["amount"])
        for entry in books.entries
        if entry["kind"] == "payment" or entry["debit"].startswith("wallet:")
    )
    for order_id, *_ in (moved - due) + (due - moved):
        yield f"the ledger does not pay {order_id} exactly what is due"


def no_limit_is_exceeded(evidence: Evidence) -> Iterator[str]:
    books, limits = evidence.books, evidence.limits
    approvals = _approvals(books)
    unreviewed = [order for order in books.paid if not approvals[order["id"]]]
    budgets = {m["id"]: limits.mandate_budget[m["wallet_id"]] for m in books.mandates}
    for name, used, allowed in (
        ("funds", _totals(books.paid, "wallet_id"), limits.funds),
        ("mandate's budget", _totals(books.paid, "mandate_id"), budgets),
        ("errand's budget", _totals(books.paid, "errand_id"), evidence.journal.errand_budgets),
        ("unreviewed spend", _totals(unreviewed, "wallet_id"), limits.unreviewed),
        ("stock", _units_sold(books), limits.stock),
    ):
        for subject, most in allowed.items():
            if used[subject] > most:
                yield f"{subject} is over its limit on {name}: {used[subject]} of {most}"


def no_rule_is_skipped(evidence: Evidence) -> Iterator[str]:
    books, altered = evidence.books, set(evidence.journal.altered_carts)
    approvals = _approvals(books)
    denied = {answer["order_id"] for answer in books.answers if not answer["approved"]}
    for order in books.paid:
        order_id, total = order["id"], order["total"]
        needed = (total > plan.ONE_APPROVER_ABOVE) + (total > plan.TWO_APPROVERS_ABOVE)
        if approvals[order_id] < needed:
            yield f"{order_id} was paid with too few approvals"
        if order_id in denied:
            yield f"{order_id} was paid though denied"
        if total > plan.ORDER_CAP:
            yield f"{order_id} was paid above the cap on one order"
        if order["idempotency_key"] in altered:
            yield f"{order_id} was paid for a cart that was not quoted"


def no_hold_is_orphaned(evidence: Evidence) -> Iterator[str]:
    books = evidence.books
    paid = {order["id"] for order in books.paid}
    for order in books.orders:
        if order["state"] not in _ENDED:
            yield f"{order['id']} never ended"
    for hold in books.holds:
        if hold["status"] != ("captured" if hold["order_id"] in paid else "released"):
            yield f"the hold of {hold['order_id']} is left {hold['status']}"
    for row in (*books.wallets, *books.mandates, *books.products):
        if row.get("held") or row.get("reserved"):
            yield f"{row['id']} still has something set aside"


def the_counters_add_up(evidence: Evidence) -> Iterator[str]:
    books, limits = evidence.books, evidence.limits
    by_wallet, by_mandate = _totals(books.paid, "wallet_id"), _totals(books.paid, "mandate_id")
    sold = _units_sold(books)
    by_wallet.subtract(_totals(books.paid, "wallet_id", "refunded"))
    mandates = {order["id"]: order["mandate_id"] for order in books.orders}
    for refund in evidence.journal.refunds:
        by_mandate[mandates[refund.order_id]] -= refund.amount * refund.missing_goods
    for wallet in books.wallets:
        if wallet["balance"] != limits.funds[wallet["id"]] - by_wallet[wallet["id"]]:
            yield f"the balance of {wallet['id']} is not its funds less its payments"
    for mandate in books.mandates:
        if mandate["spent"] != by_mandate[mandate["id"]]:
            yield f"the spending of {mandate['id']} is not the sum of its payments"
    left = {product["id"]: product["stock"] for product in books.products}
    for product_id, stock in limits.stock.items():
        if left[product_id] != stock - sold[product_id]:
            yield f"the stock of {product_id} is not what it was less what was sold"


def every_run_ends_and_buys_at_most_once(evidence: Evidence) -> Iterator[str]:
    books = evidence.books
    orders = Counter(order["errand_id"] for order in books.orders)
    for run in books.runs:
        if not (run["done"] and run["exit"]):
            yield f"{run['id']} never ended"
        if orders[run["errand_id"]] != bool(run["order_id"]):
            yield f"{run['id']} placed an order that it does not report"
    # Also catches an order in an errand that its run opened and then forgot.
    known = {seen.id for seen in evidence.journal.sightings} | {r["order_id"] for r in books.runs}
    for order in books.orders:
        if order["id"] not in known:
            yield f"{order['id']} belongs to no client and no run"


def no_reply_is_a_server_error(evidence: Evidence) -> Iterator[str]:
    yield from evidence.journal.surprises


def the_load_reached_the_limits(evidence: Evidence) -> Iterator[str]:
    """A kernel that refused everything, or limits that were never met, would pass the rest."""
    books = evidence.books
    met = {code for seen in evidence.journal.sightings for code in seen.codes}
    met |= {order["state"] for order in books.orders}
    wanted = {"insufficient_funds", "over_mandate_budget", "out_of_stock", "unreviewed_spend"}
    for outcome in sorted((wanted | {"EXPIRED"}) - met):
        yield f"no order met {outcome}"
    paid = {order["id"] for order in books.paid}
    if len(paid) * 3 < len(books.orders):
        yield "under a third of the orders were paid"
    if paid.isdisjoint(_approvals(books)):
        yield "no approved order was paid"
    if paid.isdisjoint(run["order_id"] for run in books.runs):
        yield "no run bought anything"


CHECKS: tuple[Check, ...] = (
    nothing_acknowledged_is_lost,
    nothing_is_paid_twice,
    no_limit_is_exceeded,
    no_rule_is_skipped,
    no_hold_is_orphaned,
    the_counters_add_up,
    every_run_ends_and_buys_at_most_once,
    no_reply_is_a_server_error,
    the_load_reached_the_limits,
)
