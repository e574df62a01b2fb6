import pytest

from agents.llm.errors import UnusableReplyError
from agents.llm.lines import read_line
from tests.agents.llm.questions import buyer_line, seller_line
from tests.support.model_servers import Say


def read(text, price=120000):
    return read_line(text, price=price, currency="USD", product="Aria 300", quantity=2)


@pytest.mark.parametrize(
    "line",
    [
        "Would you take 1,200.00 USD?",
        "I can do $1200 each for 2 of the Aria 300.",
        "Say 1200.00, and we have a deal.",
        "Ich biete 1200.00 USD für die Aria 300.",
    ],
)
def test_a_line_with_the_decided_price_is_kept(line):
    assert read(line) == line


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "empty"),
        (" ... ", "empty"),
        ('{"price": 1200}', "raw JSON"),
        ('action": "offer', "raw JSON"),
        ("<b>Deal</b>", "markup"),
        ("Product: Aria 300, Move: offer 1200.00 USD", "repeated the prompt"),
        ("Very well. " * 40, "too long"),
        ("I offer 1200.00, but could go to 1500.", "other than the decided"),
        ("I offer 120000.", "other than the decided"),
        ("Make it $300.", "other than the decided"),
        ("Just 2 dollars more.", "other than the decided"),
    ],
)
def test_a_bad_line_is_refused_for_its_cause(line, cause):
    with pytest.raises(UnusableReplyError, match=cause):
        read(line)


def test_a_parting_line_names_no_price(server, advisor):
    server.respond = lambda request: Say({"line": "No, not at 108.00."})
    assert buyer_line(advisor, action="walk_away") is None
    assert seller_line(advisor, reply="decline") is None
    assert all("other than the decided" in warning for warning in advisor.warnings)
