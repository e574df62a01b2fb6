"""A month of orders, refunds and a budget request, as a controller exports it."""

import csv
import io
from datetime import datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest
import time_machine

from agents.relay import offer_send
from kavach_site.console.common.display import list_url, url_of
from kavach_site.console.figures import Figures
from kavach_site.exports import purchases
from kernel.calendar import month_back
from kernel.models import Event, Mandate, Order, Wallet
from kernel.orders.receiving import order_receive
from kernel.orders.refunds import order_refund
from kernel.services.budget_requests import budget_request
from kernel.services.sellers import seller_add
from kernel.terms import OfferLine
from tests.console.reading import errors, listed, sheet, words
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.control import confirm
from tests.support.tampering import take_control

at = datetime.fromisoformat
JANUARY = ["--from", "2027-01-01", "--to", "2027-01-31"]
FIGURES = ("date", "title", "quantity", "net", "tax", "shipping", "gross")


def refund(order, **what):
    order_refund(actor=cast.operator(), order_id=order.id, reason="Agreed", **what)


@pytest.fixture
def month(db, settings):
    """January in Kolkata, with an order on each side of it, seen from February."""
    settings.KAVACH_TIME_ZONE = "Asia/Kolkata"
    with time_machine.travel(at("2026-12-31T18:29Z"), tick=False) as clock:
        coding = {"name": "Office", "cost_centre": "Facilities", "account": "6100"}
        bot = cast.buyer(budget=200_000, every="month", lifetime=timedelta(365), **coding)
        december = bot.buy(cast.product("Kettle", 30_00))

        clock.move_to(at("2026-12-31T18:30Z"))
        terms = {"email": "sales@example.com", "tax_rate": 18, "shipping": "5.00", "net_days": 30}
        seller_add(actor=cast.owner(), seller_id="acme", terms=terms | {"legal_name": "Acme Ltd"})
        paper = cast.product("Paper", 2_65, seller="acme")
        pens = cast.product("=2+2\nPens", 22, seller="acme")
        errand = bot.errand(requester="@Priya", reference="T-7")
        bot.search(errand, seller_id="acme")
        lines = [OfferLine(product_id=p.id, quantity=n) for p, n in [(paper, 10), (pens, 3)]]
        heard = offer_send(
            agent=bot.agent, errand_id=errand.id, seller_id="acme", lines=lines, message=""
        )
        supplies = bot.order(heard.quote)

        clock.move_to(at("2027-01-10T12:00Z"))
        refund(supplies, lines={paper.id: 2})
        clock.shift(timedelta(days=1))
        refund(december, amount=10_00)
        clock.shift(timedelta(days=1))
        dear = cast.product("Sofa", 2_100_00)
        assert bot.buy(dear).state == "REFUSED"
        more = {"mandate_id": bot.mandate.id, "budget": 50_000, "reason": "A sofa"}
        confirm(budget_request(agent=bot.agent, **more), cast.owner())
        sofa = cast.approve(bot.buy(dear))
        cast.wallet("play", sandbox=True)
        cast.buyer("toy", "play").buy(cast.product(seller="toys", sandbox=True))

        clock.move_to(at("2027-01-31T18:30Z"))
        bot.buy(cast.product("Lamp", 45_00))
        yield SimpleNamespace(bot=bot, supplies=supplies, sofa=sofa, spent=Decimal("2120.80"))


@pytest.fixture
def export(kavach, tmp_path):
    def run(*options):
        path = tmp_path / "out.csv"
        done = kavach("export", *options, "-o", path, "--json")
        text = path.read_bytes().decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text, newline=""))), done.json

    return run


def column(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_the_lines_reconcile_with_the_ledger_the_statement_and_the_dashboard(
    month, export, browse, monkeypatch
):
    monkeypatch.setattr(purchases, "_BATCH", 2)
    rows, report = export(*JANUARY)
    assert column(rows, *FIGURES) == [
        ("2027-01-01", "Paper", "10", "26.50", "4.77", "4.87", "36.14"),
        ("2027-01-01", "'=2+2 Pens", "3", "0.66", "0.12", "0.13", "0.91"),
        ("2027-01-10", "Paper", "-2", "-5.30", "-0.95", "0.00", "-6.25"),
        ("2027-01-11", "Kettle", "", "-10.00", "0.00", "0.00", "-10.00"),
        ("2027-01-12", "Sofa", "1", "2100.00", "0.00", "0.00", "2100.00"),
    ]
    about = ("cost_centre", "account", "requester", "reference", "approved_by")
    assert column(rows, *about)[0] == ("Facilities", "6100", "'@Priya", "T-7", "")
    assert rows[-1]["approved_by"] == "approver"
    assert sum(Decimal(row["gross"]) for row in rows) == month.spent
    assert [total["spent"] for total in report["totals"]] == [month.spent * 100]

    auditor, days = browse("auditor"), {"first": "2027-01-01", "last": "2027-01-31", "csv": ""}
    assert sheet(auditor.get("/admin/export/", days)) == rows
    statement = sheet(auditor.get(url_of(Wallet.objects.get(pk="main"), "statement"), days))
    assert statement[0]["date"] == "2027-01-01T00:00:00+05:30"
    assert Decimal(statement[0]["balance"]) - Decimal(statement[-1]["balance"]) == month.spent
    assert Figures(sandbox=False, days=month_back(1)).spend["USD"][0] == 37_05
    assert "Spent 2,120.80 USD" in words(auditor.get("/admin/?days=last-month"))
    assert "Spent 45.00 USD" in words(auditor.get("/admin/"))
    assert_books_agree()


def test_bills_for_xero_and_quickbooks(month, export, browse):
    codes = ["--tax-code", "GST 18%", "--untaxed-code", "None"]
    rows, _ = export(*JANUARY, "--format", "xero", *codes)
    assert len(rows[0]) == 26
    assert column(rows, "*Quantity", "*UnitAmount", "TaxAmount", "*TaxType")[:4] == [
        ("10", "2.65", "4.77", "GST 18%"),
        ("3", "0.22", "0.12", "GST 18%"),
        ("1", "5.00", "0.00", "None"),
        ("2", "-2.65", "-0.95", "GST 18%"),
    ]
    bill = ("*ContactName", "*InvoiceDate", "*DueDate", "*AccountCode", "TrackingOption1")
    assert column(rows, *bill)[0] == ("Acme Ltd", "01/01/2027", "31/01/2027", "6100", "Facilities")
    assert len({row["*InvoiceNumber"] for row in rows}) == 4
    figures = column(rows, "*Quantity", "*UnitAmount", "TaxAmount")
    assert sum(int(n) * Decimal(unit) + Decimal(tax) for n, unit, tax in figures) == month.spent

    rows, report = export(*JANUARY, "--format", "quickbooks", "--month-first")
    supplies, sofa = month.supplies.id[:21], month.sofa.id[:21]
    assert column(rows, "Bill no.", "Bill Date", "Line Amount") == [
        *((supplies, "01/01/2027", amount) for amount in ("31.27", "0.78", "5.00", "-6.25")),
        (sofa, "01/12/2027", "2100.00"),
    ]
    (warning,) = report["warnings"]
    assert warning.startswith("Refunds of 10.00 USD are for earlier bills")
    asked = {"first": "2027-01-01", "last": "2027-01-31", "format": "quickbooks", "csv": ""}
    auditor = browse("auditor")
    assert warning in words(auditor.get("/admin/export/", asked))
    assert len(sheet(auditor.get("/admin/export/", asked | {"warned": warning}))) == 5


def test_refunds_of_every_kind_add_up_and_a_damaged_order_still_counts(month, export):
    february = ["--from", "2027-02-01", "--to", "2027-02-28"]
    order_receive(actor=cast.operator(), order_id=month.supplies.id, close=True)
    refund(month.supplies, owed=True)
    refund(month.sofa)
    rows, _ = export(*february)
    back = [row for row in rows if row["order"] == month.supplies.id]
    assert sum(Decimal(row["gross"]) for row in back) == Decimal("-30.80")
    assert sum(Decimal(row["shipping"]) for row in back) == Decimal("-5.00")
    assert ("Sofa", "-1", "-2100.00") in column(rows, "title", "quantity", "gross")
    assert Order.objects.get(pk=month.sofa.pk).allowance.spent == 0
    assert_books_agree()

    take_control()
    Event.objects.filter(chain=f"order:{month.supplies.id}").delete()
    rows, _ = export(*JANUARY)
    assert "cannot be read" in rows[0]["title"]
    assert sum(Decimal(row["gross"]) for row in rows) == month.spent


def test_bad_requests_write_no_file(month, kavach, tmp_path, browse):
    for options, status, said in [
        (["--from", "01/02/2027", "--to", "2027-02-28"], 2, "--from"),
        (["--from", "2027-02-01", "--to", "2027-01-01"], 1, "before the first"),
        (["--from", "2027-02-01", "--to", "9999-12-31"], 1, "too far"),
        ([*JANUARY, "--wallet", "play"], 1, "sandbox"),
        ([*JANUARY, "--wallet", "nope"], 1, "no wallet"),
    ]:
        done = kavach("export", *options, "-o", tmp_path / "out.csv")
        assert (done.status, said in done.err) == (status, True), done.err
    assert "no folder" in kavach("export", *JANUARY, "-o", tmp_path / "no" / "out.csv").err
    assert list(tmp_path.iterdir()) == []
    page = browse("auditor").get("/admin/export/", {"last": "2020-01-01", "csv": ""})
    assert errors(page) == {"last": "The last day is before the first."}


def test_the_console_shows_budget_against_actual_and_finds_orders_by_coding(month, browse):
    owner = browse("owner")
    page = words(owner.get(url_of(Mandate.objects.get(name="Office")))).replace("USD ,", "USD,")
    assert "1 Feb to 28 Feb 2027 2% 45.00 USD spent, of 2,000.00 USD" in page
    assert "85% 2,130.80 USD spent, of 2,500.00 USD, with 500.00 USD added." in page
    assert "owner added 500.00 USD to the budget" in page
    assert "Budget against actual Office 2%" in words(owner.get("/admin/"))
    for term, count in [("facilities", 5), ("priya", 1), ("t-7", 1)]:
        assert len(listed(owner.get(list_url(Order, q=term)))) == count
    january = {"from": "2027-01-01", "to": "2027-01-31", "cost_centre": "Facilities"}
    assert len(listed(owner.get(list_url(Order, **january)))) == 3
