"""The words for what happens at an outside merchant. They are part of `Narrator`."""

from kavach_site.console.history.entries import Data, Entry, Narration
from kernel.formats import jws
from kernel.formats.claims import OutsideQuoteClaims


class ShopNarration(Narration):
    def _errand_claimed(self, entry: Entry, data: Data) -> None:
        quote = jws.read(data["quote"]["token"], OutsideQuoteClaims)
        entry.title = f"The agent claimed to have found goods at {quote.merchant}"
        entry.text = f"For at most {self._money(quote.total)}. Kavach checked none of it."
        entry.said = "; ".join(each.title for each in quote.stated.values())
        entry.values = [("Page", quote.url)]

    def _errand_observed(self, entry: Entry, data: Data) -> None:
        quote = jws.read(data["quote"]["token"], OutsideQuoteClaims)
        entry.title = f"Kavach read a checkout of {self._money(quote.total)} at {quote.merchant}"
        entry.text = "The shop signed nothing."

    def _order_handed_over(self, entry: Entry, data: Data) -> None:
        entry.title = f"{entry.event.actor} took the link to pay at the shop"

    def _order_unallowed_charge(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone = f"{self._money(data['amount'])} was booked apart", "bad"
        entry.values = [("Reference", data["reference"])]

    def _order_unallowed_recovered(self, entry: Entry, data: Data) -> None:
        entry.title = f"{self._money(data['amount'])} of an unallowed charge came back"

    def _order_unallowed_accepted(self, entry: Entry, data: Data) -> None:
        entry.title = f"{self._money(data['amount'])} of an unallowed charge was written off"
