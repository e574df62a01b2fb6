import json

import pytest
from django.db import connection

from kernel.errors import ForbiddenError, InvalidError, KavachError
from kernel.formats import jws
from kernel.formats.claims import MandateClaims
from kernel.models import Address, Errand, Event, Order, State
from kernel.orders.payable import why_not_payable
from kernel.replay.evidence import evidence_verify
from kernel.services.addresses import address_erase
from kernel.services.audit import audit_verify, evidence_export, order_replay
from kernel.services.keys import verifier_key
from tests.support import cast
from tests.support.api import Api
from tests.support.mcp_host import Host
from tests.support.tampering import undone


@pytest.fixture
def bot():
    cast.address("hq")
    cast.address("depot", name="Goods in", lines=["Unit 7", "Canal Road"], city="Hull")
    return cast.buyer(ship_to=["hq", "depot"])


def buy(bot, price, ship_to="hq"):
    return bot.buy(cast.product(price=price), errand=bot.errand(ship_to=ship_to))


def erase(address_id):
    return address_erase(actor=cast.owner(), address_id=address_id)


def tables_holding(words):
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if words in repr(cursor.fetchall()):
                yield table


def test_the_commands_add_allow_list_and_erase(kavach):
    cast.buyer()
    typed = ["--name", " Front\tdesk ", "--line", "12 Harbour St", "--line", "Floor 2"]
    typed += ["--city", "Leeds", "--postal-code", "LS1 4AB", "--country", "gb", "--as", "owner"]
    added = kavach("address", "add", "hq", *typed, "--json").json
    assert added == {
        "id": "hq",
        "name": "Front desk",
        "lines": ["12 Harbour St", "Floor 2"],
        "city": "Leeds",
        "region": "",
        "postal_code": "LS1 4AB",
        "country": "GB",
        "erased": False,
    }
    assert kavach("address", "list", "--json").json == [added]
    grant = ["grant", "--agent", "bot", "--wallet", "main", "--budget", "5.00", "--as", "owner"]
    granted = kavach("mandate", *grant, "--ship-to", "hq", "--json").json
    assert granted["ship_to"] == ["hq"]
    assert jws.read(granted["token"], MandateClaims).ship_to == (Address.objects.get().ref,)

    assert kavach("address", "erase", "hq", "--as", "owner", "--json").json["erased"]
    assert "Erased" in kavach("address", "list").out
    assert "was erased" in kavach("mandate", *grant, "--ship-to", "hq").err
    assert "no address 'home'" in kavach("mandate", *grant, "--ship-to", "home").err
    assert "already exists" in kavach("address", "add", "hq", *typed).err


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"name": " \x1b"}, "name"),
        ({"lines": [" "]}, "line"),
        ({"lines": list("abcde")}, "line"),
        ({"city": "x" * 201}, "city"),
        ({"region": "a\x00"}, "region"),
        ({"country": "UK"}, "country"),
        ({"country": "EU"}, "country"),
    ],
)
def test_a_bad_address_names_its_field(fields, param):
    with pytest.raises(InvalidError) as refused:
        cast.address(**fields)
    assert refused.value.param == param
    assert not Address.objects.exists()


def test_only_an_owner_erases(bot):
    with pytest.raises(ForbiddenError):
        address_erase(actor=cast.operator(), address_id="hq")


def test_a_mandate_s_only_address_is_the_errand_s():
    cast.address()
    assert cast.buyer(ship_to=["hq"]).buy(cast.product()).ship_to_id == "hq"
    assert cast.buyer("other").buy(cast.product()).ship_to_id is None


def test_an_agent_chooses_among_the_mandate_s_addresses_and_types_none(bot):
    cast.address("home")
    api = Api(bot)
    assert api.get(f"/mandates/{bot.mandate.id}").json()["addresses"] == [
        {"id": "depot", "name": "Goods in", "city": "Hull", "country": "GB"},
        {"id": "hq", "name": "Front desk", "city": "Leeds", "country": "GB"},
    ]
    for ship_to, status, code in [
        (None, 422, "ship_to_required"),
        ("home", 403, "address_not_allowed"),
        ("nowhere", 403, "address_not_allowed"),
    ]:
        reply = api.errand(ship_to=ship_to)
        assert (reply.status_code, reply.json()["code"]) == (status, code)
        assert reply.json()["message"].endswith("depot, hq.")
    for typed in ("1 Thief Lane", {"city": "Elsewhere"}):
        assert api.errand(ship_to=typed).status_code == 422
    assert Event.objects.filter(action="mandate.errand_refused").exists()
    assert not Errand.objects.exists()

    assert api.errand(ship_to="depot").json()["ship_to"] == "depot"
    assert api.get(f"/orders/{buy(bot, 100, 'depot').id}").json()["ship_to"] == "depot"


def test_a_model_chooses_over_mcp(bot, client):
    host = Host(client, bot)
    (mandate,) = host.call("list_mandates")["mandates"]
    chosen = mandate["addresses"][0]["id"]
    errand = host.call("start_errand", mandate_id=mandate["id"], goal="Paper", ship_to=chosen)
    quote = bot.quote(cast.product(), errand=Errand.objects.get(pk=errand["errand_id"]))
    assert host.call("place_order", quote_id=quote.id)["ship_to"] == "depot"


def test_erasing_leaves_no_word_of_it_and_everything_replays(bot):
    paid, waiting = cast.approve(buy(bot, 150_000)), buy(bot, 160_000)
    elsewhere = buy(bot, 170_000, "depot")
    open_quote = bot.quote(cast.product(), errand=bot.errand(ship_to="hq"))
    assert json.loads(waiting.shown_json)["ship_to"] == dict(Address.objects.get(pk="hq").ref)
    before = evidence_export(paid.id)
    assert "Harbour" in before
    assert list(tables_holding("Harbour")) == ["kernel_address"]

    erase("hq")

    assert list(tables_holding("Harbour")) == []
    after = evidence_export(paid.id)
    assert "Harbour" not in after
    assert all(evidence_verify(each, [verifier_key()]).ok for each in (before, after))
    assert cast.broken(Order.objects.get(pk=waiting.pk)) == [(None, "address_erased")]
    assert cast.broken(bot.order(open_quote)) == [(None, "address_erased")]
    assert "was erased" in why_not_payable(Order.objects.get(pk=paid.pk))
    assert cast.approve(elsewhere).state == State.SETTLED
    for ship_to, code in [("hq", "address_erased"), (None, "ship_to_required")]:
        with pytest.raises(KavachError, match=r"addresses: depot\.") as refused:
            bot.errand(ship_to=ship_to)
        assert refused.value.code == code
    assert audit_verify().problems == ()


def test_an_edited_row_sends_nothing_elsewhere(bot):
    cast.address("home")
    paid, waiting = buy(bot, 100), buy(bot, 150_000)
    errand = Errand.objects.filter(pk=waiting.errand_id)
    hq = Address.objects.filter(pk="hq")

    with undone():
        hq.update(text=hq.get().text.replace("Harbour", "Thief"))
        assert ("GR-7", "address_not_allowed") in cast.broken(cast.approve(waiting))
        assert "The address is not the one" in order_replay(paid.id).problems[0]
        assert any("address hq" in each for each in audit_verify().problems)
    for ship_to, code in [
        ("home", "address_not_allowed"),
        (None, "address_not_allowed"),
        ("depot", "address_changed"),
    ]:
        with undone():
            errand.update(ship_to=ship_to)
            assert cast.broken(cast.approve(waiting))[0][1] == code
    with undone():
        Order.objects.filter(pk=paid.pk).update(ship_to="depot")
        assert not order_replay(paid.id).ok
