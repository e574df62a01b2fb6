"""What the ledger says about money at Razorpay.

Checkout moves money from a payer to the holder of the Razorpay account, and never to the seller.
So a settled order has two entries: the usual payment, which uses up the wallet's authority and
credits the payee, and a collection, which is the money that really moved.
"""

from kernel.models import LedgerEntry, RailPayment
from kernel.models.ledger import payee_account, wallet_account
from kernel.orders.change import OrderChange

PAYERS = "outside:razorpay-payers"
COLLECTED = "rail:razorpay"
# Taken by Razorpay but paying for no order, and so owed back.
STRAY = "rail:razorpay-stray"


def settlement(change: OrderChange, payment: RailPayment) -> tuple[LedgerEntry, LedgerEntry]:
    order = change.order
    spent = change.entry(
        LedgerEntry.Kind.PAYMENT,
        debit=wallet_account(order.wallet_id),
        credit=payee_account(order.payee),
    )
    return spent, collection(change, payment)


def collection(change: OrderChange, payment: RailPayment) -> LedgerEntry:
    return change.entry(
        LedgerEntry.Kind.COLLECTION,
        debit=PAYERS,
        credit=_account_of(payment),
        amount=payment.amount,
        cause=payment.id,
        currency=payment.currency,
    )


def return_to_payer(
    change: OrderChange, payment: RailPayment, *, refund_id: str, amount: int
) -> LedgerEntry:
    return change.entry(
        LedgerEntry.Kind.RETURN,
        debit=_account_of(payment),
        credit=PAYERS,
        amount=amount,
        cause=refund_id,
        currency=payment.currency,
    )


def _account_of(payment: RailPayment) -> str:
    return COLLECTED if payment.fate == RailPayment.Fate.SETTLED else STRAY
