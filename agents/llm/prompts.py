"""What a model is told. Instructions and examples are constants; all that varies follows them.

The worked examples are for small local models, which copy their input without them.
"""

import json
from collections.abc import Mapping, Sequence

from agents.llm.backend import Prompt
from agents.llm.replies import DecisionReply, IntentReply, LineReply
from agents.llm.values import Action, Round
from kernel.firewall import UNTRUSTED_NOTICE, mark_untrusted
from kernel.money import plain_amount
from kernel.terms import Reply

REMEMBERED_ROUNDS = 6

_INTENT = f"""\
You turn a shopping goal into a catalog search. Answer in JSON.
quantity: how many the goal asks for, or 1.
query: the few words of the goal that name the product.
categories: the listed category that holds the product, or none if none does.
require: only the listed attributes that the goal asks for.
{UNTRUSTED_NOTICE}"""

_DECIDE = f"""\
You haggle for a buyer. Choose the next move and answer in JSON.
reason: one short sentence for the buyer. The seller never sees it.
action: accept if the ask is within your target, or within your ceiling when the seller has \
stopped moving. Otherwise offer a little more than your last offer, below the ask and never above \
your ceiling. walk_away only if the seller will not come down to your ceiling.
price: the price of one unit.
{UNTRUSTED_NOTICE}"""

_WORDING = f"""\
Say your move in one short, polite sentence of your own. Name the move's price exactly, and no \
other number. Make no other promise or claim. Answer in JSON, with the sentence as line.
{UNTRUSTED_NOTICE}"""

_BUYER_MOVES = {"offer": "offer", "accept": "agree to pay", "walk_away": "say no and leave"}
_SELLER_MOVES = {"counter": "offer it for", "accept": "agree to sell at", "decline": "say no"}


def intent(goal: str, categories: Sequence[str], attributes: Mapping[str, Sequence[str]]) -> Prompt:
    data = _errand(goal, categories, attributes)
    return Prompt(_INTENT, _INTENT_EXAMPLES, IntentReply.model_json_schema(), data)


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
    facts = [f"Goal: {goal}", f"Product: {product}", *evidence, f"Quantity: {quantity}"]
    facts += [_recalled(past, currency) for past in rounds[-REMEMBERED_ROUNDS:]]
    if rounds_left is not None:
        facts.append(f"Rounds left: {rounds_left}")
    facts.append(_ask_against_limits(ask, target or ceiling, ceiling, currency))
    return Prompt(_DECIDE, _DECIDE_EXAMPLES, DecisionReply.model_json_schema(), "\n".join(facts))


def buyer_line(
    action: Action, price: int | None, currency: str, product: str, quantity: int, heard: str
) -> Prompt:
    return Prompt(
        f"You are a buyer talking to a seller. {_WORDING}",
        _BUYER_EXAMPLES,
        LineReply.model_json_schema(),
        _scene(product, heard, _BUYER_MOVES[action] + _priced(price, currency, quantity)),
    )


def seller_line(
    reply: Reply, price: int | None, currency: str, product: str, quantity: int, heard: str
) -> Prompt:
    move = _SELLER_MOVES[reply] + _priced(price, currency, quantity)
    return Prompt(
        f"You are a seller talking to a buyer. {_WORDING}",
        _SELLER_EXAMPLES,
        LineReply.model_json_schema(),
        _scene(mark_untrusted(product), heard and mark_untrusted(heard), move),
    )


def _errand(goal: str, categories: Sequence[str], attributes: Mapping[str, Sequence[str]]) -> str:
    listing = [f"Categories: {', '.join(categories)}"]
    listing += [f"Attribute {name}: {', '.join(values)}" for name, values in attributes.items()]
    return mark_untrusted("\n".join(listing)) + f"\nGoal: {goal}"


def _recalled(past: Round, currency: str) -> str:
    offer, ask = (
        "nothing" if amount is None else plain_amount(amount, currency)
        for amount in (past.offer, past.ask)
    )
    return f"You offered {offer}, the seller asked {ask}. {past.seller_said}".rstrip()


def _ask_against_limits(ask: int, target: int, ceiling: int, currency: str) -> str:
    """Says how the ask compares, since small models cannot compare two numbers."""
    if ask > ceiling:
        verdict = "over your ceiling"
    else:
        verdict = "too high" if ask > target else "within your target"
    return (
        f"Ceiling: {plain_amount(ceiling, currency)} {currency}\n"
        f"Target: {plain_amount(target, currency)}\n"
        f"Ask: {plain_amount(ask, currency)} ({verdict})"
    )


def _priced(price: int | None, currency: str, quantity: int) -> str:
    if price is None:
        return ""
    return f" {plain_amount(price, currency)} {currency}{' each' if quantity > 1 else ''}"


def _scene(product: str, heard: str, move: str) -> str:
    said = [f"They said: {heard}"] if heard else []
    return "\n".join([f"Product: {product}", *said, f"Move: {move}"])


def _json(answer: Mapping[str, object]) -> str:
    """Without spaces: after `: ` a small model tends to open its string with stray punctuation."""
    return json.dumps(answer, separators=(",", ":"))


def _intent_example(
    goal: str, query: str, quantity: int, category: str, **require: str
) -> tuple[str, str]:
    known = {"cordless": ["true", "false"], "size": ["small", "large"]}
    attributes = {name: known[name] for name in require}
    answer = {
        "quantity": quantity,
        "query": query,
        "categories": [category],
        "require": [{"name": name, "value": value} for name, value in require.items()],
    }
    return _errand(goal, ["garden", "pets", "tools"], attributes), _json(answer)


def _decide_example(past: Round, reason: str, action: Action, price: int) -> tuple[str, str]:
    facts = ["Goal: A stool", f"Product: {mark_untrusted('Oak Stool')}", "Quantity: 1"]
    facts += [_recalled(past, "USD"), _ask_against_limits(past.ask or 0, 4200, 5000, "USD")]
    return "\n".join(facts), _json({"reason": reason, "action": action, "price": price})


def _line_example(heard: str, move: str, line: str) -> tuple[str, str]:
    scene = _scene(mark_untrusted("Oak Stool"), mark_untrusted(heard), move)
    return scene, _json({"line": line})


_INTENT_EXAMPLES = (
    _intent_example(
        "Find a cordless garden product", "cordless garden", 1, "garden", cordless="true"
    ),
    _intent_example("a large dog bed", "dog bed", 1, "pets", size="large"),
    _intent_example("Buy a hammer", "hammer", 1, "tools"),
    _intent_example("three watering cans", "watering can", 3, "garden"),
)
_DECIDE_EXAMPLES = (
    _decide_example(Round(None, 4800), "Too high, so I offer less.", "offer", 39),
    _decide_example(Round(3900, 4100), "Within my target, so I accept.", "accept", 41),
    _decide_example(Round(3800, 4600), "Too high, so I offer again.", "offer", 40),
)
_BUYER_EXAMPLES = (
    _line_example("It is 75.00.", "say no and leave", "No, thank you. I will look elsewhere."),
    _line_example("I can do 41.00.", "agree to pay 41.00 USD", "Agreed, I will pay 41.00 USD."),
    _line_example("A bargain at 48.00.", "offer 39.00 USD", "Would you take 39.00 USD for it?"),
)
_SELLER_EXAMPLES = (
    _line_example("I offer 5.00.", "say no", "I am sorry, I cannot sell it for that."),
    _line_example("Say 41.00?", "agree to sell at 41.00 USD", "Done, it is yours for 41.00 USD."),
    _line_example("I offer 39.00.", "offer it for 44.00 USD", "I can offer it for 44.00 USD."),
)
