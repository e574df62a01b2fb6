"""Checking, storing and reading back the numbers of bank accounts."""

import hashlib
import re

from stdnum import bic as bics
from stdnum import iban as ibans
from stdnum.exceptions import InvalidChecksum, ValidationError

from kernel.errors import InvalidError, UnavailableError
from kernel.formats.events import canonical
from kernel.keys import keyring
from kernel.models import BankAccount
from kernel.services.encryption import secret_decrypt, secret_encrypt
from kernel.terms import Record

Kind = BankAccount.Kind


class AccountDetails(Record):
    kind: Kind
    # An IBAN, an account number or a UPI address.
    number: str
    # A BIC or an IFSC.
    code: str = ""

    @property
    def id(self) -> str:
        key = keyring().subkey("accounts")
        digest = hashlib.blake2b(canonical(self).encode(), key=key, digest_size=16)
        return f"acc_{digest.hexdigest()}"

    @property
    def masked(self) -> str:
        if self.kind == Kind.UPI:
            name, _, bank = self.number.partition("@")
            return f"{name[: min(2, len(name) // 2)]}••••@{bank}"
        start = {Kind.IBAN: self.number[:2], Kind.IFSC: self.code}.get(self.kind, "")
        return f"{start} ••••{self.number[-min(4, len(self.number) // 2) :]}".strip()


def account_stated(
    *,
    iban: str | None = None,
    bic: str | None = None,
    account_number: str | None = None,
    ifsc: str | None = None,
    upi: str | None = None,
) -> AccountDetails | None:
    """The account that these name, or None if they name none."""
    if len([each for each in (iban or bic, account_number or ifsc, upi) if each]) > 1:
        raise InvalidError(
            "several_accounts",
            "Give one account: an IBAN, an account number with its IFSC, or a UPI address.",
        )
    if iban or bic:
        return iban_account(iban or "", bic or "")
    if account_number or ifsc:
        number = _matching("account_number", account_number, r"[A-Z0-9]{5,35}", "5 to 35 digits")
        code = _matching("ifsc", ifsc, r"[A-Z]{4}0[A-Z0-9]{6}", "11 characters, like HDFC0000053")
        return AccountDetails(kind=Kind.IFSC, number=number, code=code)
    if upi:
        address = _matching("upi", upi, r"[A-Z0-9._-]{1,64}@[A-Z][A-Z0-9]{1,34}", "like name@bank")
        return AccountDetails(kind=Kind.UPI, number=address.lower())
    return None


def iban_account(iban: str, bic: str = "", *, param: str = "iban") -> AccountDetails:
    try:
        number = ibans.validate(iban)
    except InvalidChecksum:
        message = "The IBAN's check digits are wrong; look for a mistyped character."
        raise InvalidError("invalid_iban", message, param) from None
    except ValidationError:
        message = "Give an IBAN: a country's two letters, then as many characters as it uses."
        raise InvalidError("invalid_iban", message, param) from None
    if bic and not bics.is_valid(bic):
        raise InvalidError("invalid_bic", "A BIC has 8 or 11 characters, like DEUTDEFF.", "bic")
    return AccountDetails(kind=Kind.IBAN, number=number, code=bics.compact(bic))


def razorpayx_account(number: str) -> AccountDetails:
    number = _matching("from_account", number, r"[A-Z0-9]{5,35}", "5 to 35 digits")
    return AccountDetails(kind=Kind.RAZORPAYX, number=number)


def account_store(details: AccountDetails) -> BankAccount:
    account = BankAccount(
        id=details.id,
        kind=details.kind,
        masked=details.masked,
        encrypted=secret_encrypt(canonical(details)),
    )
    BankAccount.objects.bulk_create([account], ignore_conflicts=True)
    return account


def account_details(account: BankAccount) -> AccountDetails:
    """For a payment, and never for a page or a log."""
    text = secret_decrypt(account.encrypted)
    details = AccountDetails.model_validate_json(text) if text else None
    # The id is what the log holds, so another account's ciphertext cannot be put in its row.
    if details is None or details.id != account.id:
        raise UnavailableError(
            "account_unreadable",
            f"The record of account {account.id} was altered; pay nothing to it.",
        )
    return details


def account_record(account: BankAccount | None) -> dict[str, str] | None:
    """As the log and every reply state it."""
    return {"id": account.id, "kind": account.kind, "masked": account.masked} if account else None


def _matching(param: str, text: str | None, pattern: str, shape: str) -> str:
    compact = "".join((text or "").split()).upper()
    if not re.fullmatch(pattern, compact):
        label = {"ifsc": "IFSC", "upi": "UPI address"}.get(param, "account number")
        raise InvalidError(f"invalid_{param}", f"Give the {label}: {shape}.", param)
    return compact
