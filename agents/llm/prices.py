"""Claude's list prices, in thousandths of a dollar for a million tokens."""

from typing import NamedTuple

from agents.llm.usage import Usage


class Rates(NamedTuple):
    input: int
    output: int
    cache_write: int
    cache_read: int


# Prompts here are far below the 100,000 tokens at which Haiku 5.5 costs more.
RATES = {
    "claude-haiku-5-5": Rates(100, 500, 125, 10),
    "claude-haiku-4-5": Rates(1_000, 5_000, 1_250, 100),
    "claude-sonnet-5-5": Rates(2_000, 10_000, 2_500, 200),
}
# Set high, so that the cost budget still stops a model whose price is not listed.
ASSUMED_RATES = Rates(15_000, 75_000, 18_750, 1_500)


def cost_microdollars(model: str, usage: Usage) -> int:
    """Rounded up. A dated id, such as `claude-haiku-4-5-20251001`, costs what its family does."""
    rates = next((RATES[name] for name in RATES if model.startswith(name)), ASSUMED_RATES)
    nanodollars = (
        usage.input_tokens * rates.input
        + usage.output_tokens * rates.output
        + usage.cache_write_tokens * rates.cache_write
        + usage.cache_read_tokens * rates.cache_read
    )
    return -(-nanodollars // 1_000)
