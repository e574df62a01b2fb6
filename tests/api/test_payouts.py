import pytest

from kernel.services.people import user_issue_token
from tests.support import cast
from tests.support.books import assert_books_agree
from tests.support.paying import IBAN

pytestmark = pytest.mark.django_db


def as_person(client, actor):
    token = user_issue_token(actor=actor, user=actor.user)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return client


@pytest.fixture
def order(kavach):
    item, buyer = cast.product(), cast.buyer()
    seller = kavach("seller", "update", "shop", "--iban", IBAN, "--as", "owner", "--json").json
    wallet = kavach("wallet", "update", "main", "--payouts", "external", "--as", "owner", "--json")
    assert (seller["account"], wallet.json["payouts"]) == ("DE ••••3000", "external")
    return buyer.buy(item)


def test_the_companys_system_claims_a_payout_and_reports_on_it(client, order):
    system = as_person(client, cast.operator())
    (due,) = system.get("/v1/payouts?state=due").json()["items"]
    assert (due["order"], due["amount"], due["account"]) == (order.id, 10_000, "DE ••••3000")
    path = f"/v1/payouts/{due['id']}"

    def report(**result):
        return system.post(f"{path}/result", result, content_type="application/json")

    assert report(paid=True).json()["code"] == "not_claimed"
    claim = system.post(f"{path}/claim").json()
    assert (claim["state"], claim["pay_to"]["number"], claim["attempt"]) == ("sent", IBAN, 1)
    assert system.post(f"{path}/claim").status_code == 409
    assert [report(paid=True, reference="T-1").status_code for _ in range(2)] == [200, 200]
    assert system.get(path).json()["state"] == "paid"
    assert system.get("/v1/payouts?state=due").json() == {"items": [], "next": None}
    assert_books_agree()


def test_it_takes_an_operators_token(client, order):
    assert as_person(client, cast.owner()).get("/v1/payouts").status_code == 403


def test_an_operator_records_a_transfer_by_hand(kavach, order):
    cast.operator()
    (due,) = kavach("payout", "list", "--state", "due", "--json").json
    confirm = "payout", "confirm", due["id"], "--reference", "T-1", "--as", "operator"
    assert "T-1" in kavach(*confirm).out
    assert kavach("order", "show", order.id, "--json").json["payout"]["state"] == "paid"
    reconciled = kavach("payout", "reconcile", "main", "--as", "operator", "--json").json
    assert (reconciled["ok"], reconciled["unmatched"]) == (True, 0)


def test_after_a_restore_by_other_tools_a_command_holds_payouts(kavach, client, order):
    system = as_person(client, cast.operator())
    (due,) = kavach("payout", "list", "--state", "due", "--json").json
    claim = f"/v1/payouts/{due['id']}/claim"

    assert "kavach payout reconcile" in kavach("payout", "hold-after-restore").out
    assert system.post(claim).json()["code"] == "not_reconciled"
    assert kavach("payout", "reconcile", "main", "--as", "operator", "--json").json["ok"]
    assert system.post(claim).json()["state"] == "sent"
    assert_books_agree()
