"""Getting a payout to RazorpayX once.

An attempt and its request are in the log before the request goes. RazorpayX is searched before
every request, so that nothing rests on the idempotency header alone.
"""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from kernel import clock
from kernel.access import Actor
from kernel.audit.chains import chain_name
from kernel.errors import ConflictError, InvalidError
from kernel.models import BankAccount, Event, Payout, PayoutAttempt, RazorpayxTransfer
from kernel.orders.payout_attempts import (
    MAX_ATTEMPTS,
    attempt_failed,
    attempt_start,
    payout_meet,
)
from kernel.orders.payout_holds import check_not_held
from kernel.rails.failures import RejectedError, UnclearError
from kernel.rails.razorpay.failures import KeysChangedError, LowBalanceError
from kernel.rails.razorpayx import terms
from kernel.rails.razorpayx.records import (
    RAZORPAYX,
    answer_record,
    locked,
    stray_record,
    transfer_open,
)
from kernel.services.bank_accounts import account_details

if TYPE_CHECKING:
    from kernel.rails.razorpayx.gateway import PayoutGateway

State = PayoutAttempt.State
# RazorpayX remembers a key for seven calendar days, which can be little more than six.
RESEND_FOR = timedelta(days=6)
# By then the last request has been answered or has timed out.
RESEND_AFTER = timedelta(seconds=10)
# RazorpayX says that a payout which it has not listed by then was never made.
LOST_AFTER = timedelta(hours=1)


def transfer_advance(gateway: "PayoutGateway", transfer: RazorpayxTransfer) -> None:
    if transfer.payout.state == Payout.State.DUE:
        _start(gateway, transfer)
        return
    attempt = transfer.attempt
    if attempt is None or transfer_look(gateway, transfer) or attempt.state != State.SENT:
        return
    if not (why_stopped := _why_no_resend(gateway, transfer, attempt)):
        _request(gateway, transfer)
    elif not transfer_give_up(gateway, transfer, why_stopped):
        raise UnclearError(f"{why_stopped} It fails if RazorpayX has not listed it in an hour.")


def transfer_look(gateway: "PayoutGateway", transfer: RazorpayxTransfer) -> bool:
    """Book what RazorpayX has for the attempt, and say whether it has anything. Sends nothing."""
    if transfer.remote_id:
        answer_record(transfer, gateway.payout_fetch(transfer.remote_id))
        return True
    payer, key = number_of(transfer.from_account), transfer.attempt_id
    if remote := key and gateway.payout_find(payer=payer, key=key):
        answer_record(transfer, remote)
        return True
    return False


def transfer_give_up(
    gateway: "PayoutGateway", asked: RazorpayxTransfer, reason: str, actor: Actor = RAZORPAYX
) -> bool:
    """Fail an attempt that RazorpayX has just not listed, unless a request may be on its way."""
    if asked.requested_at and clock.now() < asked.requested_at + LOST_AFTER:
        return False
    if asked.requests and asked.key_id != gateway.key_id:
        try:
            gateway.fund_account_fetch(_stored_request(asked)["fund_account_id"])
        except RejectedError as error:
            raise KeysChangedError(
                f"It was sent under {asked.key_id}, and {gateway.key_id} is another account's key."
            ) from error
    return _fail(asked, reason, actor)


def number_of(account: BankAccount | None) -> str:
    return account_details(_required(account)).number


def _start(gateway: "PayoutGateway", transfer: RazorpayxTransfer) -> None:
    payout = transfer.payout
    check_not_held(payout)
    number = _free_number(gateway, transfer)
    request, refusal = None, ""
    try:
        request = _prepare(gateway, payout)
    except (RejectedError, InvalidError) as error:
        refusal = str(error)
    with locked(transfer) as (change, _):
        current = change.order.payout
        if current.state != Payout.State.DUE:
            return
        if (current.amount, current.account_id) != (payout.amount, payout.account_id):
            return  # refunded or redirected meanwhile, so the next sweep prepares it again
        if payout_meet(change):
            change.save()
            return
        attempt = attempt_start(change, at_least=number, request=request)
        transfer = transfer_open(change, attempt, key_id=gateway.key_id)
        if request is None:
            attempt_failed(change, attempt, refusal)
        change.save()
    _request(gateway, transfer)


def _free_number(gateway: "PayoutGateway", transfer: RazorpayxTransfer) -> int:
    """The first that neither side has used. What an earlier one turns out to have paid is kept."""
    payout = transfer.payout
    payer = number_of(payout.wallet.from_account)
    states = dict(payout.attempts.values_list("number", "state"))
    for number in range(1, MAX_ATTEMPTS + 1):
        if states.get(number) == State.RETURNED:
            continue
        if remote := gateway.payout_find(payer=payer, key=f"{payout.purchase_id}-{number}"):
            with locked(transfer) as (change, _):
                if change.order.payout.unsent:  # or else another worker has just sent this one
                    stray_record(payout.wallet_id, remote)
        elif number > max(states, default=0):
            return number
    return MAX_ATTEMPTS + 1


def _prepare(gateway: "PayoutGateway", payout: Payout) -> dict[str, object]:
    order, account = payout.order, account_details(_required(payout.account))
    imps_failed = payout.attempts.filter(reason__contains="IMPS").exists()
    mode = terms.transfer_mode(account.kind, payout.amount, imps_failed=imps_failed)
    name = terms.contact_name(order.seller.account.terms.legal_name or order.payee)
    fund_account_id = gateway.fund_account(name=name, seller_id=order.seller_id, account=account)
    return terms.payout_request(payout, fund_account_id=fund_account_id, mode=mode)


def _why_no_resend(
    gateway: "PayoutGateway", transfer: RazorpayxTransfer, attempt: PayoutAttempt
) -> str:
    if transfer.key_id != gateway.key_id:
        return f"It was begun under the key {transfer.key_id}, which has been replaced."
    if clock.now() > attempt.sent_at + RESEND_FOR:
        return "RazorpayX did not take it in the time for which it can safely be sent again."
    return transfer.refusal


def _request(gateway: "PayoutGateway", asked: RazorpayxTransfer) -> None:
    """The only step that moves money."""
    with locked(asked) as (change, transfer):
        attempt, payout = transfer.attempt, change.order.payout
        if attempt is None or attempt != asked.attempt or attempt.state != State.SENT:
            return
        just_sent = transfer.requested_at and change.now < transfer.requested_at + RESEND_AFTER
        if just_sent or transfer.remote_id or _why_no_resend(gateway, transfer, attempt):
            return
        check_not_held(payout)
        payer, request = number_of(transfer.from_account), _stored_request(transfer)
        transfer.requests += 1
        transfer.requested_at = change.now
        transfer.save(update_fields=["requests", "requested_at"])
    try:
        remote = gateway.payout_create(payer=payer, key=attempt.key, request=request)
    except (RejectedError, LowBalanceError) as refusal:
        _refused(gateway, transfer, str(refusal))
    else:
        answer_record(transfer, remote)


def _refused(gateway: "PayoutGateway", transfer: RazorpayxTransfer, refusal: str) -> None:
    """A refusal speaks for one request. An earlier one, or a proxy's copy, may have got through."""
    same_attempt = RazorpayxTransfer.objects.filter(pk=transfer.pk, attempt=transfer.attempt)
    same_attempt.update(refusal=refusal)
    if transfer_look(gateway, transfer):
        return
    if transfer.requests > 1 or "idempotency" in refusal.lower():
        raise UnclearError(f"{refusal} An earlier request may still appear.")
    _fail(transfer, refusal)


def _fail(asked: RazorpayxTransfer, reason: str, actor: Actor = RAZORPAYX) -> bool:
    """Unless it has been sent again, or heard of, since it was read."""
    with locked(asked, actor) as (change, transfer):
        attempt = transfer.attempt
        if attempt is None or attempt.state != State.SENT or transfer.remote_id:
            return False
        if (attempt, transfer.requests) != (asked.attempt, asked.requests):
            return False
        attempt_failed(change, attempt, reason)
        change.save()
    return True


def _stored_request(transfer: RazorpayxTransfer) -> dict[str, Any]:
    """From the log, where it cannot be pointed at another account."""
    events = Event.objects.filter(chain=chain_name("order", transfer.payout.order_id))
    sent = events.filter(action="payout.sent").latest("seq")
    return dict(sent.data["request"])


def _required(account: BankAccount | None) -> BankAccount:
    if account is None:
        raise ConflictError("account_required", "It needs an account to pay from and one to pay.")
    return account
