import pytest
from babel.numbers import format_currency
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.marketplace.reading import read, reasons, refusal, values


def column(*cells):
    return "title\tprice\n" + "".join(f"Item {n}\t{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "currency", "prices"),
    [
        (["45", "99.5", ".5", "12.5000"], "USD", [4500, 9950, 50, 1250]),
        (["$1,299.00", "USD 5", "US$ 7", "1,299"], "USD", [129900, 500, 700, 129900]),
        (["1.299,00 €", "1.299", "12,-", "1\xa0299,5"], "EUR", [129900, 129900, 1200, 129950]),
        (["₹4,41,940", "Rs. 55,999", "Rs.499/-"], "INR", [44194000, 5599900, 49900]),
        (["CHF 1’299.50"], "CHF", [129950]),
        (["¥1,200", "３００円"], "JPY", [1200, 300]),
        (["12.500"], "KWD", [12500]),
        (["$1,299"], "CAD", [129900]),
        (["19.990000000000002"], "USD", [1999]),
    ],
)
def test_prices_are_read_exactly(cells, currency, prices):
    assert values(read(column(*cells), currency=currency), "price") == prices


@pytest.mark.parametrize(
    "cell",
    [
        *("", "0", "0.00", "free", "n/a", "-5", "$-5", "-$5", "5-", "(5.00)", "−5", "–5", "58,"),
        *("5-10", "from 5", "2 for 5", "5k", "5%", "1.3E+03", "1,23.45", "1.234", "#REF!", "inf"),
        *("12²", "5 €/kg", "9" * 30, "$5 €"),
    ],
)
def test_a_doubtful_price_skips_its_row(cell):
    catalog = read(column("1.50", cell))
    assert values(catalog, "price") == [150]
    assert list(reasons(catalog)) == [3]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 10**11), min_size=1, max_size=4),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "en_IN", "pt_BR", "nl_NL"]),
)
def test_any_locale_s_way_of_writing_an_amount_reads_back(amounts, locale):
    cells = [format_currency(amount / 100, "EUR", locale=locale) for amount in amounts]
    assert values(read(column(*cells), currency=""), "price") == amounts


@pytest.mark.parametrize(
    ("cells", "currency"),
    [(["1.299"], "USD"), (["1,299"], "EUR"), (["1,299"], "KWD"), (["12.50", "12,50"], "USD")],
)
def test_an_ambiguous_column_asks_for_the_locale(cells, currency):
    assert "--locale" in refusal(column(*cells), currency=currency)


def test_the_locale_settles_the_style():
    catalog = read(column("1.299", "12.50"), currency="EUR", locale="de-DE")
    assert values(catalog, "price") == [129900]
    assert "'12.50'" in reasons(catalog)[3]


@pytest.mark.parametrize(
    ("content", "usual", "currencies"),
    [
        (column("$5", "6"), "", ["USD", "USD"]),
        (column("$5"), "CAD", ["CAD"]),
        (column("$5"), "INR", ["USD"]),
        (column("5"), "INR", ["INR"]),
        (column("$5", "6 AUD"), "", ["AUD", "AUD"]),
        (column("£5", "€6"), "", ["GBP", "EUR"]),
        ("Name,Unit price (€) excl. VAT\nLamp,5", "USD", ["EUR"]),
        ("name,price,currency\nLamp,$5,cad", "", ["CAD"]),
    ],
)
def test_the_file_can_name_its_currency(content, usual, currencies):
    assert values(read(content, currency="", usual_currency=usual), "currency") == currencies


@pytest.mark.parametrize(
    ("cells", "currency"), [(["5"], ""), (["¥5"], ""), (["£5", "€6", "7"], ""), (["₹5"], "USD")]
)
def test_a_currency_is_never_guessed_or_converted(cells, currency):
    assert "--currency" in refusal(column(*cells), currency=currency)


@pytest.mark.parametrize(
    ("starts", "ends", "prices"),
    [
        ("", "", [800]),
        ("2030-06-01 0:00:00", "2030-06-15", [800]),
        ("", "2030-06-15T13:00+02:00", [1000]),
        ("2030-06-16", "", [1000]),
        ("", "14/06/2030", [1000]),
        ("", "01/02/2031", [800]),
        ("1 Jun 2030", "47700", [800]),
        ("", "07/01/2030", []),
        ("", "soon", []),
    ],
)
def test_a_sale_counts_only_inside_its_dates(starts, ends, prices):
    content = f"name,MRP,price,sale price,sale starts,sale ends\nLamp,12,10,8,{starts},{ends}"
    assert values(read(content), "price") == prices


@pytest.mark.parametrize("ends", ["Date sale price ends", "special_to_date", "Sale Price End Date"])
def test_an_ended_sale_is_seen_under_any_known_header(ends):
    catalog = read(f"Name,Regular price,Sale price,{ends}\nLamp,10,8,2020-01-31")
    assert values(catalog, "price") == [1000]


def test_a_sale_price_is_the_price_only_if_it_has_no_dates():
    assert values(read("Name,Sale price\nLamp,8"), "price") == [800]
    assert "price=HEADER" in refusal("Name,Was,Sale price,Sale ends\nLamp,10,8,2020-01-31")


@pytest.mark.parametrize("ends", ["Offer valid till", "Promo expiry", "Valid until", "Angebot bis"])
def test_a_column_that_may_end_the_sale_is_not_overlooked(ends):
    content = f"Name,Price,Offer price,{ends},Expiry date\nTea,10,8,2020-01-31,2031-01-31"
    assert "sale_ends=HEADER" in refusal(content)
    assert values(read(content, columns={"sale_ends": ends}), "price") == [1000]
    assert values(read(content, ignore=[ends]), "price") == [800]


@pytest.mark.parametrize("header", ["Your price", "Contract price", "Deal price"])
def test_the_list_price_gives_way_to_the_price_on_offer(header):
    assert values(read(f"Item,List price,{header}\nLamp,10,8"), "price") == [800]


def test_a_floor_is_never_above_the_price():
    catalog = read("name,price,Floor price\nA,10,8\nB,10,12\nC,10,")
    assert values(catalog, "floor_price") == [800, 1000, None]


def test_rival_price_columns_are_not_chosen_between():
    content = "name,Price (USD),Price (EUR)\nLamp,10,9"
    assert "--column price=HEADER" in refusal(content, currency="")
    assert values(read(content, currency="EUR"), "price") == [900]
    assert "minor units" in refusal("name,price_cents\nA,999", columns={"price": "price_cents"})


def test_a_shifted_or_cut_off_row_is_skipped():
    catalog = read("name,price,colour\nA,5,red\nB,1,299.00,\nC,7,blue\nD,6")
    assert values(catalog, "title") == ["A", "C"]
    assert "more cells" in reasons(catalog)[3]
    assert "cut off" in reasons(catalog)[5]
