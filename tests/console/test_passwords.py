"""A new password, by each of its three doors."""

import pytest

from kavach_site.console.common.display import url_of
from kernel.errors import ForbiddenError
from kernel.models import Event
from kernel.services.people import user_set_password
from tests.approvals.doors import with_token
from tests.console.reading import errors
from tests.support import cast

NEW = "another long passphrase"
OWN_PAGE = "/admin/password_change/"
OWN = {"current": cast.PASSWORD, "password": NEW, "again": NEW}


@pytest.mark.parametrize("actor", ["approver", "owner", "kavach:shell"])
def test_a_new_password_is_logged_and_ends_other_sessions_and_the_token(browse, kavach, actor):
    here, elsewhere = browse("approver"), browse("approver")
    bot, user = with_token(cast.approver()), cast.approver().user
    assert bot.get("/v1/approvals").status_code == 200

    if actor == "approver":
        assert "Your password was changed." in here.post(OWN_PAGE, OWN, follow=True).text
    elif actor == "owner":
        browse("owner").post(url_of(user, "password"), {"password": NEW})
    else:
        kavach("user", "password", "approver", "--password-stdin", stdin=NEW)

    user.refresh_from_db()
    assert user.check_password(NEW)
    assert Event.objects.get(action="user.password_set").actor == actor
    assert bot.get("/v1/approvals").status_code == 401
    assert elsewhere.get("/inbox/").status_code == 302
    assert (here.get("/inbox/").status_code == 200) == (actor == "approver")


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"current": "a guess"}, "current"),
        ({"again": "a slip of the hand"}, "again"),
        ({"password": "short", "again": "short"}, "password"),
        ({"password": "password", "again": "password"}, "password"),
    ],
)
def test_a_bad_change_names_its_field(browse, change, field):
    assert list(errors(browse("auditor").post(OWN_PAGE, OWN | change))) == [field]
    assert cast.auditor().user.check_password(cast.PASSWORD)


@pytest.mark.django_db
def test_only_an_owner_sets_someone_elses():
    with pytest.raises(ForbiddenError):
        user_set_password(actor=cast.operator(), user=cast.owner().user, password=NEW)
