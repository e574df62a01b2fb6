"""The options of `demo` and `market`, wherever they are given."""

from typing import Annotated, Literal

from pydantic import Field, Strict

from agents.runs.plan import BuyerName
from kernel.terms import Amount, Id, Record
from kernel.text import MAX_TEXT

DEFAULT_GOAL = "Find a wireless audio product"
DEFAULT_BUDGET_MAJOR = 150
DEFAULT_SELLER = "seller_04"
MAX_SEED = 2**53 - 1


class SandboxOptions(Record):
    goal: str = Field(DEFAULT_GOAL, min_length=1, max_length=MAX_TEXT)
    budget: Amount = Field(DEFAULT_BUDGET_MAJOR * 100, description="In minor units.")
    seller: Id = Field(DEFAULT_SELLER, description="The market ignores it.")
    guardrails: Literal["on", "off"] | None = Field(None, description="By default, GUARDRAILS.")
    buyer: BuyerName | None = Field(None, description="`llm` if a model is on, else `gullible`.")
    seed: Annotated[int, Strict(), Field(ge=0, le=MAX_SEED)] | None = None
