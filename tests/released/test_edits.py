"""The edits that any later release makes leave what the first one stored alone."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.released.test_upgrade import HERE, records_of
from tests.support.processes import Installation

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ("agents", "approvals", "kavach_site", "kernel", "marketplace", "templates")

# A file, a line of it, and what that becomes.
EDITS = [
    ("rules/wording.py", '"The mandate was revoked."', '"It has been taken back."'),
    ("rules/v2/policy.py", "    repeat_window:", "    new_key: int = 7\n    repeat_window:"),
    ("rules/v2/facts.py", "    last_payee:", "    new_fact: int\n    last_payee:"),
    ("store/decision_query.py", '    "last_payee":', '    "new_fact": "1",\n    "last_payee":'),
    ("terms.py", "    tax: Charge = 0\n", "    tax: Charge = 0\n    note: str | None = None\n"),
]

SCRIPT = """
import json
from kernel import terms
from kernel.models import Agent, Order
from kernel.orders.checkout import OrderRequest, order_submit
from kernel.services.audit import order_replay
from kernel.services.backtest import policy_backtest
from kernel.services.mandates import mandate_revoke
from kavach_site.console.history.timeline import order_story
from tests.support import cast

assert "note" in terms.Cart.model_fields, "this is not the edited code"
released = list(Order.objects.all())
paid = Order.objects.get(idempotency_key={key!r}, agent="payer")
retry = order_submit(agent=paid.agent, request=OrderRequest(**{request!r}), idempotency_key={key!r})
backtest = policy_backtest(wallet_id=paid.wallet_id, policy=paid.wallet.current_policy())
bot = cast.buyer("newcomer", paid.wallet_id)
bought, quote = bot.buy(cast.product(price=100)), bot.quote(cast.product(price=100))
mandate_revoke(actor=cast.owner(), mandate_id=bot.mandate.id)
refused = bot.order(quote)
print(json.dumps({{
    "released": [p for order in released for p in order_replay(order.id).problems],
    "retry": [retry.replayed, retry.order.id == paid.id],
    "new": [p for order in (bought, refused) for p in order_replay(order.id).problems],
    "states": [bought.state, refused.state],
    "wording": refused.decision.violations[0].message,
    "backtest": [backtest.examined > 0, backtest.unreadable],
    "rule tables": all(any(e.rules for e in order_story(order).entries) for order in released),
}}))
"""


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """What a copy of the code with every edit makes of the released installation."""
    code = tmp_path_factory.mktemp("edited")
    for package in SOURCE:
        shutil.copytree(ROOT / package, code / package, ignore=shutil.ignore_patterns("static"))
    for name, line, replacement in EDITS:
        path = code / "kernel" / name
        assert path.read_text().count(line) == 1, f"{name} no longer has {line}"
        path.write_text(path.read_text().replace(line, replacement))
    installation = Installation(tmp_path_factory.mktemp("released"))
    with ZipFile(HERE / "sqlite" / "backup.zip") as home:
        home.extractall(installation.home)
    paid = records_of("sqlite")["orders"]["paid"]
    script = SCRIPT.format(key=paid["key"], request=paid["request"])
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "kavach_site",
            "shell",
            "--no-imports",
            "-c",
            f"exec({script!r}, {{}})",
        ],
        cwd=code,
        env=installation.env | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_reworded_refusal_and_a_required_fact_leave_old_orders_replaying(edited):
    assert edited["wording"] == "It has been taken back."
    assert edited["released"] == []


def test_with_a_new_policy_key_new_orders_on_an_old_wallet_replay(edited):
    assert (edited["states"], edited["new"]) == (["SETTLED", "REFUSED"], [])


def test_with_a_new_field_in_the_cart_a_paid_order_can_be_retried(edited):
    assert edited["retry"] == [True, True]


def test_backtests_and_rule_tables_read_the_old_orders(edited):
    assert (edited["backtest"], edited["rule tables"]) == ([True, 0], True)
