"""Payouts that need a person. What could pay twice is left to the payout's own page."""

from django.db.models import QuerySet

from kavach_site.console.common.concern import Concern, Kind
from kavach_site.console.common.display import list_url, url_of
from kernel.access import Actor
from kernel.models import Heartbeat, Payout, RazorpayxTransfer, UnmatchedPayment, Wallet
from kernel.money import format_amount
from kernel.orders.payout_holds import RESTORE
from kernel.orders.status import PAYOUT_SENTENCES
from kernel.rails.razorpayx.asking import stuck_transfers
from kernel.services import payout_watch as watch
from kernel.services.payouts import payout_retry
from kernel.services.reconciliation import unmatched_close, unmatched_open


def _whole(payouts: QuerySet[Payout]) -> QuerySet[Payout]:
    return payouts.select_related("order").prefetch_related("attempts")


def _of(payout: Payout) -> str:
    return f"{format_amount(payout.amount, payout.order.currency)} to {payout.order.seller_id}"


def _failure(payout: Payout) -> Concern:
    *_, last = payout.attempts.all()
    return Concern(
        f"{_of(payout)} {'failed' if payout.state == Payout.State.FAILED else 'came back'}",
        f"{last.reason or 'No reason was given'}".rstrip(".")
        + ". It is still owed: mend the cause and retry it, or refund the order.",
        payout.changed_at,
        {"retry": "Retry"},
        url_of(payout),
    )


def _retry(actor: Actor, payout: Payout, action: str, reason: str) -> str:
    return PAYOUT_SENTENCES[payout_retry(actor=actor, payout_id=payout.id).state]


def _silence(payout: Payout) -> Concern:
    return Concern(
        f"No word of {_of(payout)}",
        "It may have been paid, so it is not sent again. Find out, and say so on its page.",
        payout.changed_at,
        {},
        url_of(payout),
    )


def _stuck(transfer: RazorpayxTransfer) -> Concern:
    payout = transfer.payout
    return Concern(
        f"{_of(payout)} is getting no further at RazorpayX",
        f"{transfer.trouble.rstrip('.')}. Kavach keeps trying.",
        transfer.failing_since or payout.changed_at,
        {},
        url_of(payout),
    )


def _new_account(payout: Payout) -> Concern:
    return Concern(
        f"{_of(payout)} waits for a choice of account",
        "The seller's account changed after the order was allowed. Ask the supplier, at a number "
        "that you already had, and choose on the payout's page.",
        payout.changed_at,
        {},
        url_of(payout),
    )


def _movement(payment: UnmatchedPayment) -> Concern:
    account = f"the account of {payment.wallet_id}"
    if payment.pending:
        title, said = f"Money may have left {account}, or may yet", [payment.detail]
    else:
        amount = format_amount(payment.amount, payment.currency)
        title = f"{amount} {'left' if payment.debit else 'came into'} {account}"
        said = ["No payout was waiting for it.", payment.detail]
    if payment.key:
        said.append(f"It names {payment.key}.")
    if payment.matched:
        said.append("It has since been booked as that payout's payment.")
    elif payment.debit and payment.purchase_id:
        said.append("Until you say what it was, nothing more is sent for that purchase.")
    detail = " ".join(filter(None, said))
    return Concern(title, detail, payment.created_at, {"dismiss": "Say what it was"})


def _dismiss(actor: Actor, payment: UnmatchedPayment, action: str, reason: str) -> str:
    unmatched_close(actor=actor, unmatched_id=payment.pk, reason=reason)
    return "It no longer needs attention."


def _restored(wallet: Wallet) -> Concern:
    return Concern(
        f"Payouts from {wallet.id} wait until it is reconciled",
        "Kavach was restored from a backup, and some may have been paid since that was taken.",
        Heartbeat.objects.get(name=RESTORE).at,
        {},
        list_url(Payout, wallet=wallet.id),
    )


PAYOUT_KINDS = {
    "restored": Kind("Wallets to reconcile", watch.wallets_to_reconcile, _restored),
    "unmatched": Kind("Money that matches no payout", unmatched_open, _movement, _dismiss),
    "payout": Kind(
        "Payouts that failed or came back",
        lambda: _whole(watch.failed_payouts()),
        _failure,
        _retry,
        asks_why=False,
    ),
    "unconfirmed": Kind("Unconfirmed payouts", lambda: _whole(watch.silent_payouts()), _silence),
    "stuck": Kind("Payouts stuck at RazorpayX", stuck_transfers, _stuck),
    "account": Kind("Changed accounts", lambda: _whole(watch.payouts_to_redirect()), _new_account),
}
