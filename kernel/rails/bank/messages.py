"""What a bank's file says, whichever message and version it came in. Amounts are in cents."""

from dataclasses import dataclass, field
from datetime import date, datetime

# The ISO 20022 reasons that a payer commonly meets.
_REASONS = {
    "AC01": "the account number is wrong",
    "AC03": "the supplier's account number is wrong",
    "AC04": "the account is closed",
    "AC06": "the account is blocked",
    "AG01": "the account does not take such transfers",
    "AM04": "the paying account has too little money",
    "AM05": "the bank takes it for a duplicate",
    "BE01": "the name does not match the account",
    "DT01": "the date is not acceptable",
    "DUPL": "the bank has had this file before",
    "FF01": "the file is malformed",
    "MD07": "the account's holder has died",
    "MS02": "the supplier refused it",
    "MS03": "the bank gives no reason",
    "RC01": "the supplier's bank is unknown",
    "RR04": "a regulation forbids it",
}
_DUPLICATE = {"AM05", "DUPL", "DU01", "DU02", "DU03", "DU04", "DU05"}
_ACCEPTED = {"ACCC", "ACCP", "ACFC", "ACSC", "ACSP", "ACWC", "ACWP", "PART"}


def reason_worded(code: str) -> str:
    """The bank's free text is never kept, since it quotes account numbers."""
    return f"{_REASONS[code]} ({code})" if code in _REASONS else f"reason {code or 'not given'}"


@dataclass(frozen=True, slots=True)
class Entry:
    """One transfer out of an account or into it."""

    # The `EndToEndId`, and the `MsgId` of the file that asked for it. Either may be empty.
    key: str
    batch_id: str
    debit: bool
    amount: int
    currency: str
    # False while it is pending.
    booked: bool = True
    booked_on: date | None = None
    # The bank's own, for the transfer and then for the booking that holds it.
    references: tuple[str, ...] = ()
    payee_iban: str = ""
    reason: str = ""

    @property
    def reference(self) -> str:
        return self.references[0] if self.references else ""


@dataclass(frozen=True)
class Coverage:
    """What a statement covers."""

    name: str
    number: int | None
    page: int
    starts_at: datetime
    ends_at: datetime
    opening: int | None
    closing: int | None
    unexplained: int


@dataclass(frozen=True)
class AccountReport:
    """A statement, which has coverage, or a notice or a return, which has none."""

    # None in a return that does not say whose account it is for.
    iban: str | None
    entries: list[Entry]
    coverage: Coverage | None = None


@dataclass(frozen=True, slots=True)
class Status:
    code: str
    reasons: tuple[str, ...]

    @property
    def duplicate(self) -> bool:
        """It is the second copy that was refused. The first stands."""
        return not _DUPLICATE.isdisjoint(self.reasons)

    @property
    def rejected(self) -> bool:
        return self.code in ("RJCT", "CANC") and not self.duplicate

    @property
    def accepted(self) -> bool:
        return self.code in _ACCEPTED

    @property
    def reason(self) -> str:
        return reason_worded(self.reasons[0] if self.reasons else "")


@dataclass(frozen=True)
class StatusReport:
    batch_id: str
    of_file: Status
    by_key: dict[str, Status]


@dataclass
class BankFile:
    statuses: list[StatusReport] = field(default_factory=list)
    accounts: list[AccountReport] = field(default_factory=list)
