import json

from approvals.models import Delivery, Topic
from approvals.notify.manage import webhook_set
from approvals.notify.notices import notices_drain
from kavach_site.console.common.display import list_url, url_of
from kernel.models import Address, Mandate
from kernel.orders.receiving import order_receive
from kernel.services.sellers import seller_update
from tests.console.reading import errors, filled_in, soup, words
from tests.support import cast

POSTAL = {"name": "<b>Desk</b>", "line": "12 Harbour St\r\nFloor 2", "city": "Leeds"}
LABEL = "<b>Desk</b>, 12 Harbour St, Floor 2, Leeds, GB"


def test_an_address_from_its_form_to_the_card_the_mail_and_its_erasure(browse, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    owner, approver, bot = browse("owner"), browse("approver"), cast.buyer()
    webhook_set(
        actor=cast.owner(), name="Books", url="http://127.0.0.1:9/", topics=[Topic.REQUESTS]
    )
    add = list_url(Address, "add")
    assert set(errors(owner.post(add, POSTAL | {"id": "h q", "country": "GB"}))) == {"id"}
    owner.post(add, POSTAL | {"id": "hq", "country": "GB"})
    grant = list_url(Mandate, "add")
    form = filled_in(owner.get(grant)) | {"agent": "bot", "wallet": "main", "budget": "2000"}
    owner.post(grant, form | {"ship_to": "hq", "every": "month", "cost_centre": "Facilities"})
    bot.mandate = Mandate.objects.get(every="month")
    assert (bot.mandate.expires_at - bot.mandate.granted_at).days >= 364

    sofa = cast.product(price=150_000)
    seller_update(actor=cast.owner(), seller_id="shop", terms={"email": "sales@example.com"})
    order = bot.buy(sofa, errand=bot.errand(requester="Priya"))
    notices_drain()
    card = " ".join(soup(approver.get(f"/inbox/{order.id}/")).get_text(" ").split())
    mail = Delivery.objects.get(to="approver@example.com").body
    for shown in (LABEL, "Facilities", "Priya", "500.00 USD"):
        assert shown in card
        assert shown in mail
    told = json.loads(Delivery.objects.get(to="Books").body)["data"]
    assert (told["ship_to"], told["cost_centre"], told["requester"]) == (
        "hq",
        "Facilities",
        "Priya",
    )
    assert "12 Harbour St" in words(owner.get(url_of(order)))

    cast.approve(order)
    erase = url_of(Address.objects.get(), "erase")
    assert "on its way there" in errors(owner.post(erase))["__all__"]
    order_receive(actor=cast.operator(), order_id=order.id)
    owner.post(erase)
    assert "Address hq, since erased" in words(owner.get(url_of(order)))
    assert not Delivery.objects.filter(body__contains="Harbour").exists()
    assert Delivery.objects.get(to="Books").status == Delivery.Status.PENDING
