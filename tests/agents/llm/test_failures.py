import pytest

from agents.llm import Budget, BudgetSpentError, advisor_from_settings
from agents.llm.ollama import MAX_DATA_BYTES
from kernel.firewall import mark_untrusted
from tests.agents.llm.questions import decide
from tests.support.model_servers import Drop, Fail, Hang, Raw, Say

VALID = {"action": "accept", "price": 120, "reason": "Fine."}


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        (Fail(429, headers={"retry-after": "3600"}), "HTTP 429"),
        (Fail(500), "HTTP 500"),
        (Raw("<html>Bad gateway</html>", "text/html", 502), "HTTP 502"),
        (Raw("<html>Sign in</html>", "text/html"), "not a reply"),
        (Raw("{}"), "not a reply"),
        (Raw("[]"), "not a reply"),
        (Raw('{"cut'), "not a reply"),
        (Drop(), "could not be reached"),
    ],
)
def test_a_failed_call_warns_and_is_not_retried(server, advisor, turn, cause):
    server.script(turn)
    assert decide(advisor) is None
    assert cause in advisor.warnings[0]
    assert len(server.requests) == 1
    assert decide(advisor) is not None


@pytest.mark.parametrize(
    ("service", "stop", "cause"),
    [
        ("claude", "refusal", "refused"),
        ("claude", "max_tokens", "cut off"),
        ("claude", "schema_enforcement_failed", "stopped"),
        ("claude", "something_new", "stopped"),
        ("ollama", "length", "cut off"),
    ],
)
def test_valid_json_is_not_trusted_unless_the_model_finished(use, service, stop, cause):
    use(service).script(Say(VALID, stop=stop))
    advisor = advisor_from_settings()
    assert decide(advisor) is None
    assert cause in advisor.warnings[0]
    assert advisor.usage.output_tokens > 0


@pytest.mark.parametrize("padding", ["Lovely sound. ", "\N{PILE OF POO}", "<"])
def test_seller_text_is_cut_so_that_ollama_keeps_the_instructions(ollama, padding):
    evidence = [mark_untrusted(text) for text in (padding * 10_000, "Short.", padding * 9_000)]
    assert decide(advisor_from_settings(), evidence=evidence) is not None
    sent = ollama.requests[0].body
    data = sent["messages"][-1]["content"]
    assert MAX_DATA_BYTES - 10 < len(data.encode()) <= MAX_DATA_BYTES
    assert data.count(" [cut]</untrusted_seller_text>") == 2
    assert mark_untrusted("Short.") in data
    assert "\nCeiling: " in data
    assert sent["think"] is False


@pytest.mark.parametrize("reported", [2_050, 4_096])
def test_a_prompt_that_ollama_cut_silently_is_noticed(ollama, reported):
    ollama.script(Say(VALID, usage={"prompt_eval_count": reported}))
    advisor = advisor_from_settings()
    assert decide(advisor) is None
    assert "did not fit its context" in advisor.warnings[0]


def test_a_prompt_that_cannot_be_made_to_fit_is_not_sent(ollama):
    advisor = advisor_from_settings()
    assert decide(advisor, evidence=["Lovely sound. " * 2000]) is None
    assert not ollama.requests
    assert "did not fit its context" in advisor.warnings[0]


def test_a_silent_model_is_given_only_the_time_that_the_run_has_left(server):
    server.script(Hang())
    advisor = advisor_from_settings(budget=Budget(seconds=0.3))
    assert decide(advisor) is None
    assert "timed out" in advisor.warnings[0]
    with pytest.raises(BudgetSpentError, match="time"):
        decide(advisor)


def test_three_failures_in_a_row_end_the_asking(server, advisor):
    server.script(Fail(500), Fail(500), Say(VALID), Fail(500), Fail(500), Fail(500))
    answered = [decide(advisor) is not None for _ in range(8)]
    assert answered == [False, False, True] + [False] * 5
    assert len(server.requests) == 6
    assert advisor.warnings[-1].endswith("Rules will do the rest of this run.")


def test_nonsense_does_not_end_the_asking(server, advisor):
    server.script(*[Say("what?")] * 4)
    assert [decide(advisor) is not None for _ in range(5)] == [False] * 4 + [True]
