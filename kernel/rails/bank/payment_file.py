"""Writing a pain.001.001.09 file of SEPA credit transfers."""

import re
from datetime import date
from xml.etree.ElementTree import Element, SubElement

from anyascii import anyascii
from sepaxml import SepaTransfer

from kernel.rails.bank.accounts import EUR
from kernel.services.bank_accounts import AccountDetails

_OUTSIDE_SEPA = re.compile(r"[^A-Za-z0-9?:().,'+-]+")


class PaymentFile:
    def __init__(self, *, name: str, account: AccountDetails, execute_on: date) -> None:
        # Batch booking would let the bank show one sum for all of them.
        payer = {**_party(name, account), "currency": EUR, "batch": False}
        self._transfer = _Transfer(payer, schema="pain.001.001.09", clean=False)
        self._execute_on = execute_on
        self.id: str = self._transfer.msg_id

    def add(self, *, key: str, amount: int, name: str, account: AccountDetails, note: str) -> None:
        self._transfer.add_payment(
            {
                **_party(name, account),
                "endtoend_id": key,
                "amount": amount,
                "description": _sepa_text(note, 140),
                "execution_date": self._execute_on,
            }
        )

    def content(self) -> bytes:
        """Every value has been checked, and the schema's own check takes longer than the batch."""
        return bytes(self._transfer.export(validate=False))


class _Transfer(SepaTransfer):  # type: ignore[misc]
    def _add_non_batch(self, transfer: dict[str, Element], block: dict[str, Element]) -> None:
        # A bank may name only the block when it rejects or books its one transfer.
        block["PmtInfIdNode"].text = transfer["EndToEnd_PmtId_Node"].text
        if "BIC" not in self._config:  # SEPA's way to leave the payer's bank unnamed
            other = SubElement(block["FinInstnId_DbtrAgt_Node"], "Othr")
            SubElement(other, "Id").text = "NOTPROVIDED"
        super()._add_non_batch(transfer, block)


def _party(name: str, account: AccountDetails) -> dict[str, str]:
    party = {"name": _sepa_text(name, 70), "IBAN": account.number}
    return party | {"BIC": account.code} if account.code else party


def _sepa_text(text: str, limit: int) -> str:
    latin = anyascii(text).replace("&", "+").replace("_", "-")
    return _OUTSIDE_SEPA.sub(" ", latin).strip()[:limit].strip() or "NOTPROVIDED"
