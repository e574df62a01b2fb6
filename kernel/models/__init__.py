"""The kernel's tables. Anyone may read them; only the kernel's services write them."""

from kernel.models.accounts import BankAccount
from kernel.models.addresses import Address
from kernel.models.audit import Checkpoint, Event, Leaf, UnsealedHead
from kernel.models.bank import BankEntry, BankStatement, PayoutBatch, PayoutFile
from kernel.models.cards import Card, CardAuthorization, CardTransaction
from kernel.models.changes import ChangeRequest, Control, Delegation, Effect
from kernel.models.connections import Assignment, Connection
from kernel.models.errands import Candidate, Errand, Exchange, Quote
from kernel.models.fulfilments import Fulfilment
from kernel.models.ledger import Hold, LedgerEntry, Refund
from kernel.models.mandates import Mandate, Period
from kernel.models.operations import Heartbeat, Installation
from kernel.models.orders import Answer, Notice, Order, OrderLine, State
from kernel.models.parties import Agent, PersonToken, SellerAccount
from kernel.models.payouts import Payout, PayoutAttempt, UnmatchedPayment
from kernel.models.people import Identity, SecondFactor
from kernel.models.rails import RailIncident, RailOrder, RailPayment
from kernel.models.razorpayx import RazorpayxTransfer
from kernel.models.wallets import Currency, PolicyRevision, Wallet

__all__ = [
    "Address",
    "Agent",
    "Answer",
    "Assignment",
    "BankAccount",
    "BankEntry",
    "BankStatement",
    "Candidate",
    "Card",
    "CardAuthorization",
    "CardTransaction",
    "ChangeRequest",
    "Checkpoint",
    "Connection",
    "Control",
    "Currency",
    "Delegation",
    "Effect",
    "Errand",
    "Event",
    "Exchange",
    "Fulfilment",
    "Heartbeat",
    "Hold",
    "Identity",
    "Installation",
    "Leaf",
    "LedgerEntry",
    "Mandate",
    "Notice",
    "Order",
    "OrderLine",
    "Payout",
    "PayoutAttempt",
    "PayoutBatch",
    "PayoutFile",
    "Period",
    "PersonToken",
    "PolicyRevision",
    "Quote",
    "RailIncident",
    "RailOrder",
    "RailPayment",
    "RazorpayxTransfer",
    "Refund",
    "SecondFactor",
    "SellerAccount",
    "State",
    "UnmatchedPayment",
    "UnsealedHead",
    "Wallet",
]
