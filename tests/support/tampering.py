"""What someone who controls the test database can do to it."""

import json
from contextlib import contextmanager

from django.db import connection, transaction

from kernel.clock import from_micros
from kernel.formats import jws
from kernel.formats.claims import ReceiptClaims
from kernel.formats.events import GENESIS, event_body, event_hash
from kernel.keys import keyring
from kernel.models import Checkpoint, Event, Leaf, Order, UnsealedHead
from kernel.services.audit import log_seal
from kernel.store.triggers import triggers_drop


def take_control():
    triggers_drop(connection)


def rewrite(order, edit):
    """Let `edit` change the list of an order's events, then link and hash them again."""
    take_control()
    chain = f"order:{order.id}"
    stored = list(Event.objects.filter(chain=chain).order_by("seq"))
    bodies = [json.loads(event.body) for event in stored]
    edit(bodies)
    Event.objects.filter(chain=chain).delete()
    prev = GENESIS
    for seq, fields in enumerate(bodies, start=1):
        rest = {k: v for k, v in fields.items() if k not in ("v", "chain", "seq", "prev")}
        body = event_body(chain=chain, seq=seq, prev=prev, rest=rest)
        prev = event_hash(body)
        indexed = {"action": rest["action"], "actor": rest["actor"], "at": from_micros(rest["at"])}
        Event.objects.create(chain=chain, seq=seq, body=body, hash=prev, **indexed)


def rebuild_log():
    """With the signing key too: a whole new log and new receipts over the events as they are."""
    take_control()
    for table in (Leaf, Checkpoint, UnsealedHead):
        table.objects.all().delete()
    heads = {event.chain: event for event in Event.objects.order_by("seq")}
    UnsealedHead.objects.bulk_create(
        UnsealedHead(chain=e.chain, seq=e.seq, hash=e.hash, created_at=e.at) for e in heads.values()
    )
    for event in Event.objects.filter(action="order.settled"):
        order = Order.objects.get(pk=event.chain.removeprefix("order:"))
        claims = jws.read(order.receipt, ReceiptClaims)
        claims = claims.model_copy(update={"seq": event.seq, "head": event.hash})
        Order.objects.filter(pk=order.pk).update(receipt=keyring().signer.sign(claims))
    log_seal()


def data_of(events, action, nth=0):
    return [event for event in events if event["action"] == action][nth]["data"]


@contextmanager
def undone():
    """Lets one test try many changes on the same records."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
