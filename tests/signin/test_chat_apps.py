from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from kernel import clock
from kernel.access import SHELL
from kernel.errors import ForbiddenError
from kernel.models import Assignment, Connection, Order
from kernel.services.agents import agent_revoke_key
from kernel.services.connections import agent_assign, connection_renew
from kernel.services.people import user_set_password, user_update
from tests.console.reading import errors, soup, words
from tests.support import cast
from tests.support.chat_app import BACK, App, browser, host, register
from tests.support.mcp_host import Host


def works(tokens):
    return host(tokens).post("tools/list").status_code == 200


@pytest.fixture
def bot(db):
    return cast.buyer()


@pytest.fixture
def priya(bot):
    """She holds no role: her agent is all that lets her sign in."""
    person = cast.person("priya")
    agent_assign(actor=cast.owner(), agent_id="bot", user=person.user)
    return person


@pytest.fixture
def app(priya):
    return App(priya)


def test_an_order_through_an_app_says_for_whom_it_was_placed(bot, app, kavach, tmp_path):
    page = words(app.person.get(app.url()))
    assert "An app at chat.example.com" in page
    assert "Chat <b>" in page
    assert "10,000.00 USD left" in page
    quote = bot.quote(cast.product("Sofa", 150_000))
    order_id = host(app.connect()).call("place_order", quote_id=quote.id)["order_id"]
    assert Order.objects.get().placed_for == "priya"

    assert "Placed for priya" in soup(browser(cast.approver()).get("/inbox/")).text
    assert "for priya" in words(
        browser(cast.owner()).get(f"/admin/kernel/order/{order_id}/change/")
    )
    waiting = kavach("approvals", "list", "--json").json
    assert [each["placed_for"] for each in waiting] == ["priya"]
    cast.approve(Order.objects.get())
    exported = kavach("audit", "export", order_id, "-o", tmp_path / "e.json")
    assert exported.status == 0, exported.err
    assert '"placed_for":"priya"' in (tmp_path / "e.json").read_text().replace("\\", "")
    assert bot.buy(cast.product("Pen", 100)).placed_for == ""
    assert kavach("audit", "verify").status == 0


def test_the_token_opens_mcp_as_that_agent_and_nothing_else(bot, app):
    other = cast.buyer("other")
    assert "agent" in errors(app.person.post(app.url(), {"agent": "other"}))
    tokens = app.connect()
    theirs = host(tokens)
    refused = theirs.call("start_errand", True, mandate_id=other.mandate.id, goal="A lamp")
    assert "unknown_mandate" in str(refused)
    for route in ("/v1/mandates", "/v1/approvals", "/v1/ledger"):
        assert Client().get(route, headers=theirs.buyer.headers).status_code == 401
    assert not works({"access_token": tokens["refresh_token"]})
    assert tokens["access_token"] not in str(Connection.objects.values().get())
    assert Host(Client(), bot).post("tools/list").status_code == 200

    assert app.person.get("/admin/").url == "/admin/apps/"
    for page in ("/admin/kernel/order/", "/admin/token/", "/admin/attention/", "/inbox/"):
        assert app.person.get(page).status_code == 403


@pytest.mark.parametrize(
    "ending", ["leaves", "password", "unassigned", "disconnects", "revokes", "expires"]
)
def test_a_connection_ends_for_good(app, priya, ending, kavach, time_machine):
    tokens = app.connect()
    assert works(tokens)
    match ending:
        case "leaves":
            for active in (False, True):
                user_update(actor=SHELL, user=priya.user, active=active)
        case "password":
            user_set_password(actor=SHELL, user=priya.user, password="another long phrase")
        case "unassigned":
            kavach("agent", "unassign", "bot", "--from", "priya", "--as", "owner")
            kavach("agent", "assign", "bot", "--to", "priya", "--as", "owner")
            assert Assignment.objects.count() == 1
        case "disconnects":
            form = {
                "disconnect": soup(app.person.get("/admin/apps/")).select_one("[name=disconnect]")[
                    "value"
                ]
            }
            browser(cast.auditor()).post("/admin/apps/", form)
            assert works(tokens)
            app.person.post("/admin/apps/", form)
        case "revokes":
            assert App(priya).post("revoke", token=tokens["access_token"]).status_code == 400
            assert app.post("revoke", token=tokens["refresh_token"]).status_code == 200
        case "expires":
            time_machine.move_to(clock.now() + timedelta(days=90))
    assert not works(tokens)
    assert app.refresh(tokens)["error"] == "invalid_grant"


def test_revoking_the_agents_key_shuts_its_apps_out(app):
    tokens = app.connect()
    agent_revoke_key(actor=cast.owner(), agent_id="bot")
    assert not works(app.refresh(tokens))


def test_tokens_rotate_and_a_copied_one_ends_the_connection(app, priya, time_machine):
    first = app.connect()
    time_machine.move_to(clock.now() + timedelta(hours=1))
    challenge = host(first).post("tools/list")["WWW-Authenticate"]
    assert challenge.startswith('Bearer error="invalid_token", resource_metadata="http')
    assert App(priya).refresh(first)["error"] == "invalid_grant"
    read_by_a_rival = Connection.objects.get()
    second = app.refresh(first)
    assert not connection_renew(read_by_a_rival, access="a", refresh="r")
    assert works(second)
    assert app.refresh(first)["error"] == "invalid_grant"
    assert not works(second)


def test_a_code_works_once_for_the_app_that_asked(app, priya, time_machine):
    assert app.consent(deny="")["error"] == "access_denied"
    reply = app.consent()
    assert (reply["state"], reply["iss"]) == ("s", settings.KAVACH_BASE_URL)
    code = reply["code"]
    for changes, error in (
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"code_verifier": ""}, "invalid_request"),
        ({"redirect_uri": f"{BACK}/2"}, "invalid_grant"),
        ({"client_id": App(priya).id}, "invalid_grant"),
        ({"client_id": "\0é"}, "invalid_client"),
        ({"resource": "https://other.example.com/mcp"}, "invalid_target"),
    ):
        assert app.exchange(code, **changes)["error"] == error
    tokens = app.exchange(code)
    assert works(tokens)
    assert app.exchange(code)["error"] == "invalid_grant"
    assert not works(tokens)

    late = app.consent()["code"]
    time_machine.move_to(clock.now() + timedelta(minutes=5))
    assert app.exchange(late)["error"] == "invalid_grant"


def test_a_faulty_request_is_shown_and_never_redirected(app):
    assert browser().get(app.url()).url.startswith("/admin/login/?next=/admin/connect/")
    for changes in (
        {"redirect_uri": "https://other.example.com/back"},
        {"client_id": app.id[:-1]},
        {"code_challenge": "", "code_challenge_method": ""},
        {"code_challenge_method": "plain"},
        {"response_type": "token"},
        {"resource": "https://other.example.com/mcp"},
    ):
        assert app.person.post(app.url(**changes), {"agent": "bot"}).status_code == 400
    assert not Connection.objects.exists()


def test_a_confidential_app_must_bring_its_secret(priya):
    app, twin = (App(priya, token_endpoint_auth_method="client_secret_post") for _ in range(2))
    code = app.consent()["code"]
    for wrong in ("", twin.registered["client_secret"]):
        assert app.exchange(code, client_secret=wrong)["error"] == "invalid_client"
    assert works(app.exchange(code, client_secret=app.registered["client_secret"]))


def test_registering_stores_nothing_and_has_limits(priya):
    with CaptureQueriesContext(connection) as queries:
        assert register(logo_uri="ignored").status_code == 201
    assert len(queries) == 0
    for uri in (
        "http://chat.example.com/back",
        "http://localhost.example.com/",
        "http://localhost:1@example.com/",
        "https://chat.example.com\\@example.com/",
        "https://chat.example.com/#back",
        "https://chat.example.com/\n",
        "javascript:alert(1)",
    ):
        assert register(redirect_uris=[uri]).json()["error"] == "invalid_redirect_uri"
    assert register(redirect_uris=[BACK] * 11).status_code == 400
    for metadata in ({"client_name": "x" * 101}, {"x": "x" * 10_000}, {"client_name": 1}):
        assert register(**metadata).json()["error"] == "invalid_client_metadata"
    desktop = App(priya, redirect_uris=["http://127.0.0.1:1/back"])
    assert (
        desktop.person.get(desktop.url(redirect_uri="http://127.0.0.1:2/back")).status_code == 200
    )


def test_a_person_has_only_so_many_apps(app, monkeypatch):
    monkeypatch.setattr("kernel.services.connections.MAX_OF_A_PERSON", 1)
    app.connect()
    assert "disconnect one" in errors(app.person.post(app.url(), {"agent": "bot"}))["__all__"]


def test_assigning_takes_an_owner_or_two_and_is_held_to_the_log(bot, kavach):
    priya, _ = cast.person("priya"), cast.person("bea", "owner")
    with pytest.raises(ForbiddenError):
        agent_assign(actor=priya, agent_id="bot", user=priya.user)
    kavach("control", "two-person", "on", "--as", "owner")
    asked = kavach("agent", "assign", "bot", "--to", "priya", "--as", "owner", "--json").json
    assert not Assignment.objects.exists()
    change = asked["change"]
    kavach("change", "confirm", change["id"], "--digest", change["digest"], "--as", "bea")
    assert (Assignment.objects.count(), kavach("audit", "verify").status) == (1, 0)

    page = "/admin/kernel/agent/bot/unassign/"
    browser(cast.owner()).post(page, {"user": priya.user.pk})
    assert (Assignment.objects.count(), kavach("audit", "verify").status) == (0, 0)
    Assignment.objects.create(agent=bot.agent, user=priya.user)
    assert kavach("audit", "verify").status == 1
