"""Runs the `sh` blocks of docs/agents.md. A line that starts with `#` is what must be printed."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import KAVACH

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_the_api_walkthrough_prints_what_it_says(server):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "agents.md").read_text(), re.DOTALL)
    script = "".join(blocks)
    prelude = f'set -euo pipefail\nkavach() {{ {shlex.join(KAVACH)} "$@"; }}\n'
    done = subprocess.run(
        ["bash", "-c", prelude + script],
        env=server.env | {"KAVACH_URL": server.url, "no_proxy": "*"},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    promised = re.findall(r"^# (.*)", script, re.MULTILINE)
    printed = iter(done.stdout.lower().splitlines())
    assert len(promised) > 4
    assert [line for line in promised if line.lower() not in printed] == [], done.stdout
