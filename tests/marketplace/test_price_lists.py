from decimal import Decimal
from pathlib import Path

import pytest

from tests.marketplace.reading import read, reasons, refusal, values

LISTS = Path(__file__).parent / "price_lists"


def sample(name):
    return (LISTS / f"{name}.csv").read_bytes()


def ladders(catalog):
    return [
        [(item.min_quantity, item.price), *(tuple(each.values()) for each in item.breaks)]
        for item in catalog.items
    ]


def test_rows_of_quantity_breaks_are_one_product():
    catalog = read(sample("quantity_breaks"))
    assert ladders(catalog) == [[(1, 650), (50, 520), (500, 410)], [(1, 60)]]
    assert not catalog.skipped


@pytest.mark.parametrize(
    "content",
    [
        "SKU,Name,MOQ,Price\nA,Pen,50,5.20\nA,Pen,1,6.50\n",
        "SKU,Name,Min Qty,Price\nA,Pen,1-49,6.50\n,,50+,5.20\n",
        "SKU,Name,From Qty,To Qty,Price\nA,Pen,,49,6.50\nA,Pen,50,,5.20\n",
        "SKU,Name,Price,Price 50+\nA,Pen,6.50,5.20\n",
        "SKU,Name,Price,10-49,50+\nA,Pen,6.50,,5.20\n",
        "Artikelnummer;Bezeichnung;Preis;Preis ab 50\nA;Stift;6,50;5,20\n",
    ],
)
def test_breaks_in_other_layouts(content):
    assert ladders(read(content)) == [[(1, 650), (50, 520)]]


def test_other_goods_under_one_sku_are_no_break_and_a_rising_price_is_skipped():
    colours = "SKU,Name,Colour,MOQ,Price\nA,Pen,red,1,6.50\nA,Pen,blue,50,5.20\n"
    assert ladders(read(colours)) == [[(1, 650)], [(50, 520)]]
    lots = read("SKU,Name,MOQ,Price\nA,Pen,1,6.50\nA,Pen,10,55.00\n")
    assert not lots.items
    assert "higher price" in reasons(lots)[3]


def test_a_price_for_a_hundred_keeps_its_unit():
    catalog = read(sample("price_per_hundred"))
    assert values(catalog, "sku", "title", "price", "unit")[::2] == [
        ("W-6", "Washer M6", 340, "100 pcs"),
        ("C-3", "Cable 3x1.5", 8900, "100 m"),
    ]
    counted = read("Name,Price,Price unit,MOQ,Stock\nNut,5.10,100,500,1250\n")
    assert values(counted, "unit", "min_quantity", "stock") == [("100 pieces", 5, 12)]


def test_a_product_once_titled_by_its_code_keeps_its_key():
    old = read(sample("price_per_hundred"), columns={"title": "Article"})
    assert values(old, "title")[0] == "W-6"
    assert values(old, "key") == values(read(sample("price_per_hundred")), "key")
    assert values(read("Item,Description,Price\nStapler,For 20 sheets,4.00\n"), "title") == [
        "Stapler"
    ]


def test_between_a_case_and_a_unit_price_it_asks():
    content = sample("case_and_unit_price")
    assert "'Case Price' or 'Unit Price'" in refusal(content)
    by_case, by_cup = (read(content, columns={"price": f"{n} Price"}) for n in ("Case", "Unit"))
    assert values(by_case, "sku", "title", "price", "unit")[0] == (
        "100",
        "Paper cups 12 oz",
        6200,
        "case of 20/50",
    )
    assert values(by_cup, "price", "unit")[0] == (6, "")


@pytest.mark.parametrize(
    ("content", "options", "price"),
    [
        (sample("list_less_discount"), {}, 3000),
        ("Name,List price,Discount amount\nBolt,40.00,2.50\n", {}, 3750),
        ("Name,List price,Discount\nBolt,0.99,25%\n", {}, 74),
        ("Name,Net price,Discount %\nBolt,30.00,25\n", {}, 3000),
        ("Name,MRP,Price,Discount\nBolt,40.00,30.00,25% off\n", {}, 3000),
        ("Name,Price,Discount\nBolt,40.00,0\n", {}, 4000),
        ("Name,Price,Discount\nBolt,40.00,25\n", {"columns": {"discount": "Discount"}}, 3000),
        ("Name,Price,Discount\nBolt,40.00,25\n", {"ignore": ["Discount"]}, 4000),
    ],
)
def test_a_discount_is_taken_off_once(content, options, price):
    assert read(content, **options).items[0].price == price


def test_tax_rates():
    assert values(read(sample("gst_rates"), currency="INR"), "tax_rate") == [18, 18, 18]
    rates = read("Name;Price incl. VAT;VAT %\nA;1,00;5,5\nB;1,00;\nC;1,00;exempt\nD;1,00;S\n")
    assert values(rates, "tax_rate") == [Decimal("5.5"), None, 0]
    assert values(rates, "price_includes_tax") == [True] * 3
    assert "not a percentage" in reasons(rates)[5]
    assert values(read("Name,Price,Taxable\nA,1.00,no\nB,1.00,yes\n"), "tax_rate") == [0, None]


def test_magento_and_prestashop():
    magento = read(sample("magento_style"))
    assert values(magento, "sku", "price", "stock") == [
        ("ST-1", 1400, 100),
        ("ST-3", 2100, 100),
        ("ST-4", 2500, 0),
    ]
    presta = read(sample("prestashop_style"), currency="EUR")
    assert ladders(presta) == [[(1, 10000)], [(6, 600)]]
    assert "Tax rules ID" in presta.notes[0]


def test_rows_that_are_off_sale():
    content = "Name,Price,Status,Discontinued\nA,1,Obsolete,\nB,1,,x\nC,1,Out of stock,no\nD,1,,\n"
    assert values(read(content), "title", "stock") == [("C", 0), ("D", None)]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Discount %", "25"),
        ("Discount 2", "5%"),
        ("GST", "18"),
        ("CGST %", "9"),
        ("Tax amount", "1.20"),
        ("VAT included", "yes"),
        ("Bottle deposit", "0.25"),
        ("Kupferzuschlag", "3.10"),
        ("Shipping", "4.95"),
        ("Tier 1 price", "8.00"),
        ("Min order value", "50"),
        ("Valid until", "2020-01-01"),
        ("Lifecycle", "EOL"),
    ],
)
def test_a_column_that_may_bear_on_the_sale_is_asked_about(header, cell):
    content = f"Name,Price,{header}\nPen,10.00,{cell}\n"
    assert repr(header) in refusal(content).partition("Columns found")[0]
    assert values(read(content, ignore=[header]), "price") == [1000]
    assert values(read(f"Name,Price,{header}\nPen,10.00,\n"), "price") == [1000]


def test_flags_that_a_spreadsheet_saved_as_decimals():
    assert values(read("Name,Price,Active\nA,1,0.0\nB,1,1.0\nC,1,0E+00\n"), "title") == ["B"]
    assert values(read("Name,Price,product_online\nA,1,2.0\nB,1,1.0\n"), "title") == ["B"]


def test_other_doubts():
    assert "'List Price' or 'Trade'" in refusal("Name,List Price,Trade\nPen,1.00,0.70\n")
    assert "min_quantity=" in refusal("SKU,Name,Qty,Price\nA,Pen,1,6.50\nA,Pen,50,5.20\n")
    assert "0.18% or 18%" in refusal("Name,Price,Tax rate\nPen,1.00,0.18\n")
    harmless = "Name,Price,Duty cycle,Shipping weight,Delivery time,HSN\nPump,9.00,50%,2,3,8413\n"
    assert len(read(harmless).items[0].attributes) == 4
