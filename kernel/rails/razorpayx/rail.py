from kernel.access import Actor
from kernel.models import BankAccount, Payout, PayoutAttempt, UnmatchedPayment, Wallet
from kernel.orders.change import OrderChange
from kernel.rails.base import PayoutAdapter
from kernel.rails.failures import failing_as_unavailable
from kernel.rails.razorpay import config
from kernel.rails.razorpayx.asking import connected, razorpayx_sweep
from kernel.rails.razorpayx.news import wallet_catch_up
from kernel.rails.razorpayx.records import METHOD, transfer_open, transfers
from kernel.rails.razorpayx.sending import transfer_give_up, transfer_look


class RazorpayxPayouts(PayoutAdapter):
    """Only the sweep sends, so that no agent waits for RazorpayX."""

    name = METHOD
    pays_from = BankAccount.Kind.RAZORPAYX

    def check(self, *, currency: str, amount: int | None = None) -> None:
        config.check_currency(currency)
        config.payout_account()
        if amount is not None:
            config.check_minimum(amount, param="amount")

    def sweep(self) -> None:
        razorpayx_sweep()

    def trouble(self, payout: Payout) -> str | None:
        return transfers().filter(pk=payout.pk).values_list("trouble", flat=True).first() or None

    def test_mode(self, payout: Payout) -> bool:
        return transfers().filter(pk=payout.pk, key_id__startswith=config.TEST_PREFIX).exists()

    def follow(self, change: OrderChange, attempt: PayoutAttempt, debit: UnmatchedPayment) -> bool:
        transfer_open(change, attempt, remote_id=debit.rail_id)
        return True

    def when_to_withdraw(self, payout: Payout) -> str:
        if transfers().filter(pk=payout.pk, remote_id="").exists():
            return "Kavach asks RazorpayX first, and refuses if it may still be paid."
        return ""

    def withdraw(self, actor: Actor, payout: Payout, reason: str) -> None:
        transfer = transfers().get(pk=payout.pk)
        with failing_as_unavailable(), connected() as gateway:
            listed = transfer_look(gateway, transfer)
            if listed or not transfer_give_up(gateway, transfer, reason, actor):
                super().withdraw(actor, payout, reason)

    def catch_up(self, wallet: Wallet) -> None:
        with failing_as_unavailable():
            wallet_catch_up(wallet)
