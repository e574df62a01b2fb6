"""The supplier's remittance note, and what operators must hear about payouts."""

from django.conf import settings
from django.db.models import Count, Max, QuerySet
from django.template.loader import render_to_string

from approvals.models import Delivery, Said
from approvals.notify.alerts import alert_key, staff_alert
from approvals.notify.messages import Message
from kernel.models import Heartbeat, Order, Payout, UnmatchedPayment
from kernel.money import format_amount
from kernel.orders.payout_holds import RESTORE
from kernel.orders.rails import payout_rail
from kernel.services import payout_watch as watch
from kernel.services.reconciliation import unmatched_open

REMITTANCE = "remittance"


def remittance(order: Order, attempt_key: str) -> list[Delivery]:
    """Like a purchase order, it tells nothing of the agent, the mandate or a budget."""
    terms = order.seller.account.terms
    attempt = order.payout.attempts.filter(pk=attempt_key, state=Payout.State.PAID).first()
    if order.sandbox or attempt is None or not terms.email:
        return []
    amount = format_amount(attempt.amount, order.currency)
    buyer = f" from {settings.KAVACH_COMPANY}" if settings.KAVACH_COMPANY else ""
    number = order.purchase_order or order.id
    subject = f"Remittance advice{buyer}: {amount} for {number}"
    context = {
        "subject": subject,
        "to": order.seller.account.legal_name,
        "order": order,
        "attempt": attempt,
        "deducted": order.total - attempt.amount,
        "returned": order.payout.attempts.filter(state=Payout.State.RETURNED).last(),
        "test_mode": payout_rail(order.payout.method).test_mode(order.payout),
    }
    text = render_to_string("mail/remittance.txt", context)
    return Message(REMITTANCE, subject, "", {}, order.id).by_mail([terms.email], text)


def remittance_withdraw(order: Order) -> None:
    Delivery.objects.filter(order=order, event=REMITTANCE).withdraw()


def alert_on_payouts() -> None:
    """One alert for all that is new of a kind on a wallet, since a bank can reject thousands."""
    new_account = "order__seller__account__bank_account_id"
    subjects = {
        **_newest(watch.failed_payouts(), "Payouts failed or came back"),
        **_newest(watch.silent_payouts(), "Payouts were sent, and nothing has been heard"),
        **_newest(watch.payouts_to_redirect(), "Payouts wait for a choice of account", new_account),
        **_newest(unmatched_open(), "Money matches no payout", at="created_at"),
    }
    for wallet in watch.wallets_to_reconcile():
        key = f"restored:{wallet.id}:{Heartbeat.objects.get(name=RESTORE).at}"
        subjects[key] = f"Payouts from wallet {wallet.id} wait until it is reconciled"
    said = Said.objects.in_bulk([alert_key(key) for key in subjects])
    for key, subject in subjects.items():
        if alert_key(key) not in said:
            text = f"{subject}.\n{settings.KAVACH_BASE_URL}/admin/attention/"
            staff_alert(key=key, subject=subject, text=text)


def _newest(
    rows: QuerySet[Payout] | QuerySet[UnmatchedPayment], what: str, *by: str, at: str = "changed_at"
) -> dict[str, str]:
    """Subjects, by keys that change when a later row joins them."""
    groups = rows.order_by().values_list("wallet_id", *by).annotate(Max(at), Count("pk"))
    return {
        ":".join(map(str, [what, wallet, *newest])): f"{what}: {count:,} on wallet {wallet}"
        for wallet, *newest, count in groups
    }
