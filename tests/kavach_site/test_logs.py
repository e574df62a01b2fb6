import json
import logging

import pytest

from kavach_site.operations.logs import JsonFormatter, TextFormatter
from kernel.tracing import request_id


def line(formatter, message, **extra):
    record = logging.makeLogRecord({"name": "kernel", "levelname": "INFO", "msg": message, **extra})
    token = request_id.set("req_1")
    try:
        return formatter(secrets=["", "sk-configured"]).format(record)
    finally:
        request_id.reset(token)


@pytest.mark.parametrize("formatter", [TextFormatter, JsonFormatter])
def test_secrets_are_hidden_even_in_a_traceback(formatter):
    error = ValueError("sk-configured, Bearer abcdefgh123, redis://:hunter2@cache/0")
    text = line(formatter, str(error), exc_info=(ValueError, error, None))
    assert text.count("[hidden], Bearer [hidden], redis://[hidden]@cache/0") == 2


def test_quoted_text_cannot_forge_a_line():
    assert line(TextFormatter, "a\nERROR \x1b[2J").endswith(r"INFO req_1 a\nERROR \x1b[2J")


def test_json_has_the_request_id_but_not_the_request():
    entry = json.loads(line(JsonFormatter, "Paid", status=201, request="GET /?key=1"))
    assert entry.pop("time").endswith("Z")
    assert entry == {
        "level": "INFO",
        "logger": "kernel",
        "request_id": "req_1",
        "message": "Paid",
        "status": 201,
    }
