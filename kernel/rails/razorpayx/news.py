"""Payouts that RazorpayX brings up itself: in a webhook, or in the list of an account's."""

from contextlib import suppress

from django.db import transaction

from kernel.errors import KavachError
from kernel.models import Payout, PayoutAttempt, RazorpayxTransfer, Wallet
from kernel.orders.payout_attempts import payout_named, purchase_named
from kernel.rails.failures import GatewayError
from kernel.rails.razorpay.messages import event_verified
from kernel.rails.razorpayx.asking import ask, connected
from kernel.rails.razorpayx.entities import RemotePayout
from kernel.rails.razorpayx.records import METHOD, RAZORPAYX, stray_record, transfers
from kernel.rails.razorpayx.sending import number_of, transfer_look
from kernel.services.reconciliation import payouts_meet_debits
from kernel.store import locks


def payout_webhook_receive(*, body: bytes, signature: str) -> bool:
    """Whether the event concerned a payout of Kavach's. It is only a reason to go and ask."""
    event = event_verified(body, signature)
    key = event.payout_key or ""
    payout = Payout.objects.filter(pk=payout_named(key), method=METHOD).first()
    if payout is None or event.payout_id is None:
        return False
    if _transfer_for(key, event.payout_id):
        ask(payout.id, transfer_look)
    else:
        # It is looked for again before the payout's next attempt.
        with suppress(GatewayError, KavachError), connected() as gateway:
            _keep_if_stray(payout.wallet_id, gateway.payout_fetch(event.payout_id))
    return True


def wallet_catch_up(wallet: Wallet) -> None:
    """Payouts that others made from the account, such as salaries, are none of Kavach's."""
    with connected() as gateway:
        listed = gateway.payouts(payer=number_of(wallet.from_account))
    ours = [each for each in listed if purchase_named(each.reference_id or "")]
    for remote in ours:
        transfer = _transfer_for(remote.reference_id or "", remote.id)
        if transfer and transfer.status != remote.status:
            _look(transfer.pk)
        _keep_if_stray(wallet.id, remote)
    payouts_meet_debits(RAZORPAYX, wallet.id)
    met = transfers().filter(payout__wallet=wallet, status="").exclude(remote_id="")
    for payout_id in list(met.values_list("pk", flat=True)):
        _look(payout_id)


def _look(payout_id: str) -> None:
    if failure := ask(payout_id, transfer_look):
        raise failure


@transaction.atomic
def _keep_if_stray(wallet_id: str, remote: RemotePayout) -> None:
    locks.lock(Wallet, wallet_id)
    key = remote.reference_id or ""
    returned = PayoutAttempt.objects.filter(pk=key, state=PayoutAttempt.State.RETURNED)
    if not (_transfer_for(key, remote.id) or returned.exists()):
        stray_record(wallet_id, remote)


def _transfer_for(key: str, remote_id: str) -> RazorpayxTransfer | None:
    transfer = transfers().filter(pk=payout_named(key)).first()
    if transfer is None:
        return None
    same = transfer.remote_id == remote_id if transfer.remote_id else transfer.attempt_id == key
    return transfer if same else None
