from kernel.access import Actor
from kernel.errors import ConflictError, InvalidError
from kernel.models import BankAccount, BankEntry, Payout, PayoutAttempt, PayoutBatch, Wallet
from kernel.money import format_amount
from kernel.orders.change import changing
from kernel.orders.payout_attempts import attempt_failed
from kernel.orders.payout_holds import open_debits
from kernel.rails.bank.accounts import BANK, EUR, iban_id, iban_of
from kernel.rails.bank.batches import batch_withdraw, never_heard_of
from kernel.rails.bank.statements import statements_check_restore, statements_cover
from kernel.rails.base import PayoutAdapter

# The most that one SEPA credit transfer carries.
_MAX_TRANSFER = 999_999_999_99


class BankPayouts(PayoutAdapter):
    name = BANK
    pays_from = BankAccount.Kind.IBAN

    def check(self, *, currency: str, amount: int | None = None) -> None:
        if currency != EUR:
            message = f"Bank files pay in EUR, not {currency}; the external method takes any."
            raise InvalidError("unsupported_currency", message, "payouts")
        if amount and amount > _MAX_TRANSFER:
            message = f"One transfer carries at most {format_amount(_MAX_TRANSFER, EUR)}."
            raise InvalidError("amount_out_of_range", message)

    def account_named(self, payout: Payout) -> str:
        return iban_id(iban_of(payout.account_id))

    def when_to_withdraw(self, payout: Payout) -> str:
        attempt, batch = _last_sent(payout)
        if never_heard_of(batch):
            return (
                "Say this only if its file was never uploaded. The whole file is withdrawn, with "
                "every other payout in it."
            )
        if _never_debited(attempt, batch):
            return "No statement shows it. Say this only if the bank says that it will not pay it."
        return ""

    def withdraw(self, actor: Actor, payout: Payout, reason: str) -> None:
        with changing(payout.order_id, actor) as change:
            attempt, batch = _last_sent(change.order.payout)
            if never_heard_of(batch):
                batch_withdraw(actor=actor, batch_id=batch.id, reason=reason)
            elif attempt.state == PayoutAttempt.State.SENT and _never_debited(attempt, batch):
                attempt_failed(change, attempt, reason)
                change.save()
            else:
                raise ConflictError(
                    "rail_must_say",
                    f"The bank has had the file {batch.id}, so it must reject the transfer. Or "
                    "wait a week from the batch, and import every statement until today: they "
                    "must have no gap, no debit for it and none that is unmatched.",
                )

    def catch_up(self, wallet: Wallet) -> None:
        statements_check_restore(wallet)


def _last_sent(payout: Payout) -> tuple[PayoutAttempt, PayoutBatch]:
    attempt = payout.attempts.exclude(batch=None).latest("number")
    return attempt, PayoutBatch.objects.get(attempts=attempt)


def _never_debited(attempt: PayoutAttempt, batch: PayoutBatch) -> bool:
    """A sum that matches nothing may hold it, and can be listed under any wallet of the account."""
    return (
        statements_cover(iban_id(iban_of(batch.from_account_id)), attempt.sent_at)
        and not BankEntry.objects.filter(key=attempt.key).exists()
        and not open_debits().filter(currency=EUR).exists()
    )
