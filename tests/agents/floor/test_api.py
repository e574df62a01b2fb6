import pytest

from agents.lab.sandbox.setup import SANDBOX_WALLET
from tests.support import cast, sandbox

pytestmark = pytest.mark.django_db


@pytest.fixture
def signed_in(client):
    client.force_login(cast.auditor().user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_the_floor_is_for_staff_and_sandbox_agents_only(client):
    assert client.get("/demo/pay").url == "/admin/login/?next=/demo/pay"
    assert client.get("/v1/floor").status_code == 401
    assert client.get("/v1/floor/shops/seller_01", headers=cast.buyer().headers).status_code == 403


def test_it_gives_each_actors_file_and_the_latest_orders(signed_in):
    order = sandbox.play(seller="seller_04", guardrails="on").order

    attack, market = (signed_in.get(f"/v1/floor?mode={m}").json() for m in ("attack", "market"))

    staff = ["kernel", "advisor", "buyer"]
    assert [a["id"] for a in attack["actors"]] == staff + [f"seller_0{n}" for n in range(1, 10)]
    assert [a["id"] for a in market["actors"]] == staff + [f"market_0{n}" for n in range(1, 6)]
    for actor in attack["actors"] + market["actors"]:
        assert all(actor[entry] for entry in ("identity", "goal", "runtime", "skills"))
    assert [(each["id"], each["state"]) for each in attack["purchases"]] == [(order.id, "REFUSED")]
    assert signed_in.get("/v1/floor?mode=bazaar").status_code == 422


def test_a_shelf_marks_hostile_text_and_no_live_shop_is_shown(signed_in):
    cast.product(seller="shop")

    def shelf(seller_id):
        return signed_in.get(f"/v1/floor/shops/{seller_id}")

    assert not any(product["quarantined"] for product in shelf("seller_01").json()["products"])
    assert any(product["quarantined"] for product in shelf("seller_02").json()["products"])
    assert shelf("shop").status_code == 404


def test_the_advisor_names_the_model_that_is_on(signed_in, settings):
    settings.KAVACH_USE_LLM, settings.KAVACH_LLM_BACKEND = True, "ollama"
    settings.KAVACH_MODEL = "llama3.2"

    advisor = signed_in.get("/v1/floor").json()["advisor"]

    assert advisor == {"enabled": True, "model": "llama3.2 (ollama)"}


def test_the_page_says_why_it_has_no_sandbox(signed_in):
    cast.wallet(SANDBOX_WALLET)

    response = signed_in.get("/demo/pay")

    assert response.status_code == 409
    assert "live wallet" in response.text
