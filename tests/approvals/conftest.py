from unittest import mock

import pytest
import time_machine

from approvals.notify.manage import webhook_set
from kavach_site import tasks
from kernel import clock
from tests.approvals.doors import signed_in
from tests.approvals.receivers import Hooks, Mailbox
from tests.support import cast
from tests.support.books import assert_books_agree


@pytest.fixture
def bot(db):
    """An agent whose wallet asks a person above 1,000.00. The books must agree afterwards."""
    cast.approver("ana")
    yield cast.buyer()
    assert_books_agree()


@pytest.fixture
def order(bot):
    return bot.buy(cast.product("Wicker Bowl", 75_000), 2)


@pytest.fixture
def ana(bot):
    return signed_in(cast.approver("ana"))


@pytest.fixture
def ben(bot):
    return signed_in(cast.approver("ben"))


@pytest.fixture
def calendar():
    with time_machine.travel(clock.now()) as traveller:
        yield traveller


@pytest.fixture
def hooks():
    with Hooks() as receiver:
        yield receiver


@pytest.fixture
def webhook(bot, hooks):
    return webhook_set(actor=cast.owner(), name="Payments", url=hooks.url)


@pytest.fixture
def mailbox(settings):
    with Mailbox() as server:
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        settings.EMAIL_USE_TLS = False
        yield server


@pytest.fixture
def worker_at_hand(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with mock.patch("approvals.notify.sending.current_app") as celery:
        celery.send_task = lambda name, args, **_: tasks.deliver(*args)
        yield
