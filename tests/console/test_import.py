import json
import threading

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from kavach_site.console.admin import importing
from kavach_site.console.common.display import list_url
from kernel.models import Event
from marketplace.models import Product
from tests.support import cast

# The import runs in a thread, which sees only what is committed.
pytestmark = pytest.mark.django_db(transaction=True)

ODD_HEADERS = b"Thing;Ask;Wood\n<i>Desk</i>;120,50;oak\nChair;free;ash\n"
MAPPING = ["title=Thing", "price=Ask"]


def send(client, content, **fields):
    data = {"file": SimpleUploadedFile("list.csv", content), "seller": "acme", "currency": "eur"}
    response = client.post(list_url(Product, "upload"), data | fields)
    return (json.loads(line) for line in response.streaming_content)


def report(client, content, **fields):
    *_, last = send(client, content, **fields)
    return BeautifulSoup(last["html"], "html.parser"), last.get("skipped")


def test_a_file_is_mapped_previewed_and_then_imported(browse):
    owner = browse("owner")
    page, _ = report(owner, ODD_HEADERS)
    assert page.select_one("[role=alert]")
    assert [label.text for label in page.select("label")] == ["Thing", "Ask", "Wood"]

    page, skipped = report(owner, ODD_HEADERS, column=MAPPING)
    assert page.h2.text == "1 product to import"
    assert "120.50 EUR" in page.text
    assert not page.select("i")
    assert [option["value"] for option in page.select("[selected]")] == MAPPING
    assert skipped.splitlines()[1].startswith("3,")
    assert not Product.objects.exists()

    page, _ = report(owner, ODD_HEADERS, column=MAPPING, save="")
    assert page.h2.text == "1 product imported"
    assert Product.objects.get(price=12_050).attributes == {"wood": "oak"}
    event = Event.objects.get(action="catalog.imported", actor="owner")
    assert json.loads(event.body)["request"].startswith("req_")

    for content, fields, cause in [
        (b"", {}, "file is empty"),
        (ODD_HEADERS, {"seller": "a b"}, "is not an id"),
        (ODD_HEADERS, {"column": ["title=Thing", "title=Wood"]}, "Two columns"),
    ]:
        assert cause in report(owner, content, save="", **fields)[0].select_one(".k-bad").text


def test_progress_arrives_while_the_import_is_still_working(browse, monkeypatch):
    real, seen = importing.catalog_import, threading.Event()

    def held_until_seen(*, progress, **options):
        def pause(*reached):
            progress(*reached)
            assert seen.wait(60)

        return real(progress=pause, **options)

    monkeypatch.setattr(importing, "catalog_import", held_until_seen)
    lines = send(browse("owner"), ODD_HEADERS, column=MAPPING)
    first = next(line["progress"] for line in lines if line["progress"])
    seen.set()
    assert first == {"stage": "reading", "done": 0, "total": 2}
    assert "1 product to import" in list(lines)[-1]["html"]


@pytest.mark.parametrize(
    ("content", "currency", "place"),
    [
        (ODD_HEADERS, "eur", "use the lists under Columns."),
        (b"Title,Price USD,Price GBP\nLamp,5,6", "", "with the lists under Columns."),
        (b"Title,Price,Sale price,Offer ends\nLamp,5,4,2030-01-01", "eur", "out with Ignore."),
        (b"Title,Price\nLamp,5.00", "", "with the Currency field"),
        (b"Title,Price\nLamp,5.00 USD", "eur", "but the Currency field says EUR"),
        (b'Title,Price\nLamp,"5,50"\nRug,6.50', "eur", "with Locale"),
        (b"Title,Price\nCaf\xe9,5.00", "eur", "use Encoding"),
    ],
)
def test_advice_names_the_pages_fields_and_no_flag(browse, content, currency, place):
    told = report(browse("owner"), content, currency=currency)[0].text
    assert place in told
    assert "--" not in told


def test_the_preview_warns_of_a_forced_category_and_a_near_seller(browse):
    cast.product(seller="Acme")
    told = report(browse("owner"), ODD_HEADERS, column=MAPPING, category="Desks")[0].text
    assert "Every product goes in the category 'Desks'" in told
    assert "Did you mean 'Acme'?" in told
