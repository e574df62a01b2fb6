"""docs/evidence.md must be enough to write a second verifier."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ACTION = r'"((?:order|errand|card|payout|fulfilment)\.[a-z_]+)"'


def actions_in_the_table():
    page = (ROOT / "docs" / "evidence.md").read_text()
    table = page.split("| `action` | `data` |")[1].split("\n\n")[0]
    for cell in re.findall(r"^\| (`.*?) \|", table, re.M):
        names = re.findall(r"`(\w*)\.(\w+)`", cell)
        yield from (f"{kind or names[0][0]}.{name}" for kind, name in names)


def test_the_page_lists_each_action_that_replay_reads():
    source = "".join(file.read_text() for file in (ROOT / "kernel" / "replay").glob("*.py"))
    read = set(re.findall(ACTION, source))
    assert "order.decided" in read
    assert read - set(actions_in_the_table()) == set()
