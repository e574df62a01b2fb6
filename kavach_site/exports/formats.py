"""The files: plain lines, and the bill imports of Xero and QuickBooks Online."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum

from kavach_site.exports.items import Item
from kavach_site.exports.purchases import Document, Purchases
from kavach_site.exports.spreadsheet import BYTE_ORDER_MARK, Row, csv_text
from kernel.money import format_amount, major_units
from kernel.text import printable


class Format(StrEnum):
    LINES = "lines"
    XERO = "xero"
    QUICKBOOKS = "quickbooks"


HEADERS = {
    Format.LINES: (
        "order,date,seller,title,quantity,net,tax,shipping,gross,currency,cost_centre,account,"
        "requester,approved_by,reference,kind,sku,purchase_order,wallet,mandate,entry"
    ),
    # Xero wants its template's headings unchanged.
    Format.XERO: (
        "*ContactName,EmailAddress,POAddressLine1,POAddressLine2,POAddressLine3,POAddressLine4,"
        "POCity,PORegion,POPostalCode,POCountry,*InvoiceNumber,*InvoiceDate,*DueDate,Total,"
        "InventoryItemCode,Description,*Quantity,*UnitAmount,*AccountCode,*TaxType,TaxAmount,"
        "TrackingName1,TrackingOption1,TrackingName2,TrackingOption2,Currency"
    ),
    Format.QUICKBOOKS: (
        "Bill no.,Supplier,Bill Date,Due Date,Memo,Account,Line Description,Line Amount,"
        "Line Tax Code,Currency"
    ),
}
# The most bills that each product advises for one file.
_ADVISED_BILLS = {Format.XERO: 500, Format.QUICKBOOKS: 100}
_QUICKBOOKS_NUMBER_LENGTH = 21
_XERO_TRACKING = "Cost centre"

Cells = dict[str, object]


@dataclass(frozen=True)
class Export:
    purchases: Purchases
    format: Format = Format.LINES
    # What only the company's own books know: their names for tax, and how they read a date.
    tax_code: str = ""
    untaxed_code: str = ""
    month_first: bool = False

    @property
    def filename(self) -> str:
        days = self.purchases.days
        return f"purchases-{days.first}-to-{days.last}-{self.format}.csv"

    def text(self) -> Iterator[str]:
        """The mark is for Excel. An importer could take it for part of the first heading."""
        mark = BYTE_ORDER_MARK if self.format == Format.LINES else ""
        return csv_text(HEADERS[self.format].split(","), self._rows(), mark=mark)

    def warnings(self) -> Iterator[str]:
        bills = sum(total.purchases for total in self.purchases.totals)
        if bills > _ADVISED_BILLS.get(self.format, bills):
            yield (
                f"There are {bills:,} bills, and at most {_ADVISED_BILLS[self.format]} are advised "
                "for one import. Export fewer days at a time."
            )
        if self.purchases.has_unallowed_charges:
            yield (
                "A shop took money on these days that was never allowed. No wallet was charged "
                "for it, so it is in the ledger's export and not in this file."
            )
        if self.format == Format.QUICKBOOKS:
            for total in self.purchases.refunds_of_earlier_bills:
                yield (
                    f"Refunds of {format_amount(total.refunded, total.currency)} are for earlier "
                    "bills, and are not in the file: QuickBooks imports no credits. Enter them as "
                    "supplier credits; the plain lines list them."
                )

    def _rows(self) -> Iterator[Row]:
        writers = {
            Format.LINES: self._lines,
            Format.XERO: self._xero,
            Format.QUICKBOOKS: self._quickbooks,
        }
        header = HEADERS[self.format].split(",")
        for cells in writers[self.format]():
            yield [cells.get(name, "") for name in header]

    def _lines(self) -> Iterator[Cells]:
        for document in self.purchases.documents():
            order = document.order
            shared = {
                "order": order.id,
                "date": document.day,
                "seller": order.seller_id,
                "currency": order.currency,
                "cost_centre": document.mandate.cost_centre,
                "account": document.mandate.account,
                "requester": order.errand.requester,
                "approved_by": ", ".join(order.decision.approved_by) if order.digest else "",
                "reference": order.errand.reference,
                "kind": "refund" if document.is_refund else "purchase",
                "purchase_order": order.purchase_order,
                "wallet": order.wallet_id,
                "mandate": order.mandate_id,
                "entry": document.entry.id,
            }
            for item in document.items:
                yield {
                    **shared,
                    "title": _one_line(item.title),
                    "sku": _one_line(item.sku),
                    "quantity": item.quantity,
                    "net": _amount(item.net, document),
                    "tax": _amount(item.tax, document),
                    "shipping": _amount(item.shipping, document),
                    "gross": _amount(item.gross, document),
                }

    def _xero(self) -> Iterator[Cells]:
        """Amounts exclude tax, as Xero takes `TaxAmount` only then. Negative is a credit note."""
        for document in self.purchases.documents():
            dated, due = self._dates(document)
            cost_centre = document.mandate.cost_centre
            for item in _billed(document):
                units = abs(item.quantity or 1)
                # Xero multiplies, so a unit price that is not whole would change the total.
                quantity = 1 if item.net % units else units
                yield {
                    "*ContactName": document.supplier,
                    "*InvoiceNumber": document.number,
                    "*InvoiceDate": dated,
                    "*DueDate": due,
                    "Description": f"{_description(item)} ({_memo(document)})",
                    "*Quantity": quantity,
                    "*UnitAmount": _amount(item.net // quantity, document),
                    "*AccountCode": document.mandate.account,
                    "*TaxType": self._tax_code(item),
                    "TaxAmount": _amount(item.tax, document),
                    "TrackingName1": _XERO_TRACKING if cost_centre else "",
                    "TrackingOption1": cost_centre,
                    "Currency": document.order.currency,
                }

    def _quickbooks(self) -> Iterator[Cells]:
        """Amounts include tax. No bill may be negative, so a refund is a line of its purchase."""
        for bill, refunds in self.purchases.bills_with_refunds():
            dated, due = self._dates(bill)
            for document in (bill, *refunds):
                lead = f"Refunded on {document.day}: " if document.is_refund else ""
                for item in _billed(document):
                    yield {
                        "Bill no.": bill.number[:_QUICKBOOKS_NUMBER_LENGTH],
                        "Supplier": bill.supplier,
                        "Bill Date": dated,
                        "Due Date": due,
                        "Memo": _memo(bill),
                        "Account": bill.mandate.account,
                        "Line Description": lead + _description(item),
                        "Line Amount": _amount(item.gross, bill),
                        "Line Tax Code": self._tax_code(item),
                        "Currency": bill.order.currency,
                    }

    def _dates(self, document: Document) -> tuple[str, str]:
        form = "%m/%d/%Y" if self.month_first else "%d/%m/%Y"
        credit = timedelta(days=0 if document.is_refund else document.seller.terms.net_days)
        return document.day.strftime(form), (document.day + credit).strftime(form)

    def _tax_code(self, item: Item) -> str:
        return self.tax_code if item.tax else self.untaxed_code


def _billed(document: Document) -> Iterator[Item]:
    """On a bill, shipping is a line of its own."""
    for item in document.items:
        if item.net or item.tax:
            yield Item(item.title, net=item.net, tax=item.tax, quantity=item.quantity)
    if shipping := sum(item.shipping for item in document.items):
        yield Item("Shipping", net=shipping)


def _description(item: Item) -> str:
    title = _one_line(item.title)
    return f"{abs(item.quantity)} x {title}" if item.quantity else title


def _memo(document: Document) -> str:
    order, errand = document.order, document.order.errand
    about = {
        "order": order.id,
        "purchase order": order.purchase_order,
        "cost centre": document.mandate.cost_centre,
        "for": errand.requester,
        "reference": errand.reference,
    }
    paid = ["already paid at the shop"] if order.outside and not document.is_refund else []
    return ", ".join([*paid, *(f"{label} {value}" for label, value in about.items() if value)])


def _amount(minor_units: int, document: Document) -> Decimal:
    return major_units(minor_units, document.order.currency)


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
