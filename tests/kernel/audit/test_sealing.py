from concurrent.futures import ThreadPoolExecutor
from threading import Event as Signal

import pytest
from django.db import connection, transaction

from kernel.access import SYSTEM
from kernel.audit import chains, log
from kernel.audit.log import LogDamagedError
from kernel.formats import merkle
from kernel.formats.events import leaf_entry
from kernel.formats.notes import TreeHead
from kernel.keys import keyring
from kernel.models import Checkpoint, Event, Leaf, Order, UnsealedHead
from kernel.services.audit import audit_verify, log_seal, order_replay
from tests.support import cast, tampering
from tests.support.books import assert_books_agree
from tests.support.processes import PATIENCE

pytestmark = pytest.mark.django_db


@transaction.atomic
def write(*names):
    for name in names:
        chains.record("errand", name, "errand.noted", SYSTEM)


def on_own_connection(work, *arguments):
    try:
        return work(*arguments)
    finally:
        connection.close()


def test_sealing_covers_every_head_across_batches(monkeypatch):
    monkeypatch.setattr(log, "SEAL_BATCH", 4)
    write(*range(10), 0)
    assert audit_verify().unsealed == 11
    assert log_seal().size == Leaf.objects.count() == 11
    report = audit_verify()
    assert (report.ok, report.unsealed, report.unsealed_since) == (True, 0, None)


def test_sealing_nothing_new_signs_nothing_new():
    empty = log_seal()
    assert TreeHead.open(empty.note, keyring().trust.keys).root == merkle.EMPTY_ROOT
    assert log_seal() == empty


def test_a_proof_is_one_query_of_few_leaves(django_assert_num_queries):
    write(*range(100))
    head = TreeHead.open(log_seal().note, keyring().trust.keys)
    leaf = Leaf.objects.get(number=37)
    with django_assert_num_queries(1) as queries:
        (proof,) = log.proofs_read([merkle.inclusion_spans(37, head.size)])
    assert queries[0]["sql"].partition(" IN ")[2].count(",") < 2 * head.size.bit_length()
    entry = leaf_entry(leaf.chain, leaf.seq, leaf.hash)
    assert merkle.included(entry, index=37, size=head.size, proof=proof, root=head.root)


@pytest.mark.parametrize(
    "damage",
    [
        lambda: Leaf.objects.filter(number=2).update(subtrees="00" * 32),
        lambda: Leaf.objects.filter(number=2).delete(),
        lambda: Leaf.objects.create(number=3, chain="order:x", seq=1, hash="", subtrees=""),
        lambda: Checkpoint.objects.update(note="forged"),
        lambda: Checkpoint.objects.all().delete(),
    ],
    ids=["altered", "cut", "slipped in", "forged checkpoint", "no checkpoint"],
)
def test_the_sealer_never_signs_over_a_damaged_tree(damage):
    write(*range(3))
    log_seal()
    tampering.take_control()
    damage()
    write("later")
    with pytest.raises(LogDamagedError):
        log_seal()
    assert UnsealedHead.objects.count() == 1
    assert not audit_verify().ok


def test_a_head_with_a_lower_id_that_appears_later_is_still_sealed():
    write("slow", "quick")
    slow = UnsealedHead.objects.earliest("id")
    UnsealedHead.objects.filter(pk=slow.pk).delete()  # as if it had not committed yet
    log_seal()
    slow.save()
    log_seal()
    sealed = Leaf.objects.order_by("number").values_list("chain", flat=True)
    assert list(sealed) == ["errand:quick", "errand:slow"]
    assert audit_verify().ok


@pytest.mark.postgres
@pytest.mark.django_db(transaction=True)
def test_a_writer_that_commits_after_a_later_one_is_not_missed():
    written, sealed = Signal(), Signal()

    @transaction.atomic
    def slow_writer():
        write("slow")
        written.set()
        assert sealed.wait(PATIENCE)

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(on_own_connection, slow_writer)
        assert written.wait(PATIENCE)
        write("quick")
        first = log_seal()
        sealed.set()
        slow.result()
    assert (first.size, log_seal().size) == (1, 2)
    assert audit_verify(checkpoint=first.note).ok


@pytest.mark.django_db(transaction=True)
def test_many_writers_and_two_sealers_miss_nothing_and_raise_no_false_alarm():
    buyers = [cast.buyer(f"bot{n}", f"wallet{n}") for n in range(3)]
    items = [cast.product(price=100) for _ in range(3)]
    kept, done = log_seal().note, Signal()

    def shop(buyer):
        for item in items:
            assert order_replay(buyer.buy(item).id).problems == ()

    def keep_sealing():
        while not done.wait(0.03):
            log_seal()

    with ThreadPoolExecutor(5) as pool:
        sealers = [pool.submit(on_own_connection, keep_sealing) for _ in range(2)]
        shoppers = [pool.submit(on_own_connection, shop, buyer) for buyer in buyers]
        try:
            while not all(each.done() for each in shoppers):
                assert audit_verify(checkpoint=kept).problems == ()
        finally:
            done.set()
        for each in (*shoppers, *sealers):
            each.result()
    assert Order.objects.filter(state="SETTLED").count() == 9
    assert_books_agree()
    assert Leaf.objects.count() == Leaf.objects.values("chain", "seq").distinct().count()
    assert set(Leaf.objects.values_list("chain")) == set(Event.objects.values_list("chain"))


@pytest.mark.django_db(transaction=True)
def test_an_order_paid_during_a_verification_neither_waits_nor_shows_in_it():
    bot, lamp = cast.buyer(), cast.product()
    bought = []

    def buy_once(done, total):
        if not bought:
            with ThreadPoolExecutor() as pool:
                bought.append(pool.submit(on_own_connection, bot.buy, lamp).result(PATIENCE))

    report = audit_verify(progress=buy_once)
    assert (report.problems, report.orders, bought[0].state) == ((), 0, "SETTLED")
    assert report.unsealed == report.events < Event.objects.count()
