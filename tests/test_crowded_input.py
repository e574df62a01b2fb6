"""Input that is within every limit on bytes, and would be costly to check piece by piece."""

import json
import tracemalloc
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernel.errors import InvalidError
from kernel.formats.json_size import has_more_values
from kernel.replay.evidence import evidence_verify
from kernel.services.audit import evidence_export
from kernel.services.keys import verifier_key
from tests.support import cast
from tests.support.api import Api
from tests.support.mcp_host import Host

EMPTY_LINES = [{}] * 240_000


@contextmanager
def within_100_mb():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def values_in(value):
    if isinstance(value, dict):
        return 1 + len(value) + sum(map(values_in, value.values()))
    return 1 + sum(map(values_in, value)) if isinstance(value, list) else 1


TEXT = st.text('"\\[]{},: a\n')


@given(
    st.recursive(
        st.none() | st.integers() | TEXT,
        lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
        max_leaves=10,
    )
)
def test_values_are_counted_as_a_parser_would(value):
    text, count = json.dumps(value), values_in(value)
    assert has_more_values(text, than=count - 1)
    assert not has_more_values(text, than=count)


@pytest.mark.parametrize(
    ("body", "param"),
    [({"lines": EMPTY_LINES}, "lines"), (dict.fromkeys(range(70_000), 0), None)],
    ids=["empty lines", "unknown fields"],
)
def test_a_crowded_order_is_refused(db, body, param):
    api = Api(cast.buyer())
    api.get("/mandates")
    with within_100_mb():
        reply = api.post("/orders", body, key="k")
    assert reply.status_code == 422
    assert (reply.json()["code"], reply.json()["param"]) == ("too_many_values", param)


def test_a_crowded_tool_call_is_refused_even_with_its_list_sent_as_text(db, client):
    host = Host(client, cast.buyer())

    def offer(lines):
        return host.post("tools/call", {"name": "make_offer", "arguments": {"lines": lines}})

    assert offer(EMPTY_LINES).json()["code"] == "too_many_values"
    for lines in (json.dumps(EMPTY_LINES), [json.dumps(dict.fromkeys(range(2_000), 0))] * 3):
        assert "too_many_values" in offer(lines).json()["result"]["content"][0]["text"]


@pytest.mark.parametrize(
    ("events", "cause"),
    [([{}] * 1_500_000, "over 500,000 values"), (dict.fromkeys(range(10_001)), "10,000 members")],
    ids=["empty events", "names"],
)
def test_a_crowded_file_is_not_evidence(events, cause):
    with pytest.raises(InvalidError, match=cause):
        evidence_verify(json.dumps({"format": "kavach-evidence/1", "events": events}), [])


def test_evidence_is_read_no_further_than_its_first_fault(full_order):
    parts = json.loads(evidence_export(full_order.id))

    def problem(events):
        content = json.dumps(parts | {"events": events})
        with within_100_mb():
            replay = evidence_verify(content, [verifier_key()])
        assert not replay.ok
        return replay.problems[0]

    assert "'events' part is malformed" in problem([{}] * 100_000)
    for body in (json.dumps([{}] * 30_000), " " * 1_000_000):
        assert "altered file of this size is not replayed" in problem([{"hash": "", "body": body}])
