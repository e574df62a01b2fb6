"""Reading a bank's XML, which is untrusted: pain.002, camt.052, camt.053, camt.054 and pacs.004.

Namespaces are dropped, since the few elements that matter are alike in every version.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time
from decimal import Decimal
from io import BytesIO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from kernel.errors import InvalidError
from kernel.rails.bank.accounts import EUR
from kernel.rails.bank.messages import (
    AccountReport,
    BankFile,
    Coverage,
    Entry,
    Status,
    StatusReport,
)
from kernel.text import printable

MAX_BYTES = 50 * 2**20
_MAX_DEPTH = 40
# Of elements, or of attributes. A statement's entries are let go one by one, and do not add up.
_MAX_HELD = 500_000
_AMOUNT = re.compile(r"\+?([0-9]{1,16}(\.[0-9]{0,5})?|\.[0-9]{1,5})")
_REPORTS = {"BkToCstmrStmt": "Stmt", "BkToCstmrDbtCdtNtfctn": "Ntfctn", "BkToCstmrAcctRpt": "Rpt"}
_NO_REFERENCE = ("", "NONREF", "NOTPROVIDED")


def bank_file_read(content: bytes) -> BankFile:
    if len(content) > MAX_BYTES:
        raise _refusal(f"is over the limit of {MAX_BYTES // 2**20} MB")
    if content.startswith(b"PK"):
        raise _refusal("is a zip archive; unpack it and import the XML files inside")
    file = BankFile()
    entries: list[Entry] = []
    moved = 0
    for parent, element in _elements(content):
        if element.tag == "Ntry":
            entries += _entries(element)
            moved += _signed(element) if _status(element) == "BOOK" else 0
        elif element.tag == _REPORTS.get(parent.tag):
            coverage = _coverage(element, parent, moved) if element.tag == "Stmt" else None
            file.accounts.append(AccountReport(_iban(element, "Acct"), entries, coverage))
            entries, moved = [], 0
        elif element.tag == "CstmrPmtStsRpt":
            file.statuses.append(_status_report(element))
        elif element.tag == "PmtRtr":
            file.accounts += _returns(element)
        elif element.tag == "CstmrCdtTrfInitn":
            raise _refusal("is a payment file, which goes to the bank; import the bank's answer")
    if not (file.statuses or file.accounts):
        raise _refusal("is not a pain.002, camt.052, camt.053, camt.054 or pacs.004 message")
    return file


def _elements(content: bytes) -> Iterator[tuple[Element, Element]]:
    """Each element as it ends, after its parent."""
    if content.count(b"=") > _MAX_HELD:
        raise _refusal(f"has over {_MAX_HELD:,} attributes")
    path, held = [Element("")], 0
    for event, element in _events(content):
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]
            path.append(element)
            held += 1
            if len(path) > _MAX_DEPTH or held > _MAX_HELD:
                raise _refusal(f"nests over {_MAX_DEPTH} deep or has over {_MAX_HELD:,} elements")
            continue
        path.pop()
        yield path[-1], element
        if element.tag == "Ntry":
            held -= len(list(element.iter())) - 1
            element.clear()


def _events(content: bytes) -> Iterator[tuple[str, Element]]:
    try:
        yield from iterparse(BytesIO(content.lstrip()), ("start", "end"), forbid_dtd=True)
    except DefusedXmlException:
        raise _refusal("has a DTD or entities, which no bank's file has") from None
    except (ParseError, LookupError, ValueError) as error:
        raise _refusal(f"is not XML, or was cut short ({str(error)[:100]})") from None


def _entries(booking: Element) -> Iterator[Entry]:
    """A booking is one transfer, or the sum of those that it lists."""
    transfers = booking.findall("NtryDtls/TxDtls") or [Element("TxDtls")]
    booked, alone = _cents(booking, "Amt"), len(transfers) == 1
    day = _moment(booking, "BookgDt/Dt", "BookgDt/DtTm", "ValDt/Dt", "ValDt/DtTm")
    block = _text(booking, "NtryDtls/Btch/PmtInfId") if alone else ""
    for each in transfers:
        own = _cents(each, "Amt", "AmtDtls/TxAmt/Amt", "AmtDtls/InstdAmt/Amt")
        amount, currency = (booked if alone else own) or (0, EUR)
        references = _text(each, "Refs/AcctSvcrRef"), _text(booking, "AcctSvcrRef")
        yield Entry(
            key=(_text(each, "Refs/EndToEndId", "Refs/PmtInfId") or block).lower(),
            batch_id=_text(each, "Refs/MsgId") or _text(booking, "NtryDtls/Btch/MsgId"),
            debit=_is_debit(booking if alone or each.find("CdtDbtInd") is None else each),
            amount=amount,
            currency=currency,
            booked=_status(booking) == "BOOK",
            booked_on=day.date() if day else None,
            references=tuple(filter(None, references)),
            payee_iban=_iban(each, "RltdPties/CdtrAcct"),
            reason=_text(each, "RtrInf/Rsn/Cd"),
        )


def _coverage(statement: Element, message: Element, moved: int) -> Coverage | None:
    balances = {_text(each, "Tp/CdOrPrtry/Cd"): each for each in statement.findall("Bal")}
    first, last = balances.get("OPBD", balances.get("PRCD")), balances.get("CLBD")
    if any(amount.get("Ccy") != EUR for amount in statement.iterfind("Bal/Amt")):
        return None  # another currency's side of the same IBAN
    written = _moment(statement, "CreDtTm") or _moment(message, "GrpHdr/CreDtTm")
    if written is None:
        raise _refusal("has a statement that does not say when it was made")
    closed = None if last is None else _moment(last, "Dt/Dt", "Dt/DtTm")
    day = (closed or written).date()
    opening, closing = (None if each is None else _signed(each) for each in (first, last))
    unexplained = 0 if opening is None or closing is None else closing - opening - moved
    if abs(unexplained) >= 2**63:
        raise _refusal("has entries that add up to more than any account holds")
    ends_at = _moment(statement, "FrToDt/ToDtTm") or datetime.combine(day, time.max, UTC)
    return Coverage(
        name=_text(statement, "Id"),
        number=_number(statement, "ElctrncSeqNb", "LglSeqNb"),
        page=_number(statement, "StmtPgntn/PgNb") or _number(message, "GrpHdr/MsgPgntn/PgNb") or 1,
        starts_at=_moment(statement, "FrToDt/FrDtTm") or datetime.combine(day, time.min, UTC),
        ends_at=min(ends_at, written),
        opening=opening,
        closing=closing,
        unexplained=unexplained,
    )


def _status_report(report: Element) -> StatusReport:
    group = report.find("OrgnlGrpInfAndSts")
    if group is None:
        raise _refusal("is a status report that names no payment file")
    of_file, by_key = _stated(group, "GrpSts", Status("", ())), {}
    for block in report.findall("OrgnlPmtInfAndSts"):
        of_block = _stated(block, "PmtInfSts", of_file)
        for each in block.findall("TxInfAndSts") or [Element("TxInfAndSts")]:
            key = _text(each, "OrgnlEndToEndId") or _text(block, "OrgnlPmtInfId")
            by_key[key.lower()] = _stated(each, "TxSts", of_block)
    return StatusReport(_text(group, "OrgnlMsgId"), of_file, by_key)


def _stated(element: Element, tag: str, above: Status) -> Status:
    """What a level leaves unsaid, the one above says for it."""
    reasons = [_text(each, "Cd", "Prtry") for each in element.findall("StsRsnInf/Rsn")]
    return Status(_text(element, tag) or above.code, (*reasons, *above.reasons[:10]))


def _returns(message: Element) -> Iterator[AccountReport]:
    by_iban: dict[str, list[Entry]] = {}
    for each in message.findall("TxInf"):
        if (returned := _cents(each, "RtrdIntrBkSttlmAmt")) is None:
            raise _refusal("has a return without an amount")
        by_iban.setdefault(_iban(each, "OrgnlTxRef/DbtrAcct"), []).append(
            Entry(
                key=_text(each, "OrgnlEndToEndId").lower(),
                batch_id="",
                debit=False,
                amount=returned[0],
                currency=returned[1],
                reason=_text(each, "RtrRsnInf/Rsn/Cd"),
            )
        )
    return (AccountReport(iban or None, entries) for iban, entries in by_iban.items())


def _status(booking: Element) -> str:
    if not (status := _text(booking, "Sts/Cd", "Sts/Prtry", "Sts")):
        raise _refusal("has an entry that does not say whether it is booked")
    return status


def _is_debit(element: Element) -> bool:
    if (side := _text(element, "CdtDbtInd")) not in ("DBIT", "CRDT"):
        raise _refusal("has an amount that is neither a debit nor a credit")
    return side == "DBIT"


def _signed(element: Element) -> int:
    if (amount := _cents(element, "Amt")) is None:
        raise _refusal("has an entry or a balance without an amount")
    return -amount[0] if _is_debit(element) else amount[0]


def _cents(element: Element, *paths: str) -> tuple[int, str] | None:
    for found in (each for path in paths for each in element.findall(path)):
        text, currency = (found.text or "").strip(), found.get("Ccy", "")
        if not _AMOUNT.fullmatch(text) or (currency == EUR and Decimal(text) * 100 % 1):
            raise _refusal(f"has {text[:30]!r} where an amount such as 150.00 belongs")
        return int(Decimal(text) * 100), currency
    return None


def _moment(element: Element, *paths: str) -> datetime | None:
    if not (text := _text(element, *paths)):
        return None
    try:
        # A date may carry a zone, which `fromisoformat` would take for a time.
        moment = datetime.fromisoformat(text if "T" in text else text[:10])
    except ValueError:
        moment = None
    if moment is None or not 1970 <= moment.year < 9999:
        raise _refusal(f"has {text!r} where a date such as 2027-01-31 belongs")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _number(element: Element, *paths: str) -> int | None:
    text = _text(element, *paths)
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else None


def _iban(element: Element, account: str) -> str:
    return "".join((element.findtext(f"{account}/Id/IBAN") or "").split()).upper()[:34]


def _text(element: Element, *paths: str) -> str:
    """The first that is given. No code or reference in the standard is over 35 characters."""
    for path in paths:
        if (text := (element.findtext(path) or "").strip()) not in _NO_REFERENCE:
            return printable(text[:35])
    return ""


def _refusal(fault: str) -> InvalidError:
    return InvalidError("invalid_bank_file", f"The file {fault}. Nothing was imported.", "file")
