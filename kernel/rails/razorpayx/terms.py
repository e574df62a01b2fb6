"""What RazorpayX is asked to pay, within the limits of its fields and of India's networks."""

import re
import unicodedata

from kernel.errors import InvalidError
from kernel.models import BankAccount, Payout
from kernel.money import format_amount
from kernel.rails.razorpay.config import CURRENCY
from kernel.rails.razorpayx.entities import ACCOUNT_NOTE

_LAKH = 100_000_00
UPI_LIMIT = _LAKH
IMPS_LIMIT = 5 * _LAKH


def payout_request(payout: Payout, *, fund_account_id: str, mode: str) -> dict[str, object]:
    """The body, less the paying account's number, which is never stored in clear."""
    return {
        "fund_account_id": fund_account_id,
        "amount": payout.amount,
        "currency": CURRENCY,
        "mode": mode,
        "purpose": "vendor bill",
        # A queued payout could leave months later, whatever had been frozen since.
        "queue_if_low_balance": False,
        "notes": {"kavach_order": payout.order_id, ACCOUNT_NOTE: payout.account_id},
    }


def transfer_mode(kind: str, amount: int, *, imps_failed: bool = False) -> str:
    if kind != BankAccount.Kind.UPI:
        if amount > IMPS_LIMIT:
            return "RTGS"
        return "NEFT" if imps_failed else "IMPS"
    if amount > UPI_LIMIT:
        most = format_amount(UPI_LIMIT, CURRENCY)
        message = f"UPI carries at most {most}. Give the seller an account number and an IFSC."
        raise InvalidError("rail_amount", message)
    return "UPI"


def contact_name(payee: str) -> str:
    """3 to 50 characters of the few that RazorpayX takes, ending in a letter or a digit."""
    unaccented = unicodedata.normalize("NFKD", payee).encode("ascii", "ignore").decode()
    name = " ".join(re.findall(r"[A-Za-z0-9]+", unaccented))[:50].strip()
    return name if len(name) >= 3 else f"Supplier {name}".strip()
