from kernel.models import LedgerEntry, Order, RailPayment, Refund
from kernel.replay.evidence import evidence_verify
from kernel.services.audit import evidence_export, order_replay
from kernel.services.keys import verifier_key
from tests.kernel.rails.conftest import _standin_server, shop, standin  # noqa: F401
from tests.support import tampering


def test_the_rails_references_are_held_to_the_events(shop):  # noqa: F811
    order = shop.refund(shop.paid_order(), amount=4_000)
    assert evidence_verify(evidence_export(order.id), [verifier_key()]).problems == ()
    for rows, values, named in [
        (Order.objects, {"rail_reference": "order_other"}, "rail_reference"),
        (RailPayment.objects, {"id": "pay_other"}, "rail payments"),
        (RailPayment.objects, {"returned": 0}, "rail payments"),
        (RailPayment.objects, {"fate": "stray"}, "rail payments"),
        (Refund.objects, {"rail_reference": "rfnd_other"}, "refunds"),
        (LedgerEntry.objects.filter(kind="collection"), {"amount": 1}, "entry collection:"),
    ]:
        with tampering.undone():
            tampering.take_control()
            rows.update(**values)
            replay = order_replay(order.id)
            assert (replay.ledger, named in replay.problems[0]) == ("fail", True), replay
