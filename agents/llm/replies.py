"""The shapes a model must answer in, and the checks that turn an answer into a value.

No schema bounds a price: Claude's server refuses such bounds, and Ollama meets them by dropping
digits, so that 99000 becomes 9900.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from agents.llm.errors import UnusableReplyError
from agents.llm.values import Action, Decision, Intent
from kernel.money import decimals_of
from kernel.terms import MAX_QUANTITY

MAX_REASON = 200
MAX_QUERY = 200
_MAX_PRICE = 2**53
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _lower(value: object) -> object:
    """Claude may change the capitals of an enum's value."""
    return value.lower() if isinstance(value, str) else value


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Requirement(Shape):
    name: str
    value: str


class IntentReply(Shape):
    quantity: int
    query: str
    categories: list[str]
    require: list[Requirement]


class DecisionReply(Shape):
    # First, because a small model picks a better action once it has said why.
    reason: str
    action: Annotated[Action, BeforeValidator(_lower)]
    price: float


class LineReply(Shape):
    line: str


S = TypeVar("S", bound=Shape)


def parse(shape: type[S], text: str) -> S:
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        raise UnusableReplyError("its reply did not fit the schema") from error


def one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def read_intent(
    reply: IntentReply, *, categories: Sequence[str], attributes: Mapping[str, Sequence[str]]
) -> Intent:
    query = one_line(reply.query)
    if not 0 < len(query) <= MAX_QUERY or re.search(r"[<>{}]", query):
        raise UnusableReplyError("it gave no usable search words")
    if not 1 <= reply.quantity <= MAX_QUANTITY:
        raise UnusableReplyError("its quantity was impossible")
    chosen = dict.fromkeys(_listed(name, categories, "a category") for name in reply.categories)
    require = {}
    for wanted in reply.require:
        name = _listed(wanted.name, attributes, "an attribute")
        require[name] = _listed(wanted.value, attributes[name], "an attribute's value")
    return Intent(query, tuple(chosen), reply.quantity, require)


def _listed(name: str, known: Iterable[str], what: str) -> str:
    """Dropping an unknown name instead would quietly widen what may be bought."""
    for candidate in known:
        if candidate.casefold() == name.strip().casefold():
            return candidate
    raise UnusableReplyError(f"it named {what} that the catalog does not have")


def read_decision(reply: DecisionReply, *, ask: int, currency: str) -> Decision:
    reason = one_line(reply.reason)[:MAX_REASON]
    if not reason:
        raise UnusableReplyError("it gave no reason")
    if reply.action == "walk_away":
        return Decision("walk_away", None, reason)
    price = round(Decimal(str(reply.price)).scaleb(decimals_of(currency)))
    # To accept at less than the ask is to counter: nobody pays more than the model named.
    if reply.action == "accept" and not 0 < price < ask:
        return Decision("accept", ask, reason)
    if not 1 <= price < _MAX_PRICE:
        raise UnusableReplyError("its price was impossible")
    return Decision("offer", price, reason)
