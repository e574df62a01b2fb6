import io
import json
from collections import Counter

import openpyxl
import pytest

from marketplace.readers import table
from tests.marketplace.reading import read, reasons, refusal, values

CLEAN = "SKU,Name,Price,Stock\n007,Café lamp,1299.50,3\nB,Rug,45,\n"
PRODUCTS = [("007", "Café lamp", 129950, 3), ("B", "Rug", 4500, None)]


def workbook(*sheets, far_cell=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if far_cell:
        book.active[far_cell] = "x"
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "windows-1252")),
        *(CLEAN.replace(",", separator) for separator in ("\t", "|", " , ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n,,,\n")),
        "sep=;\n" + CLEAN.replace(",", ";").replace("1299.50", "1.299,50"),
        "Price list, spring\n\n" + CLEAN + ",Total,1344.50,\n",
        CLEAN.replace("SKU,Name,Price", "item_code,PRODUCT NAME ,UnitPrice"),
        CLEAN.replace("SKU,Name,Price,Stock", "Artikelnummer,Bezeichnung,Preis,Bestand"),
        CLEAN.replace("3\n", "3,\n").replace("45,", "45,,"),
        CLEAN.replace("007", "'007").replace("Rug", "R\x00ug"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_products(content):
    assert values(read(content), "sku", "title", "price", "stock") == PRODUCTS


def test_a_workbook_s_numbers_need_no_locale():
    rows = [["Spring"], [], ["SKU", "Name", "Price"], [7, "Lamp", 0.1 + 0.2], [8, "Pin", 1.299]]
    catalog = read(workbook([["Read me"]], rows), locale="de_DE")
    assert values(catalog, "sku", "price") == [("7", 30)]
    assert "too many decimals" in reasons(catalog)[5]


def test_another_encoding_can_be_named():
    content = "Название;Цена\nЛампа;5".encode("cp1251")
    assert values(read(content, encoding="cp1251"), "title") == ["Лампа"]
    assert "--encoding" in read(content, columns={"title": "Íàçâàíèå", "price": "Öåíà"}).notes[0]


@pytest.mark.parametrize("flaw", ["<![x[", "&#" + "9" * 5000, "<a <a "], ids=range(3))
def test_broken_html_keeps_its_text(flaw):
    catalog = read(f"name,price,description\nLamp,5,<p>Tall</p>{flaw}")
    assert values(catalog, "description") == ["Tall"]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("%PDF-1.7", {}, "PDF"),
        (b"PK\x03\x04broken", {}, "damaged"),
        ('name,price\n"Lamp,5\nRug,6\n', {}, "line 2"),
        ("Ding;Betrag\nLamp;5", {}, "price=HEADER. Columns found: 'Ding', 'Betrag'."),
        ("name,cost,MRP\nLamp,5,6", {}, "--column price=HEADER"),
        (CLEAN, {"columns": {"stock": "Left"}}, "no column 'Left'"),
        (CLEAN, {"columns": {"colour": "Name"}}, "no field 'colour'"),
        (CLEAN, {"locale": "xx_YY"}, "not a locale"),
        (CLEAN, {"encoding": "nope"}, "not an encoding"),
        (CLEAN, {"currency": "ABC"}, "ISO 4217"),
    ],
)
def test_an_unreadable_file_names_the_cause(content, options, cause):
    assert cause in refusal(content, **options)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_a_file_over_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(table, limit, 2)
    assert "over the limit" in refusal(CLEAN)


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded():
    assert "over the limit" in refusal(workbook(far_cell="ZZ100000"))


def test_columns_can_be_mapped_and_left_out():
    content = "Ding,Betrag,Price,Shelf\nLamp,5,9,A3"
    catalog = read(content, columns={"title": "ding", "price": "Betrag"}, ignore=["shelf"])
    assert values(catalog, "title", "price", "attributes") == [("Lamp", 500, {})]
    assert [column.use for column in catalog.columns] == ["field", "field", "private", "ignored"]


def test_other_columns_become_attributes_unless_they_are_private():
    private = "Cost per item,unitCost,Margin %,Wholesale,Min price,Supplier,Internal notes"
    catalog = read(f"name,price,Screen Size (in),रंग,{private}\nTV,9,55,लाल,1,1,1,1,1,1,1")
    assert values(catalog, "attributes") == [{"screen_size_in": "55", "रंग": "लाल"}]


def test_over_long_text_is_cut_and_reported():
    catalog = read(f"name,price,description\n{'x' * 600},5,{'y' * 200_000}")
    assert (len(catalog.items[0].title), len(catalog.items[0].description)) == (500, 10_000)
    assert "row 2" in catalog.notes[0]


def test_stock_is_read_from_numbers_and_words():
    cells = ["1,200", "5.0", "-2", "10+", "Sold out", "In stock", "2.5"]
    catalog = read("name;price;stock\n" + "".join(f"A;5;{cell}\n" for cell in cells))
    assert values(catalog, "stock") == [1200, 5, 0, 10, 0, None]
    assert "'2.5'" in reasons(catalog)[8]


def test_keys_survive_sorting_and_new_prices_whatever_repeats():
    rows = ["A,Lamp,red", "A,Rug,red", ",Vase,red", ",Vase,blue", "B,Pin,red"]

    def keys(rows, price):
        catalog = read("sku,name,colour,price\n" + "".join(f"{row},{price}\n" for row in rows))
        return values(catalog, "key")

    assert keys(rows, 5) == keys(rows[::-1], 6)[::-1]
    assert len(set(keys(rows + rows, 5))) == 10


def test_real_exports_give_their_counts_and_sums(shared_data):
    for name, expected in json.loads((shared_data / "expected.json").read_text())[
        "catalogs"
    ].items():
        sums = expected["purchasable_price_sum_minor"]
        raw = (shared_data / "catalogs" / name).read_bytes()
        catalog = read(raw, currency="GBP" if "unstated" in sums else "")
        found = Counter()
        for item in catalog.items:
            found[item.currency.replace("GBP", "unstated")] += item.price
        assert found == sums, name
        assert len(set(values(catalog, "key"))) == expected["purchasable_items"], name
        assert len(catalog.items) + len(catalog.skipped) == expected["data_records"], name
        for spot in expected["spot_checks"]:
            product = (spot["sku"] or "", spot["title"], spot["price_minor"])
            assert product in values(catalog, "sku", "title", "price"), name


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<b>R&D; &copy2020 &amp;lt;", "R&D; ©2020 &lt;"),
        ("Tall</p>Thin</BR>Red", "Tall\nThin\nRed"),
        ("<?xml v?><ruby>a<rt>b</rt></ruby><!-- c --><script>d</script>", "ab"),
    ],
)
def test_untidy_html_loses_no_text_and_shows_no_code(html, text):
    assert values(read(f"name,price,description\nLamp,5,{html}"), "description") == [text]
