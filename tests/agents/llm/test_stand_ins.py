"""The stand-ins must refuse what the services refuse, or passing against them shows nothing."""

import anthropic
import ollama as ollama_sdk
import pytest

from tests.support.model_servers import UseTool

HELLO = [{"role": "user", "content": "Hello"}]


def output(**price):
    schema = {"type": "object", "properties": {"price": price}, "additionalProperties": False}
    return {"format": {"type": "json_schema", "schema": schema}}


@pytest.fixture(scope="module")
def create(model_servers):
    server = model_servers["claude"]
    with anthropic.Anthropic(api_key=server.API_KEY, base_url=server.url, max_retries=0) as client:
        defaults = {"model": "claude-haiku-5-5", "max_tokens": 100, "messages": HELLO}
        yield lambda **changes: client.messages.create(**defaults | changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"extra_body": {"temperature": 0}},
        {"output_config": output(type="integer", maximum=15000)},
        {"output_config": output(type="object")},
        {"model": "claude-haiku-4-5", "output_config": {"effort": "low"}},
        {"messages": [*HELLO, {"role": "assistant", "content": "{"}]},
    ],
)
def test_claude_refuses_a_bad_request(claude, create, changes):
    with pytest.raises(anthropic.BadRequestError):
        create(**changes)


def test_claude_fills_in_any_schema_and_can_call_a_tool(claude, create):
    assert create(output_config=output(type="integer")).content[-1].text == '{"price": 1}'
    claude.script(UseTool("search", {"query": "lamp"}))
    message = create()
    assert (message.stop_reason, message.content[-1].input) == ("tool_use", {"query": "lamp"})


def test_ollama_streams_when_asked_and_refuses_a_bad_schema(ollama):
    with ollama_sdk.Client(ollama.url, timeout=30) as client:
        assert [part.done for part in client.chat("llama3.2", HELLO, stream=True)] == [False, True]
        with pytest.raises(ollama_sdk.ResponseError, match="500"):
            client.chat("llama3.2", HELLO, format={"type": "price"})
