"""The operator's commands, from one process inside Kavach, since each start takes seconds."""

import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Listener
from pathlib import Path
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from django.db.models import Q

from approvals.models import Delivery
from approvals.notify.manage import deliveries_retry
from benchmarks.faults import plan
from benchmarks.faults.company import company_found
from kernel import clock
from kernel.access import Actor, Via, actor_named
from kernel.errors import KavachError
from kernel.models import Payout, PayoutBatch
from kernel.orders.receiving import order_receive
from kernel.orders.refunds import order_refund
from kernel.rails.bank.batches import batch_content, batch_make
from kernel.rails.bank.importing import bank_file_import
from kernel.services.freezes import freeze_set
from kernel.services.payouts import payout_retry


def desk_serve(address: str) -> None:
    """Takes a command's name and keywords, and gives an error's code, or "", and the result."""
    Path(address).unlink(missing_ok=True)
    with Listener(address, backlog=64) as listener:
        print("The desk is open.", flush=True)
        while True:
            threading.Thread(target=_serve, args=[listener.accept()], daemon=True).start()


def _serve(caller: Connection) -> None:
    with caller:
        name, keywords = caller.recv()
        try:
            reply = "", _COMMANDS[name](**keywords)
        except KavachError as error:
            reply = error.code, error.message
        except (InterfaceError, OperationalError):
            return
        except Exception as error:
            caller.send(("crashed", repr(error)))
            raise
        finally:
            connection.close()
        caller.send(reply)


def _operator() -> Actor:
    return actor_named(plan.OPERATOR, via=Via.CLI)


def _command(service: Callable[..., object]) -> Callable[..., bool]:
    def command(**keywords: Any) -> bool:
        service(actor=_operator(), **keywords)
        return True

    return command


def _batch(uploaded: set[str]) -> dict[str, bytes]:
    """Every file still to upload, since a command that seemed to fail may have made one."""
    batch_make(actor=_operator(), wallet_id=plan.BANK)
    batches = set(PayoutBatch.objects.values_list("id", flat=True))
    return {batch: batch_content(batch) for batch in batches - uploaded}


def _retry() -> None:
    """Payouts that failed, and messages that would otherwise wait half a minute or more."""
    failed = Payout.objects.filter(state__in=[Payout.State.FAILED, Payout.State.RETURNED])
    for payout_id in list(failed.values_list("id", flat=True)):
        payout_retry(actor=_operator(), payout_id=payout_id)
    put_off = Q(status=Delivery.Status.PENDING, attempts__gt=1, due_at__gt=clock.now())
    if Delivery.objects.filter(put_off | Q(status=Delivery.Status.FAILED)).exists():
        deliveries_retry(actor=_operator())


_COMMANDS: dict[str, Callable[..., object]] = {
    "found": company_found,
    "batch": _batch,
    "read": _command(bank_file_import),
    "receive": _command(order_receive),
    "refund": _command(order_refund),
    "freeze": _command(freeze_set),
    "retry": _retry,
}
