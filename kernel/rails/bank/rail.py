from kernel.access import Actor
from kernel.errors import InvalidError
from kernel.models import BankAccount, Payout, Wallet
from kernel.money import format_amount
from kernel.rails.bank.accounts import BANK, EUR
from kernel.rails.bank.batches import batch_withdraw
from kernel.rails.bank.statements import statements_check_restore
from kernel.rails.base import PayoutAdapter

# The most that one SEPA credit transfer carries.
_MAX_TRANSFER = 999_999_999_99


class BankPayouts(PayoutAdapter):
    name = BANK
    pays_from = BankAccount.Kind.IBAN
    when_to_withdraw = "Say this only if its file was never uploaded. The whole file is withdrawn."

    def check(self, *, currency: str, amount: int | None = None) -> None:
        if currency != EUR:
            message = f"Bank files pay in EUR, not {currency}; the external method takes any."
            raise InvalidError("unsupported_currency", message, "payouts")
        if amount and amount > _MAX_TRANSFER:
            message = f"One transfer carries at most {format_amount(_MAX_TRANSFER, EUR)}."
            raise InvalidError("amount_out_of_range", message)

    def withdraw(self, actor: Actor, payout: Payout, reason: str) -> None:
        attempt = payout.attempts.latest("number")
        batch_withdraw(actor=actor, batch_id=attempt.batch_id or "", reason=reason)

    def catch_up(self, wallet: Wallet) -> None:
        statements_check_restore(wallet)
