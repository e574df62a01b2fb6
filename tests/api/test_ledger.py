from threading import Event

import pytest
from django.db import transaction
from django.test import Client

from kernel.orders.refunds import order_refund
from kernel.services.wallets import wallet_fund, wallet_withdraw
from tests.approvals.doors import with_token
from tests.support import cast
from tests.support.races import race

pytestmark = pytest.mark.django_db


class Reader:
    """Keeps the last `next`, as the company's books would."""

    def __init__(self, name="auditor"):
        self.client, self.query = with_token(cast.person(name, "auditor")), {}

    def page(self):
        reply = self.client.get("/v1/ledger", self.query).json()
        self.query = {"cursor": reply["next"]}
        return reply["items"]

    def amounts(self):
        return [entry["amount"] for page in iter(self.page, []) for entry in page]


def fund(amount, wallet_id="main"):
    wallet_fund(actor=cast.owner(), wallet_id=wallet_id, amount=amount)


def test_live_entries_come_oldest_first():
    reader = Reader()
    assert (reader.page(), reader.query) == ([], {"cursor": "0"})
    cast.wallet("play", sandbox=True)
    order = cast.buyer().buy(cast.product(price=5_000))
    order_refund(actor=cast.operator(), order_id=order.id, reason="Dented", amount=700)

    funding, payment, refund = reader.page()

    assert (funding["from"], funding["order"]) == ("outside:funding", None)
    assert payment == {
        "id": f"payment:{order.id}",
        "kind": "payment",
        "from": "wallet:main",
        "to": "payee:shop",
        "amount": 5_000,
        "currency": "USD",
        "order": order.id,
        "at": order.changed_at.isoformat().replace("+00:00", "Z"),
    }
    assert (refund["kind"], refund["to"], refund["amount"]) == ("refund", "wallet:main", 700)


def test_a_reader_who_comes_back_gets_what_is_new_whatever_its_time(monkeypatch, time_machine):
    monkeypatch.setattr("kavach_site.api.ledger.PAGE_SIZE", 2)
    monkeypatch.setattr("approvals.feed._BATCH", 3)
    reader = Reader()
    cast.wallet(funds=1)
    for amount in (2, 3, 4, 5):
        fund(amount)
    assert (reader.amounts(), reader.amounts()) == ([1, 2, 3, 4, 5], [])

    time_machine.move_to("2020-01-01")
    fund(6)

    assert reader.amounts() == [6]


@pytest.mark.parametrize(
    ("role", "status"), [("auditor", 200), ("operator", 200), ("owner", 200), ("approver", 403)]
)
def test_who_may_read_it(role, status):
    assert with_token(cast.person("pat", role)).get("/v1/ledger").status_code == status


def test_an_agent_may_not():
    assert Client(headers=cast.buyer().headers).get("/v1/ledger").status_code == 401


def test_a_cursor_that_a_restore_undid_is_refused():
    reader = Reader()
    cast.wallet(funds=1)
    with transaction.atomic():  # what a restore forgets
        fund(2), reader.amounts()
        transaction.set_rollback(True)
    fund(3), fund(4)
    assert Reader("another").amounts() == [1, 3, 4]

    reply = reader.client.get("/v1/ledger", reader.query)

    assert (reply.status_code, reply.json()["code"]) == (409, "unknown_cursor")


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_an_entry_that_commits_after_a_later_one_is_not_missed():
    cast.wallet("slow", 5), cast.wallet("quick", 2)
    reader, written, read = Reader(), Event(), Event()

    def slow():
        with transaction.atomic():
            wallet_withdraw(actor=cast.owner(), wallet_id="slow", amount=3, reason="Mistyped")
            written.set()
            assert read.wait(30)

    def quick():
        assert written.wait(30)
        fund(4, "quick")
        amounts = reader.amounts()
        read.set()
        return amounts

    assert race(slow, quick)[1] == [5, 2, 4]
    assert reader.amounts() == [3]


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_rival_readers_among_writers_all_see_every_entry_once_in_one_order():
    readers = [Reader(name) for name in ("a", "b", "c")]
    starts = (100, 200, 300)
    for start in starts:
        cast.wallet(f"w{start}", start)

    def writing(start):
        return lambda: [fund(start + n, f"w{start}") for n in range(1, 10)]

    def reading(reader):
        return lambda: [amount for _ in range(8) for amount in reader.amounts()]

    early = race(*map(reading, readers), *map(writing, starts))[:3]

    seen = [amounts + reader.amounts() for amounts, reader in zip(early, readers, strict=True)]
    assert seen[0] == seen[1] == seen[2]
    assert sorted(seen[0]) == [start + n for start in starts for n in range(10)]
