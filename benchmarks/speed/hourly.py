"""The hourly audit check of new orders, on top of a history."""

from benchmarks.speed.company import purchases
from benchmarks.speed.figures import UnsoundError, expect, seconds
from kernel import clock
from kernel.audit.log import log_seal
from kernel.models import Heartbeat
from kernel.services.audit_watch import WHOLE, audit_watch, mark_keep, mark_take
from kernel.services.heartbeats import heartbeat_record
from kernel.services.verify.tail import Mark, Tail


def hour_pass(orders: int) -> Mark:
    """Place real orders, after a mark that takes the copied history as checked."""
    log_seal()
    if (mark := mark_take(whole_at=clock.now(), at=clock.now())) is None:
        raise UnsoundError("The history is not sealed.")
    heartbeat_record("audit")
    for purchase in purchases(orders):
        purchase.submit()
    log_seal()
    expect(len(Tail.after(mark).ids("order")) == orders, "The check would read other orders.")
    return mark


def hour_check(mark: Mark) -> list[float]:
    mark_keep(mark)
    before = Heartbeat.objects.get(name="audit")
    took = seconds(audit_watch)
    after = Heartbeat.objects.get(name="audit")
    expect(after.ok and after.at > before.at, f"The check did not pass. {after.detail}")
    expect(not Heartbeat.objects.filter(name=WHOLE).exists(), "It checked the whole log.")
    return [took]
