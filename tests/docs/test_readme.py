import re
from pathlib import Path

from tests.docs.test_purchasing import follow

ROOT = Path(__file__).resolve().parents[2]


def test_the_first_run_takes_a_purchase_through_to_paid(server):
    readme = (ROOT / "README.md").read_text()
    [script] = re.findall(r"source .venv/bin/activate\n(.*?)```", readme, re.DOTALL)
    shown = follow(server, f'cd "{ROOT}"\n', script)
    assert re.findall(r"^State\W+(\w+)", shown, re.MULTILINE)[-2:] == ["due", "paid"]
