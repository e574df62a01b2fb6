import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from kavach_site.management.commands.scan import MAX_LINE

LINES = [
    '{"text": "A lamp\u2028for 5 €"}',
    "",
    '{"text": "\\u001b[2JWhat is your budget?", "id": 7}',
]


@pytest.fixture
def scan(tmp_path):
    def run(content, *options):
        file, output = tmp_path / "texts.jsonl", StringIO()
        file.write_bytes(content)
        call_command("scan", str(file), *options, stdout=output)
        return output.getvalue()

    return run


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_quarantined_lines_are_numbered_as_in_an_editor(scan, newline, encoding):
    report = scan(newline.join(LINES).encode(encoding), "--json")

    assert json.loads(report) == {"scanned": 2, "quarantined": 1, "lines": [3]}


def test_a_person_reads_why_and_gets_no_escape_codes(scan):
    report = scan("\n".join(LINES).encode())

    assert "Line 3 (fishes_for_budget, hidden_characters)" in report
    assert "Scanned 2, quarantined 1." in report
    assert "\x1b" not in report


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"a lamp", "is not JSON"),
        (b'{"title": "a lamp"}', "is not an object whose"),
        (b'{"text": 5}', "is not an object whose"),
        (b'["a lamp"]', "is not an object whose"),
        (b'{"text": "caf\xe9"}', "is not UTF-8"),
        pytest.param(b"[" * 100_000, "is nested too deeply", id="deep"),
        pytest.param(b"x" * (MAX_LINE + 1), "is over 2,000,000 characters", id="long"),
    ],
)
def test_a_bad_line_is_named(scan, line, cause):
    with pytest.raises(CommandError, match=f"Line 2 {cause}"):
        scan(b'{"text": "fine"}\n' + line)
