import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from kavach_site.console.common.display import list_url, url_of
from kernel.models import PayoutBatch
from tests.console.reading import errors
from tests.support import cast
from tests.support.bank import PAYING, running_bank
from tests.support.paying import IBAN, paying_buyer, payout_for, set_account

pytestmark = pytest.mark.django_db


def test_an_operator_withdraws_one_file_and_pays_with_the_next(browse):
    item, buyer = cast.product(currency="EUR"), paying_buyer("bank", **PAYING)
    set_account(iban=IBAN)
    order, client = buyer.buy(item), browse("operator")

    def post(url, **data):
        return client.post(url, data, follow=True)

    def answer(content):
        return post(list_url(PayoutBatch, "answer"), file=SimpleUploadedFile("a.xml", content))

    make = list_url(PayoutBatch, "make")
    assert "1 sent" in post(make, wallet="main").text
    assert "No payout can be sent now" in post(make, wallet="main").text
    first = PayoutBatch.objects.get()
    post(url_of(first, "withdraw"), reason="Never uploaded")
    assert "was withdrawn" in client.get(url_of(first, "download"), follow=True).text
    post(url_of(first, "retry"))
    post(make, wallet="main")
    second = PayoutBatch.objects.first()
    with running_bank() as bank:
        bank.upload(client.get(url_of(second, "download")).getvalue())
        bank.advance()
        assert "not XML" in str(errors(answer(b"Date;Amount")))
        assert "1 paid." in answer(max(bank.statements(), key=len)).text
    assert payout_for(order).state == "paid"
    assert "has had the file" in post(url_of(second, "withdraw"), reason="Mistake").text
