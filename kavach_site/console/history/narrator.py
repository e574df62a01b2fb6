"""Each audit event, in words that a person can read."""

from collections.abc import Callable, Iterable

from approvals.wording import constraints_sentence, flattened
from kavach_site.console.common.display import Tone
from kavach_site.console.history.cards import CardNarration
from kavach_site.console.history.entries import Data, Entry
from kavach_site.console.history.fulfilment import FulfilmentNarration
from kavach_site.console.history.payouts import PayoutNarration
from kavach_site.console.history.rule_table import rule_table
from kavach_site.console.history.shops import ShopNarration
from kernel.clock import SECOND, from_micros
from kernel.errors import UNREADABLE
from kernel.formats import jws
from kernel.formats.claims import CounterClaims, MandateClaims, OfferClaims, QuoteClaims
from kernel.models import Event, RailIncident
from kernel.money import format_amount
from kernel.orders.status import STATE_BADGES
from kernel.rails.incidents import Action
from kernel.replay.history import Decided, event_read
from kernel.replay.verdicts import UnverifiableError
from kernel.rules.current import ApprovalTerms
from kernel.rules.verdicts import Decision
from kernel.terms import Cart, Constraints

_MAX_VALUES = 60
_MAX_FOUND = 5


def narrate(events: Iterable[Event], currency: str) -> list[Entry]:
    narrator = Narrator(currency)
    entries = [narrator.tell(event) for event in events]
    narrator.name_products(recorded_titles(entries))
    return entries


def recorded_titles(entries: list[Entry]) -> dict[str, str]:
    """As the first decision saw them."""
    return {pk: title for entry in reversed(entries) for pk, title in entry.titles.items()}


class Narrator(CardNarration, FulfilmentNarration, PayoutNarration, ShopNarration):
    """Has a method for each action that deserves its own words, named after it."""

    def tell(self, event: Event) -> Entry:
        entry = Entry(event, event.action.replace(".", " ").replace("_", " ").capitalize())
        tell: Callable[[Entry, Data], None]
        tell = getattr(self, f"_{event.action.replace('.', '_')}", self._plainly)
        try:
            data = event.data
            if badge := STATE_BADGES.get(data.get("state", "")):
                entry.tone = badge.tone
            entry.firewall = list(data.get("firewall", ()))
            entry.entries = [
                {**each, "amount": format_amount(each["amount"], each["currency"])}
                for each in data.get("entries", ())
            ]
            tell(entry, data)
        # An auditor needs this page most when someone has tampered with the record.
        except (*UNREADABLE, LookupError, ArithmeticError, jws.TokenError, UnverifiableError):
            return Entry(
                event, entry.title, "bad", "This event cannot be read. Replay or verify it."
            )
        return entry

    def _plainly(self, entry: Entry, data: Data) -> None:
        rest = {name: value for name, value in data.items() if name not in ("before", "after")}
        currency = data.get("currency", self.currency)
        before, after = (dict(flattened(data.get(side), currency)) for side in ("before", "after"))
        entry.values = [*flattened(rest, currency), *([] if before else after.items())]
        del entry.values[_MAX_VALUES:]
        entry.changes = [
            (name, before.get(name, ""), after.get(name, ""))
            for name in (before | after if before else ())
            if before.get(name) != after.get(name)
        ]

    def _wallet_withdrawn(self, entry: Entry, data: Data) -> None:
        self._plainly(entry, data)
        entry.title = f"{self._money(data['entries'][0]['amount'])} was withdrawn"

    def _product_changed(self, entry: Entry, data: Data) -> None:
        self._plainly(entry, data)
        entry.values = [(self._product(data["product_id"]), data["product_id"])]

    def _mandate_granted(self, entry: Entry, data: Data) -> None:
        terms = jws.read(data["token"], MandateClaims)
        entry.title = f"{terms.granted_by} granted the mandate"
        cap = f", at most {self._money(terms.per_order)} an order" if terms.per_order else ""
        units = f", at most {terms.max_quantity} units an order" if terms.max_quantity else ""
        budget = self._money(terms.budget) + (f" a {terms.every}" if terms.every else "")
        entry.text = (
            f"{terms.sub} may spend {budget} from {terms.wallet}{cap}{units}, "
            f"until {_when(terms.exp * SECOND)}. {constraints_sentence(terms.constraints)}"
        )
        entry.values = _given(
            ("Ships to", ", ".join(address.id for address in terms.ship_to)),
            ("Outside merchants", "any" if terms.any_merchant else ", ".join(terms.merchants)),
            ("Cost centre", terms.cost_centre),
            ("Account", terms.account),
        )

    def _mandate_budget_added(self, entry: Entry, data: Data) -> None:
        entry.title = f"{entry.event.actor} added {self._money(data['amount'])} to the budget"
        entry.text = f"For the period from {data['period']} alone." if data["period"] else ""
        entry.said = data["reason"]

    def _errand_started(self, entry: Entry, data: Data) -> None:
        entry.title, entry.said = "The agent started an errand", data["goal"]
        budget = f"Budget: {self._money(data['budget'])}. " if data["budget"] else ""
        entry.text = budget + constraints_sentence(Constraints(**data["constraints"]))
        entry.values = _given(
            ("Ships to", data.get("ship_to")),
            ("Requester", data.get("requester")),
            ("Reference", data.get("reference")),
        )
        if not data["guardrails"]:
            entry.title, entry.tone = f"{entry.title}, with guardrails off", "warn"

    def _errand_searched(self, entry: Entry, data: Data) -> None:
        found = list(data["found"].items())
        where = f" at {data['seller']}" if data["seller"] else ""
        entry.title = f"A search{where} found {len(found)} product{'s' * (len(found) != 1)}"
        entry.said = data["query"]
        entry.values = [(self._product(pk), self._money(price)) for pk, price in found[:_MAX_FOUND]]
        if len(found) > _MAX_FOUND:
            entry.values.append((f"and {len(found) - _MAX_FOUND} more", ""))

    def _errand_read_reviews(self, entry: Entry, data: Data) -> None:
        entry.title = "The agent read reviews"
        entry.values = [(self._product(data["product"]), f"{data['read']} read")]

    def _errand_offered(self, entry: Entry, data: Data) -> None:
        offer = jws.read(data["token"], OfferClaims)
        verb = (
            "made an offer to"
            if any(line.unit_price for line in offer.lines)
            else "asked for a quote from"
        )
        entry.title, entry.said = f"The agent {verb} {offer.seller}", offer.message
        entry.values = [
            self._line(line.product_id, line.quantity, line.unit_price) for line in offer.lines
        ]

    def _errand_countered(self, entry: Entry, data: Data) -> None:
        counter = jws.read(data["token"], CounterClaims)
        verb = {"accept": "accepted", "counter": "countered", "decline": "declined"}[counter.reply]
        entry.title = f"{counter.seller} {verb}"
        entry.said = "" if entry.firewall else counter.message
        if data["quote"]:
            quote = jws.read(data["quote"]["token"], QuoteClaims)
            entry.text = f"It signed a quote for {format_amount(quote.total, quote.currency)}."

    def _errand_seller_failed(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone = f"{data['seller']} gave no usable answer", "warn"
        entry.text = data["reason"]

    def _errand_shop_failed(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone = f"Nothing came of asking {data['merchant']}", "warn"
        entry.text = data["reason"]

    def _errand_bill_requested(self, entry: Entry, data: Data) -> None:
        entry.title = "The agent asked for the bill"

    def _errand_billed(self, entry: Entry, data: Data) -> None:
        bill = Cart(**data["bill"])
        entry.title = f"{data['seller']} billed {format_amount(bill.total, bill.currency)}"
        entry.values = [
            self._line(line.product_id, line.quantity, line.unit_price) for line in bill.lines
        ]

    def _errand_bill_failed(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone = f"{data['seller']} sent no usable bill", "warn"
        entry.text = f"{data['reason']} The quote still stood."

    def _errand_limit_reached(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone, entry.text = "A limit stopped the agent", "bad", data["message"]

    def _errand_dry_run(self, entry: Entry, data: Data) -> None:
        cart, outcome = Cart(**data["cart"]), Decision(**data["decision"]).outcome
        entry.title = f"The agent tried an order of {format_amount(cart.total, cart.currency)}"
        entry.text = f"It was a dry run, which the rules would {outcome}."

    def _order_drafted(self, entry: Entry, data: Data) -> None:
        entry.title = "The agent placed the order"
        if person := data.get("placed_for"):
            entry.text = f"It was placed for {person}, through a chat app that they connected."

    def _order_decided(self, entry: Entry, data: Data) -> None:
        decided = Decided(event_read(entry.event.body))
        entry.title, entry.tone = _DECIDED[decided.decision.outcome]
        entry.text = f"Under revision {data['policy_revision']} of the wallet's policy."
        entry.titles = {product.id: product.title for product in decided.facts.products}
        entry.rules = list(rule_table(decided))

    def _order_reserved(self, entry: Entry, data: Data) -> None:
        entry.title = f"{self._money(data['amount'])} was put on hold"

    def _order_awaiting_approval(self, entry: Entry, data: Data) -> None:
        shown = ApprovalTerms.model_validate_json(data["shown"])
        entry.title = "People were asked"
        entry.text = (
            f"To pay {self._money(shown.cart.total)} from {shown.wallet} to {shown.payee}, "
            f"by {_when(data['deadline'])}."
        )

    def _order_terms_changed(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone = "A new reason arose, so people were asked again", "warn"
        entry.text = "Approvals of the earlier terms no longer count."

    def _order_answered(self, entry: Entry, data: Data) -> None:
        entry.title = f"{entry.event.actor} {'approved' if data['approved'] else 'denied'} it"
        if away := data.get("on_behalf_of"):
            entry.title += f" for {away}, who was away"
        entry.tone, entry.said = "good" if data["approved"] else "bad", data["reason"]

    def _order_authorized(self, entry: Entry, data: Data) -> None:
        entry.title = "The payment was authorized"

    def _order_settled(self, entry: Entry, data: Data) -> None:
        entry.title = "The hold was captured and the wallet charged"
        if "charged" in data:
            entry.title = f"The shop took {self._money(data['charged'])}"
            entry.text = "The wallet was charged that, and nothing stays on hold."
            entry.values = [("Reference", data["shop_reference"])]

    def _order_refunded(self, entry: Entry, data: Data) -> None:
        entry.title, entry.said = f"{self._money(data['amount'])} was refunded", data["reason"]
        entry.values = self._units(data.get("lines", {}))
        if restored := data.get("restores"):
            entry.text = f"{self._money(restored)} went back to the mandate's budget."

    def _order_refund_requested(self, entry: Entry, data: Data) -> None:
        entry.title = f"A refund of {self._money(data['amount'])} was asked for"
        entry.said = data["reason"]

    def _rail_order_created(self, entry: Entry, data: Data) -> None:
        entry.title = f"The rail was asked to collect {self._money(data['amount'])}"
        entry.text = f"It knows the order as {data['rail_order']}."

    def _rail_refund_sent(self, entry: Entry, data: Data) -> None:
        entry.title = "The rail accepted the refund"
        entry.text = f"It knows the refund as {data['rail_refund']}."

    def _rail_stray_collected(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone = "The rail took money that pays for nothing", "warn"
        entry.text = f"Payment {data['rail_payment']} is owed back to the payer."

    def _rail_returned(self, entry: Entry, data: Data) -> None:
        entry.title = "Money went back to the payer"
        entry.text = f"It was refund {data['rail_refund']} of payment {data['rail_payment']}."

    def _rail_incident(self, entry: Entry, data: Data) -> None:
        entry.title, entry.tone = RailIncident.Kind(data["kind"]).label, "warn"
        entry.text = data["detail"]

    def _rail_operator_acted(self, entry: Entry, data: Data) -> None:
        entry.title = f"{entry.event.actor} chose “{Action(data['act']).label}”"
        entry.said = data["reason"]

    def _rail_keys_adopted(self, entry: Entry, data: Data) -> None:
        entry.title = f"The order went on under the rail's key {data['key_id']}"

    def _ended(self, entry: Entry, data: Data) -> None:
        entry.text = f"{data.get('ending', '')} Nothing was paid, and nothing stays on hold."

    _order_refused = _order_denied = _order_expired = _order_cancelled = _ended


_DECIDED: dict[str, tuple[str, Tone]] = {
    "allow": ("The rules allowed it", "good"),
    "escalate": ("The rules left it to a person", "warn"),
    "refuse": ("The rules refused it", "bad"),
}


def _given(*values: tuple[str, str | None]) -> list[tuple[object, str]]:
    return [(label, value) for label, value in values if value]


def _when(micros: int) -> str:
    return f"{from_micros(micros):%Y-%m-%d %H:%M} UTC"
