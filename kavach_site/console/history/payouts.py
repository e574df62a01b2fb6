"""The words for a payout's events. They are part of `Narrator`."""

from kavach_site.console.history.entries import Data, Entry, Narration
from kernel.clock import from_micros


class PayoutNarration(Narration):
    def _payout_scheduled(self, entry: Entry, data: Data) -> None:
        due_at = data["payout"]["due_at"]
        when = f"on {from_micros(due_at):%Y-%m-%d}" if due_at else "once the goods have come"
        entry.title, entry.text = f"{self._payout(data)} was scheduled", f"It falls due {when}."

    def _payout_due(self, entry: Entry, data: Data) -> None:
        entry.title = f"{self._payout(data)} fell due"

    def _payout_lowered(self, entry: Entry, data: Data) -> None:
        entry.title = f"The refund lowered the payout to {self._money(data['payout']['amount'])}"

    def _payout_cancelled(self, entry: Entry, data: Data) -> None:
        entry.title = "The refund cancelled the payout"

    def _payout_redirected(self, entry: Entry, data: Data) -> None:
        is_new = data["payout"]["account"] == data["payout"]["account_seen"]
        which = "new account" if is_new else "earlier account"
        entry.title, entry.tone = f"{entry.event.actor} chose the seller's {which}", "warn"

    def _payout_sent(self, entry: Entry, data: Data) -> None:
        if "found" in data:
            entry.title = f"{self._payout(data)} was found to have left already"
        elif "by_hand" in data:
            entry.title = f"{entry.event.actor} recorded a transfer made by hand"
        else:
            entry.title = f"{self._payout(data)} was sent"
        entry.values = [("Method", data["payout"]["method"]), ("Attempt", data["attempt"]["key"])]

    def _payout_paid(self, entry: Entry, data: Data) -> None:
        entry.title = f"The supplier was paid {self._money(data['payout']['amount'])}"
        entry.tone = "good"
        if reference := data["attempt"]["reference"]:
            entry.values = [("Reference", reference)]

    def _payout_failed(self, entry: Entry, data: Data) -> None:
        self._still_owed(entry, data, "failed")

    def _payout_returned(self, entry: Entry, data: Data) -> None:
        self._still_owed(entry, data, "came back")

    def _payout_recovered(self, entry: Entry, data: Data) -> None:
        entry.title = f"{entry.event.actor} said that the supplier has paid the refund"

    def _payout_fee(self, entry: Entry, data: Data) -> None:
        entry.title = "The rail's fee was booked"

    def _still_owed(self, entry: Entry, data: Data, fate: str) -> None:
        entry.title, entry.tone = f"{self._payout(data)} {fate}", "bad"
        entry.text, entry.said = "The supplier is still owed it.", data["attempt"]["reason"]

    def _payout(self, data: Data) -> str:
        return f"A payout of {self._money(data['payout']['amount'])}"
