"""The hourly check finds damage to what is new, and the weekly one damage to what is old."""

from datetime import timedelta

import pytest
from django.db.models import F

from kavach_site import tasks
from kernel import clock, models
from kernel.models import Checkpoint, Event, Heartbeat, Leaf, LedgerEntry, Order
from kernel.orders.refunds import order_refund
from kernel.services import audit_watch
from kernel.services.audit import log_seal
from kernel.services.audit_watch import WHOLE, WHOLE_EVERY, audit_check, witness_path
from kernel.services.freezes import freeze_set
from kernel.services.heartbeats import heartbeat_record
from kernel.services.wallets import wallet_fund
from marketplace.models import Product
from tests.kernel.audit.test_verify import drop, edit, mint_money, promote, replace
from tests.support import cast, tampering

pytestmark = pytest.mark.django_db


def check():
    """What the scheduled job finds wrong, if anything."""
    tasks.audit()
    return Heartbeat.objects.get(name="audit").detail


def last_whole():
    return Heartbeat.objects.get(name=WHOLE).at


@pytest.fixture
def bot():
    return cast.buyer()


@pytest.fixture
def old(bot):
    """An order that a check of the whole log has passed."""
    order = bot.buy(cast.product("Lamp", 40_00))
    log_seal()
    assert check() == ""
    tampering.take_control()
    return order


def damage(order):
    Order.objects.filter(pk=order.pk).update(payee="thief")


def test_damage_to_what_is_new_is_found_within_the_hour(bot, old, subtests):
    mark = audit_watch.Mark.model_validate_json(witness_path().with_suffix(".json").read_text())
    new = bot.buy(cast.product("Chair", 90_00, stock=2))
    log_seal()
    its, last = {"chain": f"order:{new.id}"}, {"number": Leaf.objects.count() - 1}

    def pay_the_old_order_again():
        entry = LedgerEntry.objects.get(order=old)
        entry.id, entry.created_at = "payment:again", clock.now()
        LedgerEntry.objects.bulk_create([entry])

    def append_to_the_old_order():
        tampering.rewrite(old, lambda events: events.append(events[-1] | {"data": {}}))

    for change, named in [
        (edit(Event, its, body=replace("body", "USD", "EUR")), "was altered"),
        (edit(Event, its, actor="nobody"), "is listed under another"),
        (drop(Event, **its, seq=2), f"Event 2 of order:{new.id} is missing"),
        (drop(Event, **its), "is in the log, but is missing"),
        (lambda: tampering.rewrite(new, lambda all: all[0].update(request="x")), "rewritten"),
        (append_to_the_old_order, "is neither sealed nor waiting to be"),
        (edit(Leaf, last, subtrees=""), "of the log was altered"),
        (edit(Leaf, {"number": mark.leaves - 1}, subtrees="00 " * 9), "checkpoint you kept"),
        (edit(Checkpoint, {"pk__gt": mark.checkpoint_id}, size=1), "signed for another size"),
        (lambda: damage(new), f"Order {new.id}: "),
        (edit(LedgerEntry, {"order": new}, credit="payee:thief"), f"entry payment:{new.id}"),
        (pay_the_old_order_again, "Ledger entry payment:again is in no event"),
        (mint_money, "Ledger entry funding:minted is in no event"),
        (edit(models.Wallet, balance=F("balance") + 1), "The balance of wallet main is +1 from"),
        (edit(models.Mandate, spent=90_00), f"mandate {new.mandate_id} is -4000 from"),
        (edit(models.Mandate, added=5), "has 5 added to its budget"),
        (edit(models.Wallet, held=1), "Wallet main has held 1"),
        (edit(models.Errand, {"pk": new.errand_id}, committed=0), "has committed 0"),
        (edit(Product, reserved=1), "has reserved 1"),
        (edit(models.SellerAccount, payee="thief"), "The payee setting of seller shop"),
        (lambda: cast.operator() and promote(), "The groups setting of user operator"),
    ]:
        with subtests.test(named), tampering.undone():
            audit_watch.mark_keep(mark)
            change()
            assert named in check()
            assert last_whole() < new.created_at


def test_a_new_event_brings_its_old_order_back_into_the_check(old):
    order_refund(actor=cast.operator(), order_id=old.id, amount=500, reason="Scratched")
    damage(old)
    assert f"Order {old.id}: " in check()


def test_honest_work_passes_whether_or_not_it_was_sealed_at_each_check(bot, old):
    whole = last_whole()
    for step in [
        lambda: bot.buy(cast.product("Chair", 90_00)),
        lambda: order_refund(actor=cast.operator(), order_id=old.id, amount=500, reason="Dent"),
        log_seal,
        lambda: wallet_fund(actor=cast.owner(), wallet_id="main", amount=7),
        lambda: bot.buy(cast.product("Desk", 1_500_00, stock=1)),
        log_seal,
        lambda: cast.approve(Order.objects.get(state="AWAITING_APPROVAL")),
        lambda: freeze_set(actor=cast.operator(), scope="all", frozen=True, reason="Drill"),
    ]:
        step()
        assert check() == ""
    assert last_whole() == whole < Heartbeat.objects.get(name="audit").at


def test_damage_to_what_is_old_is_found_within_the_week(old, time_machine):
    damage(old)
    time_machine.move_to(clock.now() + WHOLE_EVERY - timedelta(hours=1))
    assert check() == ""
    time_machine.shift(timedelta(hours=1))
    assert f"Order {old.id}: " in check()


def test_a_failure_stands_until_the_whole_log_passes(old):
    damage(old)
    assert not audit_check().ok
    assert check()
    heartbeat_record("audit")  # as someone with only the database would
    assert check()
    Order.objects.update(payee=old.payee)
    assert check() == ""


def test_a_tail_that_passes_leaves_the_alarm_that_another_host_raised_meanwhile(old, monkeypatch):
    def meanwhile(mark):
        heartbeat_record("audit", ok=False, detail="Found elsewhere")
        return ()

    monkeypatch.setattr(audit_watch, "tail_problems", meanwhile)
    damage(old)
    assert check() == "Found elsewhere"
    assert f"Order {old.id}: " in check()


@pytest.mark.parametrize("whole_pass", [tasks.audit, audit_check], ids=["scheduled", "by hand"])
def test_a_whole_pass_leaves_an_alarm_that_was_raised_after_it_began(old, monkeypatch, whole_pass):
    verify = audit_watch.audit_verify

    def overtaken(**options):
        report = verify(**options)
        monkeypatch.setattr(audit_watch, "audit_verify", verify)
        damage(old)
        assert not audit_check().ok
        return report

    audit_watch.mark_forget()
    monkeypatch.setattr(audit_watch, "audit_verify", overtaken)
    whole_pass()
    assert not Heartbeat.objects.get(name="audit").ok
    heartbeat_record("audit")  # as someone with only the database would
    assert f"Order {old.id}: " in check()


def test_an_alarm_from_before_the_clock_was_put_back_can_be_cleared(old):
    Heartbeat.objects.update(ok=False, detail="Mended", at=clock.now() + timedelta(days=1))
    assert check() == ""


@pytest.mark.parametrize(
    "unsettle",
    [
        lambda: witness_path().unlink(),
        lambda: witness_path().with_suffix(".json").write_text("{"),
        lambda: Heartbeat.objects.all().delete(),
    ],
    ids=["checkpoint set aside", "mark unreadable", "heartbeat gone"],
)
def test_without_a_sound_starting_point_the_whole_log_is_checked(old, unsettle):
    damage(old)
    unsettle()
    assert f"Order {old.id}: " in check()
