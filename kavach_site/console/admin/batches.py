"""Payment files for the bank, and the bank's answers."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect

from kavach_site.console.common.base import RecordAdmin, list_page, record_page
from kavach_site.console.common.display import Tone, badge, column, link_column, moment, url_of
from kavach_site.console.common.fields import ReasonForm
from kavach_site.console.common.filters import text_filter
from kavach_site.console.common.pages import done, posted, warn
from kavach_site.console.common.roles import actor_of
from kernel.access import Role
from kernel.errors import ConflictError, KavachError
from kernel.models import PayoutAttempt, PayoutBatch, Wallet
from kernel.money import format_amount
from kernel.rails.bank import batches
from kernel.rails.bank.accounts import BANK, EUR
from kernel.rails.bank.importing import bank_file_import
from kernel.rails.bank.reading import MAX_BYTES

State = PayoutBatch.State
_TONES: dict[str, Tone] = {State.MADE: "warn", State.ACCEPTED: "good", State.REJECTED: "bad"}


class BatchForm(forms.Form):
    wallet = forms.ModelChoiceField(Wallet.objects.filter(payout_method=BANK), empty_label=None)


class BankFileForm(forms.Form):
    file = forms.FileField(
        help_text="A status report (pain.002), statement or notice (camt.052, 053, 054) or "
        f"return (pacs.004), as XML of up to {MAX_BYTES // 2**20} MB."
    )


def _progress(batch: Any) -> str:
    counts = ((getattr(batch, state), state) for state in PayoutAttempt.State.values)
    return ", ".join(f"{count:,} {state}" for count, state in counts if count)


@admin.register(PayoutBatch)
class BatchAdmin(RecordAdmin):
    about = (
        "Payment files. Make one, upload it to your bank, and import the bank's answers. Only a "
        "booked debit makes a payout paid."
    )
    ordering = ["-created_at"]
    list_filter = [text_filter("wallet", "wallet", "wallet_id")]
    list_display = [
        column("Total", lambda batch: format_amount(batch.total, EUR)),
        column("State", lambda b: badge(b.get_state_display(), _TONES.get(b.state, "plain"))),
        column("Payouts", lambda batch: _progress(batch)),
        link_column("Wallet", Wallet, "wallet_id"),
        column("Made (UTC)", lambda batch: moment(batch.created_at)),
    ]
    fields = [
        "id",
        *list_display,
        column("Made by", lambda batch: batch.created_by),
        column("From", lambda batch: batch.from_account),
        column("SHA-256 of the file", lambda batch: batch.sha256),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PayoutBatch]:
        return batches.batches_all()

    @list_page("Make a batch", Role.OPERATOR, icon="note_add")
    def make(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> HttpResponseBase:
            made = batches.batch_make(actor=actor_of(request), wallet_id=data["wallet"].id)
            warn(request, made.sentences)
            if made.batch is None:
                raise ConflictError("nothing_due", "No payout can be sent now.")
            said = "The batch is made. Download its file and upload that to the bank."
            return done(request, said, url_of(made.batch))

        form = BatchForm(posted(request), initial=request.GET.dict())
        intro = "All that is due from the wallet goes into one file, and counts as sent from then."
        return self.form_page(request, None, submit, form, intro=intro)

    @list_page("Import the bank's file", Role.OPERATOR, icon="upload_file")
    def answer(self, request: HttpRequest) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            content = data["file"].read(MAX_BYTES + 1)
            result = bank_file_import(actor=actor_of(request), content=content)
            warn(request, result.warnings)
            return result.summary

        form = BankFileForm(posted(request), request.FILES or None)
        intro = "Files may come in any order, and importing one again changes nothing."
        return self.form_page(request, None, submit, form, intro=intro, button="Import")

    @record_page("Download", Role.OPERATOR, icon="download", when=lambda batch: not batch.void)
    def download(self, request: HttpRequest, batch: PayoutBatch) -> HttpResponseBase:
        try:
            content = batches.batch_content(batch.id)
        except KavachError as error:
            messages.error(request, error.message)
            return HttpResponseRedirect(url_of(batch))
        headers = {"Content-Disposition": f'attachment; filename="{batch.id}.xml"'}
        return HttpResponse(content, "application/xml", headers=headers)

    @record_page(
        "Withdraw", Role.OPERATOR, icon="block", when=lambda b: b.state == State.MADE, danger=True
    )
    def withdraw(self, request: HttpRequest, batch: PayoutBatch) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            batches.batch_withdraw(actor=actor_of(request), batch_id=batch.id, **data)
            return "It is withdrawn. Delete every copy of its file."

        intro = (
            "Say this only if the file was never uploaded. Every payout in it fails and can then "
            "be sent again, so a mistake pays twice."
        )
        return self.form_page(request, batch, submit, ReasonForm(posted(request)), intro=intro)

    @record_page("Retry what failed", Role.OPERATOR, icon="replay", when=lambda b: b.failed)
    def retry(self, request: HttpRequest, batch: PayoutBatch) -> HttpResponseBase:
        def submit(data: dict[str, Any]) -> str:
            return f"Retried {batches.batch_retry(actor=actor_of(request), batch_id=batch.id):,}."

        intro = "The payouts that failed in it fall due again, for the next batch."
        return self.form_page(request, batch, submit, intro=intro)
