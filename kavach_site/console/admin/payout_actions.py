"""What an operator can say of a payout. Each button shows only where its act is safe."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect

from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import list_url
from kavach_site.console.common.editing import EditForm
from kavach_site.console.common.fields import ReasonForm
from kavach_site.console.common.pages import posted
from kavach_site.console.common.roles import actor_of
from kernel.access import Role
from kernel.models import Payout, Wallet
from kernel.money import format_amount
from kernel.orders.payout_holds import needs_reconciling
from kernel.orders.payout_view import payout_view
from kernel.orders.rails import payout_rail
from kernel.orders.status import PAYOUT_SENTENCES
from kernel.services import payouts, reconciliation
from kernel.services.payout_watch import FAILED

State = Payout.State
_MOVED_ON = "Nothing was recorded, because the payout changed after you opened this. Read it again."


class ReferenceForm(EditForm):
    reference = forms.CharField(max_length=140, help_text="The transfer's, as the bank shows it.")


class FailureForm(EditForm, ReasonForm):
    pass


class ReconcileForm(forms.Form):
    wallet = forms.ModelChoiceField(Wallet.objects.filter(sandbox=False), empty_label=None)


def _transfer(payout: Payout) -> str:
    account = f" ({payout.account})" if payout.account else ""
    amount = format_amount(payout.amount, payout.order.currency)
    return f"{amount} to {payout.order.seller_id}{account}"


def _confirmable(payout: Payout) -> bool:
    free = payout.state == State.DUE and not payout_view(payout).held
    return free or payout.state == State.SENT


def _maybe_forgotten(payout: Payout) -> bool:
    return payout.unsent and needs_reconciling(payout.wallet)


def _when_to_withdraw(payout: Payout) -> str:
    sent = payout.state == State.SENT
    return payout_rail(payout.method).when_to_withdraw(payout) if sent else ""


def _account_changed(payout: Payout) -> bool:
    return payout.unsent and payout.order.seller.account.bank_account_id != payout.account_seen_id


class PayoutActions(RecordAdmin):
    @record_page("Record the payment", Role.OPERATOR, icon="task_alt", when=_confirmable)
    def confirm(self, request: HttpRequest, payout: Payout) -> HttpResponseBase:
        intro = f"Confirm that the transfer of {_transfer(payout)} was made. This sends no money."
        return self._say(request, payout, payouts.payout_confirm, ReferenceForm, intro)

    @record_page("It was paid before the restore", Role.OPERATOR, when=_maybe_forgotten)
    def forgotten(self, request: HttpRequest, payout: Payout) -> HttpResponseBase:
        intro = f"Confirm that the transfer of {_transfer(payout)} was made after the backup."
        return self._say(
            request, payout, payouts.payout_confirm, ReferenceForm, intro, forgotten=True
        )

    @record_page("It never left", Role.OPERATOR, icon="block", when=_when_to_withdraw, danger=True)
    def fail(self, request: HttpRequest, payout: Payout) -> HttpResponseBase:
        intro = (
            f"It is for {_transfer(payout)}. {_when_to_withdraw(payout)} "
            "It can then be sent again, so a mistake pays twice."
        )
        return self._say(request, payout, payouts.payout_fail, FailureForm, intro)

    @record_page("It came back", Role.OPERATOR, icon="undo", when=lambda p: p.state == State.PAID)
    def returned(self, request: HttpRequest, payout: Payout) -> HttpResponseBase:
        intro = (
            f"Confirm that the bank returned {_transfer(payout)}. The supplier is then owed it "
            "again. If the supplier refunded it, refund the order instead."
        )
        return self._say(request, payout, payouts.payout_fail, FailureForm, intro, returned=True)

    @record_page("Retry", Role.OPERATOR, icon="replay", when=lambda p: p.state in FAILED)
    def retry(self, request: HttpRequest, payout: Payout) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            retried = payouts.payout_retry(actor=actor_of(request), payout_id=payout.id)
            return PAYOUT_SENTENCES[retried.state]

        intro = f"Make the payout of {_transfer(payout)} due again."
        return self.form_page(request, payout, submit, intro=intro)

    @record_page("Choose the account", Role.OPERATOR, icon="alt_route", when=_account_changed)
    def redirect(self, request: HttpRequest, payout: Payout) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            chosen = payouts.payout_redirect(
                actor=actor_of(request), payout_id=payout.id, account_id=data["account"]
            )
            return f"Its account is {chosen.account}."

        accounts = {
            "as the order was allowed": payout.account,
            "the seller's account now": payout.order.seller.account.bank_account,
        }
        choices = {each.id: f"{each}, {which}" for which, each in accounts.items() if each}
        form = forms.Form(posted(request))
        form.fields["account"] = forms.ChoiceField(choices=choices, widget=forms.RadioSelect)
        intro = (
            f"It is for {_transfer(payout)}, and the seller's account has changed since. "
            "Ask the supplier which is right, at a number that you had before the change."
        )
        return self.form_page(request, payout, submit, form, intro=intro, button="Choose")

    @list_page("Reconcile", Role.OPERATOR, icon="balance")
    def reconcile(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str | HttpResponseBase:
            wallet = data["wallet"]
            if not reconciliation.payouts_reconcile(actor=actor_of(request), wallet_id=wallet.id):
                return f"{wallet.id} is reconciled: no debit that Kavach knows of is unmatched."
            messages.error(request, f"{wallet.id} is not reconciled: debits match no payout.")
            return HttpResponseRedirect(list_url(Payout, wallet=wallet.id))

        form = ReconcileForm(posted(request), initial=request.GET.dict())
        intro = (
            "After a restore this lets a wallet's payouts go again. First import the bank's "
            "statements and status reports since the backup or, for external payouts, record each "
            "that was paid."
        )
        return self.form_page(request, None, submit, form, intro=intro)

    def _say(
        self,
        request: HttpRequest,
        payout: Payout,
        service: Callable[..., Payout],
        form: type[EditForm],
        intro: str,
        **fixed: bool,
    ) -> HttpResponseBase:
        """Against a revision, so that a word about one attempt is never taken for the next."""

        def submit(data: dict[str, Any]) -> str:
            after = service(actor=actor_of(request), payout_id=payout.id, **data, **fixed)
            return PAYOUT_SENTENCES[after.state]

        opened = form(posted(request), revision=payouts.payout_revision(payout))
        intro = f"{PAYOUT_SENTENCES.get(payout.state, '')} {intro}"
        return self.form_page(
            request, payout, submit, opened, intro=intro, if_stale=_MOVED_ON, button="Record"
        )
