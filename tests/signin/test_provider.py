from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from kavach_site.settings.env import load
from kernel.access import SHELL, groups_of
from kernel.errors import ConflictError
from kernel.models import Event
from kernel.services.changes import ChangePendingError, change_confirm
from kernel.services.people import user_set_password, user_update
from tests.support import cast
from tests.support.processes import reserved_port


@pytest.fixture
def provider(db, settings, issuer):
    settings.KAVACH_OIDC_ISSUER, settings.KAVACH_OIDC_CLIENT_ID = issuer, "kavach"
    settings.KAVACH_OIDC_CLIENT_SECRET = "secret"
    settings.KAVACH_OIDC_GROUPS = [("Finance", "approver"), ("Finance", "cfo"), ("IT", "owner")]
    settings.AUTHENTICATION_BACKENDS = [
        *settings.AUTHENTICATION_BACKENDS,
        "kavach_site.signin.backends.Provider",
    ]
    with httpx.Client(base_url=issuer, trust_env=False) as http:

        def authorize(client, subject="s-1", then="/inbox/", asked=None, **claims):
            """Signs in there, and returns the address that leads back."""
            http.put(f"/users/{subject}", json={"preferred_username": "priya", **claims})
            url = httpx.URL(client.get("/sign-in/provider/", {"next": then}).url)
            assert url.params["code_challenge_method"] == "S256"
            back = http.post(url.copy_merge_params(asked or {}), data={"sub": subject})
            return back.headers["location"]

        yield authorize


def sign_in(provider, **claims):
    client = Client()
    client.landed = client.get(provider(client, **claims)).url
    return client


def refusal(client):
    assert client.get("/admin/token/").status_code == 302
    return " ".join(map(str, client.get("/admin/login/").context["messages"]))


def priya():
    return User.objects.get(username="priya")


def test_roles_follow_the_mapped_groups_at_each_sign_in(provider, kavach):
    assert "None of your groups" in refusal(sign_in(provider, groups=["owner", "finance"]))
    assert not User.objects.filter(username="priya").exists()

    client = sign_in(provider, groups=["Finance", "IT", "auditor"], email="p@example.com")
    assert (client.landed, client.get("/inbox/").status_code) == ("/inbox/", 200)
    assert (groups_of(priya()), priya().email) == ({"approver", "cfo", "owner"}, "p@example.com")
    token = kavach("user", "token", "priya", "--json").json["token"]

    renamed = {"preferred_username": "other", "email": "x@example.com", "email_verified": False}
    assert sign_in(provider, groups="IT", then="//example.com", **renamed).landed == "/admin/"
    assert (groups_of(priya()), priya().email) == ({"owner"}, "")

    assert "None of your groups" in refusal(sign_in(provider))
    assert (groups_of(priya()), client.get("/inbox/").status_code) == (set(), 302)
    assert client.get("/v1/ledger", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    changes = Event.objects.filter(action="user.changed")
    assert [each.actor for each in changes] == ["kavach:provider"] * 3
    assert kavach("audit", "verify").status == 0


def test_a_name_or_an_address_never_leads_to_another_persons_account(provider):
    local = cast.person("Priya", "auditor").user
    for subject, name in (("a", "priya"), ("b", "priya"), ("c", "kavach:shell"), ("d", "Рriya")):
        claims = {"preferred_username": name, "email": local.email, "groups": ["IT"]}
        sign_in(provider, subject=subject, **claims)
    added = User.objects.exclude(identity=None).order_by("identity__subject")
    assert [user.username for user in added] == ["priya-2", "priya-3", "kavach-shell", "Rriya"]
    assert groups_of(local) == {"auditor"}


def test_an_owner_can_shut_such_a_person_out_but_not_widen_their_access(provider):
    sign_in(provider, groups=["Finance"])
    with pytest.raises(ConflictError, match="through the provider"):
        user_set_password(actor=cast.owner(), user=priya(), password=cast.PASSWORD)
    with pytest.raises(ConflictError, match="do not give priya owner"):
        user_update(actor=cast.owner(), user=priya(), groups=["owner"])
    user_update(actor=SHELL, user=priya(), active=False)
    assert "deactivated" in refusal(sign_in(provider, groups=["Finance"]))


def test_under_two_person_control_the_provider_only_takes_away(provider, kavach):
    sign_in(provider, groups=["Finance"], email="p@example.com")
    first, second = cast.owner(), cast.person("bea", "owner")
    kavach("control", "two-person", "on", "--as", "owner")
    assert "ask an owner" in refusal(sign_in(provider, groups=["IT"], email="x@example.com"))
    assert (groups_of(priya()), priya().email) == (set(), "p@example.com")

    with pytest.raises(ChangePendingError) as pending:
        user_update(actor=first, user=priya(), groups=["owner"])
    change = pending.value.change
    change_confirm(actor=second, change_id=change.id, digest=change.digest)
    assert sign_in(provider, groups=["IT"]).get("/admin/").status_code == 200
    assert kavach("audit", "verify").status == 0


def test_a_reply_counts_only_in_the_browser_and_for_the_attempt_that_asked(provider):
    client, other = Client(), Client()
    back = provider(client, groups=["IT"])
    other.get(back)
    assert "another address or browser" in refusal(other)
    other.get("/sign-in/provider/")
    other.get(back)
    assert "another address or browser" in refusal(other)

    state = parse_qs(urlsplit(back).query)["state"][0]
    client.get("/sign-in/callback/", {"state": state, "error": "Call this number"})
    assert refusal(client) == "The provider did not sign you in."
    for asked in ({"nonce": "another"}, {"client_id": "another-app"}):
        assert "or verified" in refusal(sign_in(provider, groups=["IT"], asked=asked))


def test_a_provider_that_is_down_leaves_passwords_working(provider, settings, client):
    settings.KAVACH_OIDC_ISSUER = f"http://127.0.0.1:{reserved_port()}"
    client.get("/sign-in/provider/")
    assert "could not be reached" in refusal(client)
    cast.owner()
    client.post("/admin/login/", {"username": "owner", "password": cast.PASSWORD})
    assert client.get("/admin/").status_code == 200


def test_without_the_settings_there_is_no_trace_of_it(db, client):
    assert b"company account" not in client.get("/admin/login/").content
    assert client.get("/sign-in/provider/").status_code == 404


def test_the_settings_are_read_as_typed_and_refused_by_name(monkeypatch):
    monkeypatch.setenv("KAVACH_OIDC_ISSUER", "https://login.example.com")
    with pytest.raises(ImproperlyConfigured, match="CLIENT_ID and KAVACH_OIDC_GROUPS"):
        load()
    monkeypatch.setenv("KAVACH_OIDC_CLIENT_ID", "kavach")
    monkeypatch.setenv("KAVACH_OIDC_GROUPS", "Finance Team = approver, auditor,")
    assert load().KAVACH_OIDC_GROUPS == [("Finance Team", "approver"), ("auditor", "auditor")]
    for name, value in (("GROUPS", "Finance="), ("ISSUER", "http://login.example.com")):
        monkeypatch.setenv(f"KAVACH_OIDC_{name}", value)
        with pytest.raises(ImproperlyConfigured, match=f"KAVACH_OIDC_{name} is wrong"):
            load()
