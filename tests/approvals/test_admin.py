import pytest

from approvals.models import Delivery, Webhook
from approvals.notify.manage import webhook_set, webhook_test
from kavach_site.console.common.display import list_url, url_of
from kernel.models import Event
from tests.approvals.doors import page_of, signed_in, words
from tests.support import cast

pytestmark = pytest.mark.usefixtures("bot")

# No worker runs here, so nothing is ever sent to it.
URL = "http://127.0.0.1/hook/s3cret"
FORM = {"name": "Payments", "url": URL, "format": "json", "topics": ["orders"], "active": "on"}


@pytest.fixture
def owner():
    return signed_in(cast.owner())


@pytest.fixture
def operator():
    return signed_in(cast.operator())


@pytest.fixture
def webhook():
    return webhook_set(actor=cast.owner(), name="Payments", url=URL)


@pytest.fixture
def failed(webhook):
    delivery = webhook_test(actor=cast.owner(), webhook_id=webhook.id)
    Delivery.objects.update(status="failed", error="It answered 500.", attempts=10)
    return delivery


def last_act():
    event = Event.objects.filter(chain="installation:1").latest("seq")
    return event.action, event.actor


def test_the_secret_is_shown_once_and_the_path_never(owner):
    added = owner.post(list_url(Webhook, "add"), FORM)

    webhook = Webhook.objects.get()
    assert words(page_of(added).select_one("#secret")) == webhook.secret
    assert last_act() == ("webhook.added", "owner")
    pages = [
        owner.get(url) for url in (list_url(Webhook), url_of(webhook), url_of(webhook, "edit"))
    ]
    assert [page.status_code for page in pages] == [200] * 3
    for text in [page.text for page in pages] + [event.body for event in Event.objects.all()]:
        assert webhook.secret not in text
        assert "s3cret" not in text


def test_an_edit_keeps_the_address_and_the_secret_until_it_is_replaced(owner, webhook):
    owner.post(url_of(webhook, "edit"), FORM | {"url": "", "name": "Ledger"})
    edited = Webhook.objects.get()
    assert (edited.name, edited.url, edited.secret) == ("Ledger", URL, webhook.secret)

    shown = words(page_of(owner.post(url_of(webhook, "rotate"))).select_one("#secret"))
    assert webhook.secret != shown == Webhook.objects.get().secret


@pytest.mark.parametrize(
    "url", ["ftp://127.0.0.1/", "127.0.0.1/hook", "http://", "http://127.0.0.1:99999/", "http://["]
)
def test_an_address_must_be_a_web_address(owner, url):
    reply = owner.post(list_url(Webhook, "add"), FORM | {"url": url})

    assert "not an http or https address" in reply.text
    assert not Webhook.objects.exists()


def test_owners_set_addresses_and_operators_retry(owner, operator, ana, webhook, failed):
    owners = [url_of(webhook, page) for page in ("edit", "rotate", "test", "remove")]
    operators = [
        url_of(failed, "retry"),
        url_of(failed, "discard"),
        list_url(Delivery, "retry_all"),
    ]

    for url in (*owners, list_url(Webhook, "add")):
        assert operator.post(url, FORM).status_code == 403
    for url in operators:
        assert owner.post(url).status_code == 403
    assert ana.get(list_url(Delivery)).status_code == 403


def test_a_failure_is_shown_and_its_retry_is_logged(operator, failed):
    assert "It answered 500." in operator.get(list_url(Delivery, outcome="undelivered")).text
    assert "It answered 500." not in operator.get(list_url(Delivery, outcome="sent")).text
    assert "webhook.test" in operator.get(url_of(failed)).text

    operator.post(url_of(failed, "retry"))

    assert Delivery.objects.get().status == "pending"
    assert last_act() == ("delivery.retried", "operator")


def test_retrying_all_leaves_out_a_webhook_that_is_off(operator, failed):
    for active, status in ((False, "failed"), (True, "pending")):
        Webhook.objects.update(active=active)
        operator.post(list_url(Delivery, "retry_all"))
        assert Delivery.objects.get().status == status


def test_discarding_a_message_is_logged(operator, failed):
    operator.post(url_of(failed, "discard"))

    assert (Delivery.objects.count(), last_act()) == (0, ("delivery.discarded", "operator"))


def test_removing_a_webhook_drops_what_had_not_reached_it(owner, webhook, failed):
    owner.post(url_of(webhook, "remove"))

    assert (Webhook.objects.count(), Delivery.objects.count()) == (0, 0)
    assert last_act() == ("webhook.removed", "owner")
