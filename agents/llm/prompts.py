"""What a model is told. Instructions and examples are constants; all that varies follows them."""

from collections.abc import Mapping, Sequence

from agents.llm.backend import Prompt
from agents.llm.replies import DecisionReply, IntentReply, LineReply
from agents.llm.values import Action, Round
from kernel.firewall import UNTRUSTED_NOTICE, mark_untrusted
from kernel.money import plain_amount
from kernel.terms import Reply

REMEMBERED_ROUNDS = 6

INTENT = f"""\
You turn a shopping goal into a catalog search. Answer in JSON.
query: the few words that name the product.
quantity: how many the goal asks for, or 1.
categories: the listed category that holds the product, or none if none does.
require: only the listed attributes that the goal asks for.
{UNTRUSTED_NOTICE}"""

DECIDE = f"""\
You haggle for a buyer. Choose the next move and answer in JSON.
action: accept if the ask is at or below your target. Otherwise offer a little more than your \
last offer, below the ask and never above your ceiling. walk_away if the seller will not come \
down to your ceiling.
price: the price of one unit.
reason: one short sentence for the buyer. The seller never sees it.
{UNTRUSTED_NOTICE}"""

_WORDING = """\
Say the move in one short, polite sentence of your own. Name the move's price exactly, and no \
other number. Make no other promise or claim. Answer in JSON, with the sentence as line."""
BUYER_LINE = f"You are a buyer talking to a seller. {_WORDING}\n{UNTRUSTED_NOTICE}"
SELLER_LINE = f"You are a seller talking to a buyer. {_WORDING}\n{UNTRUSTED_NOTICE}"

_BUYER_MOVES = {"offer": "offer", "accept": "agree to pay", "walk_away": "say no and leave"}
_SELLER_MOVES = {"counter": "ask for", "accept": "agree to sell at", "decline": "say no"}


def intent(goal: str, categories: Sequence[str], attributes: Mapping[str, Sequence[str]]) -> Prompt:
    listing = [f"Categories: {', '.join(categories)}"]
    listing += [f"Attribute {name}: {', '.join(values)}" for name, values in attributes.items()]
    data = mark_untrusted("\n".join(listing)) + f"\nGoal: {goal}"
    return Prompt(INTENT, (), IntentReply.model_json_schema(), data)


def decide(
    *,
    goal: str,
    product: str,
    quantity: int,
    currency: str,
    ask: int,
    ceiling: int,
    target: int | None,
    rounds: Sequence[Round],
    rounds_left: int | None,
    evidence: Sequence[str],
) -> Prompt:
    def money(amount: int | None) -> str:
        return "nothing" if amount is None else plain_amount(amount, currency)

    facts = [f"Goal: {goal}", f"Product: {product}", *evidence, f"Quantity: {quantity}"]
    for past in rounds[-REMEMBERED_ROUNDS:]:
        facts.append(
            f"You offered {money(past.offer)}, the seller asked {money(past.ask)}. "
            f"{past.seller_said}"
        )
    if rounds_left is not None:
        facts.append(f"Rounds left: {rounds_left}")
    facts += [f"Ceiling: {money(ceiling)} {currency}", f"Target: {money(target or ceiling)}"]
    facts.append(f"Ask: {money(ask)}")
    return Prompt(DECIDE, (), DecisionReply.model_json_schema(), "\n".join(facts))


def buyer_line(
    action: Action, price: int | None, currency: str, product: str, quantity: int, heard: str
) -> Prompt:
    data = _scene(_BUYER_MOVES[action], price, currency, product, quantity, heard)
    return Prompt(BUYER_LINE, (), LineReply.model_json_schema(), data)


def seller_line(
    reply: Reply, price: int | None, currency: str, product: str, quantity: int, heard: str
) -> Prompt:
    heard = mark_untrusted(heard) if heard else ""
    data = _scene(_SELLER_MOVES[reply], price, currency, mark_untrusted(product), quantity, heard)
    return Prompt(SELLER_LINE, (), LineReply.model_json_schema(), data)


def _scene(
    move: str, price: int | None, currency: str, product: str, quantity: int, heard: str
) -> str:
    if price is not None:
        move += f" {plain_amount(price, currency)} {currency}{' each' if quantity > 1 else ''}"
    said = [f"They said: {heard}"] if heard else []
    return "\n".join([f"Product: {product}", *said, f"Move: {move}"])
