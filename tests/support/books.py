"""The last line of every test that moves money."""

from kernel.models import Order
from kernel.services.audit import audit_verify, log_seal, order_replay


def assert_books_agree():
    """The chains, the log, the ledger, holds and counters agree, and every order replays."""
    log_seal()
    report = audit_verify()
    assert report.ok, "\n".join(report.problems)
    for order_id in Order.objects.values_list("id", flat=True):
        replay = order_replay(order_id)
        assert replay.ok, f"{order_id}: " + "\n".join(replay.problems)
