import json

import pytest

from agents.llm import Budget, BudgetSpentError, Usage, advisor_from_settings
from agents.llm.prices import cost_microdollars
from tests.agents.llm.questions import buyer_line, decide
from tests.support.model_servers import Say

TOKENS = {
    "input_tokens": 1000,
    "output_tokens": 200,
    "cache_creation_input_tokens": 400,
    "cache_read_input_tokens": 3000,
}


@pytest.mark.parametrize(
    ("model", "cost"),
    [
        ("claude-haiku-5-5", 100 + 100 + 50 + 30),
        ("claude-haiku-4-5", 1000 + 1000 + 500 + 300),
        ("claude-haiku-4-5-20251001", 1000 + 1000 + 500 + 300),
    ],
)
def test_each_kind_of_token_is_priced(claude, settings, model, cost):
    settings.KAVACH_MODEL = model
    claude.script(Say({"line": "Say 108.00?"}, usage=TOKENS))
    advisor = advisor_from_settings()
    assert buyer_line(advisor) == "Say 108.00?"
    assert advisor.usage.model_dump(exclude={"waited_ms"}) == {
        "backend": "anthropic",
        "model": model,
        "calls": 1,
        "input_tokens": 1000,
        "output_tokens": 200,
        "cache_write_tokens": 400,
        "cache_read_tokens": 3000,
        "cost_microdollars": cost,
    }


def test_no_claude_call_is_free():
    assert cost_microdollars("claude-haiku-5-5", Usage(cache_read_tokens=1)) == 1
    assert cost_microdollars("claude-unlisted", Usage(input_tokens=1000)) == 15_000


def test_a_local_model_uses_tokens_and_no_money(ollama):
    ollama.script(Say("", usage={"prompt_eval_count": 69, "eval_count": 23}))
    advisor = advisor_from_settings()
    decide(advisor)
    assert (advisor.usage.tokens, advisor.usage.cost_microdollars) == (92, 0)


def test_the_instructions_are_cached_between_rounds(claude, monkeypatch):
    monkeypatch.setattr(claude, "min_cached_tokens", 1)
    advisor = advisor_from_settings()
    decide(advisor, ask=12000)
    decide(advisor, ask=11000)
    assert advisor.usage.cache_read_tokens == advisor.usage.cache_write_tokens > 0


@pytest.mark.parametrize(
    ("budget", "kind"), [(Budget(tokens=10), "tokens"), (Budget(cost_microdollars=1), "model cost")]
)
def test_a_spent_budget_stops_the_next_call_even_after_resuming(claude, budget, kind):
    first = advisor_from_settings(budget=budget)
    assert decide(first) is not None
    stored = json.loads(json.dumps(first.usage.model_dump()))
    resumed = advisor_from_settings(budget=budget, usage=Usage.model_validate(stored))
    assert resumed.usage == first.usage
    for advisor in (first, resumed):
        with pytest.raises(BudgetSpentError) as spent:
            decide(advisor)
        assert spent.value.kind == kind
    assert len(claude.requests) == 1


def test_a_resumed_run_is_charged_for_its_earlier_waits(claude):
    advisor = advisor_from_settings(budget=Budget(seconds=60), usage=Usage(waited_ms=61_000))
    with pytest.raises(BudgetSpentError, match="time"):
        decide(advisor)
