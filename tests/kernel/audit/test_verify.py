"""Someone who controls the database changes it, and `audit verify` names what they changed."""

import pytest
from django.contrib.auth.models import Group, User
from django.db import connection
from django.db.models import F, Value
from django.db.models.functions import Replace
from filelock import FileLock

from kavach_site import tasks
from kernel import clock, models
from kernel.models import Checkpoint, Event, Heartbeat, Leaf, LedgerEntry, Order
from kernel.services.audit import audit_verify, log_seal, order_replay
from kernel.services.audit_watch import witness_path
from kernel.services.freezes import freeze_set
from kernel.services.people import user_update
from kernel.services.sellers import seller_update
from kernel.services.verify import chains
from marketplace.models import Product
from tests.support import cast, tampering

pytestmark = pytest.mark.django_db


def edit(model, where=None, **values):
    return lambda: model.objects.filter(**where or {}).update(**values)


def drop(model, **where):
    return lambda: model.objects.filter(**where).delete()


def replace(column, old, new):
    return Replace(F(column), Value(old), Value(new))


def mint_money():
    LedgerEntry.objects.create(
        id="funding:minted",
        kind="funding",
        debit="outside:funding",
        credit="wallet:main",
        amount=5,
        currency="USD",
        wallet_id="main",
        created_at=clock.now(),
    )
    models.Wallet.objects.update(balance=F("balance") + 5)


def remove_the_order():
    for model in (models.Answer, models.Hold, models.OrderLine, models.Refund, models.Notice):
        model.objects.all().delete()
    LedgerEntry.objects.exclude(order=None).delete()
    Order.objects.all()._raw_delete("default")


def promote():
    User.objects.get(username="operator").groups.add(Group.objects.get(name="approver"))


FUNDED = {"action": "wallet.funded"}
TAMPERING = [
    (edit(Event, FUNDED, body=replace("body", "USD", "EUR")), "Event 2 of wallet:main was altered"),
    (edit(Event, FUNDED, hash="0" * 64), "Event 2 of wallet:main was altered"),
    (edit(Event, FUNDED, actor="nobody"), "Event 2 of wallet:main is listed under another"),
    (drop(Event, action="wallet.added"), "Event 1 of wallet:main is missing"),
    (drop(Event, action="order.refunded"), "is in the log, but is missing"),
    (drop(Event, chain="agent:bot"), "Event 1 of agent:bot is in the log, but is missing"),
    (edit(Leaf, {"number": 3}, subtrees=""), "Leaf 3 of the log was altered"),
    (drop(Leaf, number=1), "Leaf 1 of the log is missing"),
    (edit(Checkpoint, size=1), "was signed for another size"),
    (edit(Order, total=F("total") + 1), "The order's total is not"),
    (remove_the_order, "has events, but it or its terms are missing"),
    (edit(LedgerEntry, {"kind": "payment"}, credit="payee:thief"), "Ledger entry payment:ord_"),
    (edit(LedgerEntry, {"kind": "funding"}, amount=1), "Ledger entry funding:fun_"),
    (mint_money, "Ledger entry funding:minted is in no event"),
    (edit(models.Wallet, balance=F("balance") + 1), "Wallet main has balance 850501, but"),
    (edit(models.Wallet, held=1), "Wallet main has held 1, but its open holds add up to 0"),
    (edit(models.Wallet, unreviewed=1), "Wallet main has unreviewed 1"),
    (edit(models.Mandate, spent=0), "has spent 0, but its settled orders add up to 150000"),
    (edit(models.Mandate, held=1), "has held 1, but its open orders"),
    (edit(models.Errand, committed=0), "has committed 0"),
    (edit(Product, reserved=1), "has reserved 1"),
    (edit(models.SellerAccount, payee="thief"), "The payee setting of seller shop"),
    (edit(models.Agent, key_hash="f" * 64), "The api_key_fingerprint setting of agent bot"),
    (edit(models.Wallet, rail="razorpay"), "The rail setting of wallet main"),
    (edit(models.Currency, {"code": "USD"}, decimals=0), "The decimals setting of wallet main"),
    (edit(models.Installation, frozen=True), "The frozen setting of installation"),
    (promote, "The groups setting of user operator"),
]


def test_each_change_is_found_and_named_first(full_order, subtests):
    tampering.take_control()
    assert audit_verify().ok
    for change, named in TAMPERING:
        with subtests.test(named), tampering.undone():
            change()
            assert named in "".join(audit_verify().problems[:1])


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL enforces its types")
def test_a_value_of_the_wrong_type_is_a_finding_and_not_a_crash(full_order):
    tampering.take_control()
    for table, change in [
        ("order", "created_at = 'junk'"),
        ("order", "changed_at = '2026-13-45 00:00:00'"),
        ("ledgerentry", "amount = 1.5"),
        ("event", "body = x'00ff'"),
        ("leaf", "subtrees = x'00ff'"),
        ("checkpoint", "note = x'00ff'"),
    ]:
        with tampering.undone(), connection.cursor() as cursor:
            cursor.execute(f"UPDATE kernel_{table} SET {change}")
            assert not audit_verify().ok, change
            assert not order_replay(full_order.id).ok, change


def test_changes_made_through_the_services_are_no_fault(full_order):
    seller_update(actor=cast.owner(), seller_id="shop", payee="new bank account")
    user_update(actor=cast.owner(), user=cast.operator().user, groups=["operator", "auditor"])
    cast.set_policy("main", "[limits]\nwaiting_orders = 3")
    freeze_set(actor=cast.operator(), scope="all", frozen=True, reason="Drill")
    User.objects.create_superuser("root")
    assert audit_verify().problems == ()


def test_an_edited_policy_is_found_before_any_order_uses_it():
    cast.wallet()
    tampering.take_control()
    models.PolicyRevision.objects.update(document=replace("document", "100000", "900000"))
    assert audit_verify().problems == (
        "The review setting of policy main is not what its events record.",
    )


def test_a_chain_that_was_rewritten_and_hashed_again_is_found(full_order):
    tampering.rewrite(full_order, lambda events: events[0].update(request="covered up"))
    assert "has been rewritten" in audit_verify().problems[0]


def test_an_event_that_bypassed_the_outbox_is_found(full_order):
    tampering.rewrite(full_order, lambda events: events.append(events[-1] | {"data": {}}))
    assert "is neither sealed nor waiting to be" in audit_verify().problems[0]


def cut_the_tail():
    """Erase the newest user so well that the database alone shows nothing of it."""
    earlier, user = log_seal(), cast.person("latecomer").user
    kept = log_seal().note
    tasks.audit()
    tampering.take_control()
    Event.objects.filter(chain=f"user:{user.pk}").delete()
    Leaf.objects.filter(number__gte=earlier.size).delete()
    Checkpoint.objects.filter(id__gt=earlier.id).delete()
    return kept


def test_a_cut_tail_is_found_with_a_checkpoint_kept_outside(full_order):
    kept = cut_the_tail()
    assert audit_verify().ok
    assert "its end was cut off" in audit_verify(checkpoint=kept).problems[0]


def test_a_log_rebuilt_with_the_signing_key_is_found_with_a_checkpoint_kept_outside(full_order):
    kept = log_seal().note
    tampering.rewrite(full_order, lambda events: events[0].update(request="covered up"))
    for n in range(12):  # so that it is no shorter than before
        cast.person(f"filler{n}")
    tampering.rebuild_log()
    assert audit_verify().ok
    (problem,) = audit_verify(checkpoint=kept).problems
    assert "are not those that the checkpoint you kept signed" in problem


def test_a_log_that_only_grew_extends_every_earlier_checkpoint():
    kept = [log_seal().note]
    for n in range(5):
        cast.person(f"person{n}")
        kept.append(log_seal().note)
    assert all(audit_verify(checkpoint=note).ok for note in kept)


def test_progress_ends_at_the_total_and_pages_lose_no_event(full_order, monkeypatch):
    monkeypatch.setattr(chains, "_PAGE", 2)
    monkeypatch.setattr(chains, "_RECENT_CHAINS", 1)
    seen = []
    assert audit_verify(progress=lambda *step: seen.append(step)).ok
    assert seen == sorted(seen)
    assert seen[-1][0] == seen[-1][1] > 0


def test_the_scheduled_check_remembers_its_last_checkpoint_and_fails_health(full_order, client):
    cut_the_tail()
    assert Heartbeat.objects.get(name="audit").ok
    for _ in range(2):  # the failed check must not become the new truth
        tasks.audit()
        assert "its end was cut off" in Heartbeat.objects.get(name="audit", ok=False).detail
    health = client.get("/health")
    assert health.status_code == 503
    assert "The last audit job failed." in health.json()["problems"]


def test_the_scheduled_seal_reports_a_damaged_log():
    cast.owner()
    tasks.seal()
    assert Heartbeat.objects.get(name="seal").ok
    tampering.take_control()
    Leaf.objects.all().delete()
    tasks.seal()
    assert "leaf 0 is missing" in Heartbeat.objects.get(name="seal", ok=False).detail


def test_a_scheduled_check_is_skipped_while_another_is_going_on():
    with FileLock(witness_path().with_suffix(".lock")):
        tasks.audit()
    assert not Heartbeat.objects.filter(name="audit").exists()
    tasks.audit()
    assert Heartbeat.objects.get(name="audit").ok
