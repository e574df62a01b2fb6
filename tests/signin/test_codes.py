from datetime import timedelta

import pyotp
import pytest
from django.test import Client

from kernel import clock
from kernel.access import SHELL
from kernel.models import Event, SecondFactor
from kernel.services.changes import ChangePendingError, change_confirm
from kernel.services.mandates import mandate_revoke
from kernel.services.people import user_set_password, user_update
from kernel.services.second_factors import second_factor_add, second_factor_remove
from tests.console.reading import errors, filled_in, soup, words
from tests.support import cast

pytestmark = pytest.mark.django_db
SECRET = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
DOORS = ("/admin/", "/admin/token/", "/inbox/", "/inbox/history/", "/demo/pay", "/v1/sellers")


@pytest.fixture(autouse=True)
def stopped_clock(time_machine):
    time_machine.move_to(clock.now(), tick=False)


@pytest.fixture
def ann():
    return cast.person("ann", "approver", "auditor")


def code(secret=SECRET, steps=0):
    return pyotp.TOTP(secret).at(clock.now() + timedelta(seconds=30 * steps))


def with_password(name="ann", then="/inbox/"):
    client = Client()
    client.post(f"/admin/login/?next={then}", {"username": name, "password": cast.PASSWORD})
    return client


def enter(client, text):
    return client.post("/sign-in/code/", {"code": text})


def open_doors(client):
    return tuple(door for door in DOORS if client.get(door).status_code == 200)


def signed_in(client):
    return client.get("/admin/token/").status_code == 200


def shown_key(response):
    return soup(response).select_one("#key").text.replace(" ", "")


def test_a_person_turns_codes_on_and_then_a_password_opens_no_door(ann):
    here, elsewhere = with_password(), with_password()
    key = shown_key(here.get("/admin/codes/"))
    form = {"code": code(key), "current": cast.PASSWORD}
    assert "current" in errors(here.post("/admin/codes/", form | {"current": "guess"}))
    assert "code" in errors(here.post("/admin/codes/", form | {"code": code(key, 5)}))
    recovery = soup(here.post("/admin/codes/", form)).select_one("#secret").text.split()
    assert (signed_in(here), signed_in(elsewhere), len(recovery)) == (True, False, 10)
    stored = str(SecondFactor.objects.values().get())
    assert not any(secret in stored for secret in (key, *recovery))

    client = with_password()
    assert open_doors(client) == ()
    assert "has been used" in errors(enter(client, code(key)))["code"]
    typed = code(key, 1)
    assert enter(client, f" {typed[:3]} {typed[3:]}").url == "/inbox/"
    assert open_doors(client) == DOORS

    assert enter(with_password(then="https://example.com/"), recovery[0].upper()).url == "/admin/"
    assert "code" in errors(enter(with_password(), recovery[0]))
    assert "code" in errors(client.post("/admin/codes/", {"code": "000"}))
    client.post("/admin/codes/", {"code": recovery[1]})
    assert (signed_in(client), signed_in(with_password())) == (False, True)


def test_wrong_codes_pause_a_person_whichever_browser_sends_them(ann, time_machine, kavach):
    second_factor_add(actor=ann, secret=SECRET, code=code(steps=-1))
    for wrong in ("000", "१२३४५६", "é", code(steps=2), code(steps=-2)):
        assert "wrong" in errors(enter(with_password(), wrong))["code"]
    assert "too many" in errors(enter(with_password(), code()))["code"]
    time_machine.shift(timedelta(minutes=15))
    assert "is wrong" in errors(enter(with_password(), "000"))["code"]
    assert "too many" in errors(enter(with_password(), code()))["code"]
    kavach("user", "unlock", "ann")
    assert enter(with_password(), code()).url == "/inbox/"


@pytest.mark.parametrize("meanwhile", ["time", "password", "deactivation"])
def test_a_half_finished_sign_in_lapses(ann, time_machine, meanwhile):
    second_factor_add(actor=ann, secret=SECRET, code=code(steps=-1))
    client = with_password()
    if meanwhile == "time":
        time_machine.shift(timedelta(minutes=11))
    elif meanwhile == "password":
        user_set_password(actor=SHELL, user=ann.user, password="another long phrase")
    else:
        user_update(actor=SHELL, user=ann.user, active=False)
    assert enter(client, code()).url == "/admin/login/"
    assert not signed_in(client)


def test_resetting_another_persons_codes_takes_two_owners(ann, kavach):
    second_factor_add(actor=ann, secret=SECRET, code=code())
    first, second = cast.owner(), cast.person("bea", "owner")
    assert kavach("control", "two-person", "on", "--as", "owner").status == 0
    with pytest.raises(ChangePendingError) as pending:
        second_factor_remove(actor=first, user=ann.user)
    assert not signed_in(with_password())
    change = pending.value.change
    change_confirm(actor=second, change_id=change.id, digest=change.digest)
    assert signed_in(with_password())
    assert kavach("user", "reset-codes", "ann").status == 1
    assert kavach("audit", "verify").status == 0


def with_token(token):
    return Client().get("/v1/approvals", headers={"Authorization": f"Bearer {token}"})


def test_a_token_expires_only_if_it_was_issued_so(ann, kavach, time_machine):
    client = with_password()
    issued = client.post("/admin/token/", filled_in(client.get("/admin/token/")))
    tokens = [soup(issued).select_one("#secret").text]
    for name, flags in (("bob", ["--expires", "91d"]), ("cy", [])):
        cast.approver(name)
        tokens.append(kavach("user", "token", name, *flags, "--json").json["token"])
    for days, expected in ((89, [200, 200, 200]), (1, [401, 200, 200]), (900, [401, 401, 200])):
        time_machine.shift(timedelta(days=days))
        assert [with_token(token).status_code for token in tokens] == expected
    assert with_token(tokens[0]).json()["code"] == "token_expired"


def test_a_leaver_loses_access_for_good_and_their_mandates_need_attention(kavach):
    bot, bea = cast.buyer(), cast.person("bea", "owner")
    leaver, stayer = with_password("owner"), with_password("bea")
    token = kavach("user", "token", "owner", "--json").json["token"]
    kavach("user", "deactivate", "owner")
    assert "bot can still spend on the word of owner" in words(stayer.get("/admin/attention/"))
    mandate_revoke(actor=bea, mandate_id=bot.mandate.id)
    assert "can still spend" not in words(stayer.get("/admin/attention/"))

    user_update(actor=bea, user=cast.owner().user, active=True)
    assert (signed_in(leaver), with_token(token).status_code) == (False, 401)
    assert Event.objects.filter(action="user.token_revoked").count() == 1
