"""The words for a single-use card's events. They are part of `Narrator`."""

from kavach_site.console.history.entries import Data, Entry, Narration
from kernel.rules.wording import why_declined


class CardNarration(Narration):
    def _card_issued(self, entry: Entry, data: Data) -> None:
        entry.title = f"A single-use {'card' if data['live'] else 'test card'} was made"
        entry.text = f"It ends in {data['last4']}, and Stripe knows it as {data['rail_order']}."

    def _card_shown(self, entry: Entry, data: Data) -> None:
        entry.title = "The agent fetched the card's number"

    def _card_charge_decided(self, entry: Entry, data: Data) -> None:
        charge, faults = data["facts"]["charge"], data["faults"]
        amount = self._money(charge["amount"])
        if data["asked"]:
            entry.title = f"A charge of {amount} was {'declined' if faults else 'approved'}"
        else:
            entry.title = f"Stripe approved a charge of {amount} by itself"
        entry.tone, entry.text = "warn" if faults else "good", why_declined(faults)
        entry.values = [("Shop", data["merchant_name"]), ("Its network id", charge["merchant"])]

    def _card_transaction(self, entry: Entry, data: Data) -> None:
        amount = self._money(abs(data["amount"]))
        moved = "was taken from" if data["amount"] < 0 else "came back to"
        entry.title = f"{amount} {moved} the card"
        entry.values = [("Shop", data["merchant_name"]), ("At Stripe", data["transaction"])]

    def _card_surplus(self, entry: Entry, data: Data) -> None:
        entry.title = f"{self._money(data['amount'])} was more than had been taken"

    def _card_cancelled(self, entry: Entry, data: Data) -> None:
        entry.title = "The card is cancelled"
