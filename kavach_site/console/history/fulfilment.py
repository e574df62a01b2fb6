"""The words for a purchase order's events. They are part of `Narrator`."""

from kavach_site.console.history.entries import Data, Entry, Narration


class FulfilmentNarration(Narration):
    def _fulfilment_issued(self, entry: Entry, data: Data) -> None:
        entry.title = f"Purchase order {data['number']} was drawn up"

    def _fulfilment_reissued(self, entry: Entry, data: Data) -> None:
        entry.title = f"{entry.event.actor} asked for the purchase order to be sent again"
        entry.text = "Its earlier link ended."

    def _fulfilment_sent(self, entry: Entry, data: Data) -> None:
        entry.title = f"The purchase order was sent to {data['to']}"

    def _fulfilment_accepted(self, entry: Entry, data: Data) -> None:
        entry.title, entry.said = "The supplier accepted the order", data["note"]

    def _fulfilment_shipped(self, entry: Entry, data: Data) -> None:
        entry.title, entry.said = "The supplier said that it shipped", data["note"]
        entry.values = self._units(data["lines"])
        if data["tracking"]:
            entry.values.append(("Tracking", data["tracking"]))

    def _fulfilment_arrived(self, entry: Entry, data: Data) -> None:
        entry.title = f"{entry.event.actor} recorded what came as described"
        entry.values = self._units(data["lines"])

    def _fulfilment_received(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone = "The order was received in full", "good"

    def _fulfilment_declined(self, entry: Entry, data: Data) -> None:
        entry.title, entry.said = "The supplier declined the order", data["note"]
        self._shortfall(entry, data)

    def _fulfilment_closed(self, entry: Entry, data: Data) -> None:
        entry.title = f"{entry.event.actor} closed the order short"
        self._shortfall(entry, data)

    def _shortfall(self, entry: Entry, data: Data) -> None:
        entry.tone, entry.values = "warn", self._units(data["missing"])
        entry.text = f"{self._money(data['shortfall'])} was due back for what did not come:"
