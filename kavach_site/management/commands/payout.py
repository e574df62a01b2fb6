import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from django_typer.management import command

from kavach_site.terminal import AsJson, AsUser, KavachCommand, filled_fields, table
from kavach_site.terminal.listing import OnlyId, belonging_to
from kernel.clock import rfc3339, to_micros
from kernel.models import Payout
from kernel.money import format_amount
from kernel.orders.payout_view import PayoutView, payout_view, payout_views
from kernel.orders.payouts import payouts_fall_due
from kernel.rails.bank import batches
from kernel.rails.bank.accounts import EUR
from kernel.rails.bank.importing import bank_file_import
from kernel.rails.bank.reading import MAX_BYTES
from kernel.services import payouts, reconciliation

PayoutId = Annotated[str, typer.Argument(metavar="ID", help="The payout's id, or its order's.")]
WalletId = Annotated[str, typer.Argument(metavar="WALLET")]
BatchId = Annotated[str, typer.Argument(metavar="BATCH", help="As `payout batches` lists it.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE")]


def _state(payout: PayoutView) -> str:
    if payout.held:
        return f"{payout.state} (held)"
    return f"{payout.state} (test mode)" if payout.test_mode else payout.state


class Command(KavachCommand):
    help = "See what suppliers are owed, pay them and record what came of it."

    @command(name="list")
    def list_payouts(
        self,
        state: Annotated[Payout.State | None, typer.Option(case_sensitive=False)] = None,
        wallet: OnlyId = None,
        as_json: AsJson = False,
    ) -> None:
        """List payouts, oldest first."""
        payouts_fall_due()
        found = belonging_to(payouts.payouts_all().order_by("order"), wallet=wallet)
        views = payout_views(list(found.filter(state=state) if state else found))
        rows = [
            (
                each.id,
                _state(each),
                format_amount(each.amount, each.currency),
                each.seller_id,
                each.method,
                each.order,
            )
            for each in views
        ]
        headers = ["Payout", "State", "Amount", "Seller", "Method", "Order"]
        self.report(
            [each.model_dump(mode="json") for each in views],
            table(headers, rows) if rows else "No payouts match.",
            as_json=as_json,
        )

    @command()
    def show(self, payout_id: PayoutId, as_json: AsJson = False) -> None:
        """Show where a payout stands."""
        payouts_fall_due()
        self._show(payouts.payout_get(payout_id), as_json)

    @command()
    def confirm(
        self,
        payout_id: PayoutId,
        reference: Annotated[str, typer.Option(help="The transfer's, as the bank shows it.")],
        user: AsUser,
        forgotten: Annotated[
            bool, typer.Option("--forgotten", help="It was paid after the backup now restored.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Record that the supplier has been paid."""
        payout = payouts.payout_confirm(
            actor=self.actor(user), payout_id=payout_id, reference=reference, forgotten=forgotten
        )
        self._show(payout, as_json)

    @command(name="fail")
    def fail_payout(
        self,
        payout_id: PayoutId,
        reason: Annotated[str, typer.Option(metavar="TEXT")],
        user: AsUser,
        returned: Annotated[
            bool, typer.Option("--returned", help="It was paid, and the money has come back.")
        ] = False,
        as_json: AsJson = False,
    ) -> None:
        """Record that a sent payout never left. A file not yet uploaded is withdrawn whole."""
        payout = payouts.payout_fail(
            actor=self.actor(user), payout_id=payout_id, reason=reason, returned=returned
        )
        self._show(payout, as_json)

    @command()
    def retry(self, payout_id: PayoutId, user: AsUser, as_json: AsJson = False) -> None:
        """Make a payout that failed or came back due again."""
        self._show(payouts.payout_retry(actor=self.actor(user), payout_id=payout_id), as_json)

    @command()
    def redirect(
        self,
        payout_id: PayoutId,
        account: Annotated[
            str, typer.Option(metavar="ID", help="The seller's new account, or the payout's own.")
        ],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Choose the account for an unsent payout, after the seller's has changed."""
        actor = self.actor(user)
        self._show(
            payouts.payout_redirect(actor=actor, payout_id=payout_id, account_id=account), as_json
        )

    @command()
    def batch(
        self, wallet_id: WalletId, output: Output, user: AsUser, as_json: AsJson = False
    ) -> None:
        """Put all that is due into a payment file, for you to upload to the bank."""
        if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
            self.fail(f"{output} cannot be written, so no batch was made.")
        made = batches.batch_make(actor=self.actor(user), wallet_id=wallet_id)
        result: dict[str, object] = {"id": None, "count": 0, "total": 0, "held": made.held.total()}
        said = "No payout can be sent now, so no file was written."
        if batch := made.batch:
            self._write(batch.id, output)
            result |= {"id": batch.id, "count": batch.count, "total": batch.total}
            said = (
                f"Wrote batch {batch.id} to {output}: {batch.count:,} to pay, "
                f"{format_amount(batch.total, EUR)} in all. Upload it to the bank."
            )
        self.report(result, said, *made.sentences, as_json=as_json)

    @command(name="batches")
    def list_batches(self, wallet: OnlyId = None, as_json: AsJson = False) -> None:
        """List payment files, newest first."""
        names = "id", "wallet_id", "state", "count", "sent", "paid", "failed", "returned"
        found = belonging_to(batches.batches_all(), wallet=wallet)
        listed = list(found.values(*names, "total", "created_at"))
        rows = [
            (*(str(each[name]) for name in names), format_amount(each["total"], EUR))
            for each in listed
        ]
        headers = ["Batch", "Wallet", *map(str.capitalize, names[2:]), "Total"]
        self.report(listed, table(headers, rows) if rows else "No batches.", as_json=as_json)

    @command()
    def file(self, batch_id: BatchId, output: Output, as_json: AsJson = False) -> None:
        """Write a batch's payment file again, byte for byte."""
        self._write(batch_id, output)
        self.report({"id": batch_id, "file": str(output)}, f"Wrote {output}.", as_json=as_json)

    @command(name="retry-batch")
    def retry_batch(self, batch_id: BatchId, user: AsUser, as_json: AsJson = False) -> None:
        """Retry every payout that failed in a batch, as when the whole file was rejected."""
        count = batches.batch_retry(actor=self.actor(user), batch_id=batch_id)
        self.report({"retried": count}, f"Retried {count:,}.", as_json=as_json)

    @command(name="import")
    def import_file(
        self,
        file: Annotated[Path, typer.Argument(help="A pain.002, camt.052, 053, 054 or pacs.004.")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Read a bank's status report, notice, statement or return. A repeat changes nothing."""
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        result = bank_file_import(actor=self.actor(user), content=content)
        self.report(asdict(result), result.summary, *result.warnings, as_json=as_json)

    @command(name="hold-after-restore")
    def hold_after_restore(self, as_json: AsJson = False) -> None:
        """Hold every payout as `kavach restore` does. Run it first after any other restore."""
        reconciliation.payouts_hold_for_restore()
        self.report(
            {"held": True},
            "No payout is sent until an operator has run `kavach payout reconcile` on its wallet.",
            as_json=as_json,
        )

    @command()
    def reconcile(self, wallet_id: WalletId, user: AsUser, as_json: AsJson = False) -> None:
        """Check for debits that match no payout. After a restore, it lets payouts go again."""
        unmatched = reconciliation.payouts_reconcile(actor=self.actor(user), wallet_id=wallet_id)
        rows = [
            (str(each.pk), format_amount(each.amount, each.currency), each.key, each.detail)
            for each in unmatched
        ]
        advice = (
            "These debits match no payout. Account for each with `kavach payout dismiss`, after "
            "which a payout that it holds back can be sent."
        )
        said = (advice, table(["Debit", "Amount", "Attempt", "Detail"], rows))
        debits = [{"id": each.pk, "key": each.key, "amount": each.amount} for each in unmatched]
        self.report(
            {"ok": not unmatched, "unmatched": len(unmatched), "debits": debits},
            *(said if unmatched else ["No debit that Kavach knows of is unmatched."]),
            as_json=as_json,
        )
        if unmatched:
            self.fail(f"{wallet_id} is not reconciled.")

    @command()
    def dismiss(
        self,
        debit: Annotated[int, typer.Argument(max=2**31, help="As `payout reconcile` lists it.")],
        reason: Annotated[str, typer.Option(metavar="TEXT")],
        user: AsUser,
        as_json: AsJson = False,
    ) -> None:
        """Say what a movement was that matches no payout."""
        reconciliation.unmatched_close(actor=self.actor(user), unmatched_id=debit, reason=reason)
        self.report({"id": debit, "closed": True}, "It no longer needs attention.", as_json=as_json)

    def _write(self, batch_id: str, output: Path) -> None:
        content = batches.batch_content(batch_id)
        try:
            output.touch(mode=0o600)
            output.write_bytes(content)
        except OSError as error:
            self.fail(
                f"{output}: {error.strerror}. The batch is stored; get it with "
                f"`kavach payout file {batch_id} -o FILE`."
            )

    def _show(self, payout: Payout, as_json: bool) -> None:
        view = payout_view(payout)
        facts = {
            "Payout": view.id,
            "State": _state(view),
            "Amount": format_amount(view.amount, view.currency),
            "Order": view.order,
            "Seller": view.seller_id,
            "Account": view.account and f"{view.account} ({payout.account_id})",
            "Method": view.method,
            "Due": rfc3339(to_micros(view.due_at)) if view.due_at else "when the goods have come",
            "Reference": view.reference,
            "Last attempt": view.reason,
            "Held": view.held,
        }
        self.report(view.model_dump(mode="json"), filled_fields(facts), as_json=as_json)
