"""The last line of every test that moves money."""

from kernel.models import Order
from kernel.services.audit import audit_verify, log_seal, order_replay
from kernel.services.verify.authority import authority_faults
from kernel.services.verify.carried import totals_at


def assert_books_agree():
    """The chains, the log, the ledger, holds and counters agree, and every order replays.

    A test may still edit a role, key or payee behind the log's back, to see what the rules do.
    """
    log_seal()
    problems = audit_verify().problems
    edited = set(authority_faults()) if problems else set()
    assert not (found := [each for each in problems if each not in edited]), "\n".join(found)
    assert totals_at(0) == {}, "The hourly check would not account for how this money moved."
    for order_id in Order.objects.values_list("id", flat=True):
        replay = order_replay(order_id)
        assert replay.ok, f"{order_id}: " + "\n".join(replay.problems)
