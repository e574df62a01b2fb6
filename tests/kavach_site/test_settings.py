import re

import pytest
from django.core.exceptions import ImproperlyConfigured

from kavach_site.secret import secret_key
from kavach_site.settings.env import Environment, load


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(content):
        file = tmp_path / ".env"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        monkeypatch.setenv("KAVACH_ENV_FILE", str(file))
        monkeypatch.delenv("DATABASE_URL", raising=False)
        return load()

    return read


@pytest.mark.parametrize(
    "content",
    [
        "GUARDRAILS=off\nEMAIL_PORT=25\n",
        "\ufeffGUARDRAILS=off\r\nEMAIL_PORT=25",
        "GUARDRAILS=off\rEMAIL_PORT=25\r",
        "\n# mine\nexport GUARDRAILS = 'OFF'  # for now\n\n  email_port=\"25\" \nOTHER_TOOL=1\n",
        "GUARDRAILS=off\nEMAIL_PORT=25\nKAVACH_USE_LLM=\n",
        "GUARDRAILS=off\nEMAIL_PORT=25\nKAVACH_URL=http://localhost\nKAVACH_API_KEY=kva_1\n",
    ],
)
def test_a_file_is_read_as_people_save_it(read, content):
    env = read(content)
    assert (env.GUARDRAILS, env.EMAIL_PORT) == ("off", 25)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("GUARDRAILS=off".encode("utf-16"), "save it as UTF-8"),
        ("GUARDRAILS=off\n\nREDIS_URL: redis://cache\n", "Line 3 of"),
        ("GUARDRAILS\n", "Line 1 of"),
        ("KAVACH_TLS_PROXI=on", "Did you mean KAVACH_TLS_PROXY?"),
        ("GUARDRAILS=maybe", "GUARDRAILS is wrong: it should be 'on' or 'off'"),
        ("KAVACH_BUDGET_BURST_PCT=15", "KAVACH_BUDGET_BURST_PCT"),
        ("KAVACH_BUDGET_BURST_PCT=nan", "KAVACH_BUDGET_BURST_PCT"),
        ("KAVACH_BASE_URL=https://example.com/kavach", "KAVACH_BASE_URL"),
        ("DATABASE_URL=mysql://me:hunter2@db/kavach", "must start with postgres://"),
        ("DATABASE_URL=postgres://me:hunter2/x@db/kavach", "percent-encode"),
        ("DATABASE_URL=postgres://me:hunter2@db", "the database's name"),
    ],
)
def test_a_mistake_is_named_and_no_password_is_quoted(read, content, cause):
    with pytest.raises(ImproperlyConfigured, match=re.escape(cause)) as caught:
        read(content)
    assert "hunter2" not in str(caught.value)


def test_the_environment_wins_over_the_file(read, monkeypatch):
    monkeypatch.setenv("GUARDRAILS", "on")
    assert read("GUARDRAILS=off").GUARDRAILS == "on"


@pytest.mark.parametrize(
    ("content", "chosen"),
    [
        ("", (False, "anthropic", "claude-haiku-5-5")),
        ("KAVACH_USE_LLM=1", (True, "anthropic", "claude-haiku-5-5")),
        ("KAVACH_USE_OLLAMA=1", (True, "ollama", "llama3.2")),
        ("KAVACH_USE_OLLAMA=1\nKAVACH_USE_LLM=0", (False, "ollama", "llama3.2")),
        (
            "KAVACH_USE_OLLAMA=1\nKAVACH_LLM_BACKEND=anthropic\nKAVACH_MODEL=m",
            (True, "anthropic", "m"),
        ),
    ],
)
def test_the_model_follows_from_the_switches(read, content, chosen):
    env = read(content)
    assert chosen == (env.KAVACH_USE_LLM, env.KAVACH_LLM_BACKEND, env.KAVACH_MODEL)


def test_the_example_and_the_manual_list_every_setting(read, pytestconfig):
    example = (pytestconfig.rootpath / ".env.example").read_text()
    manual = (pytestconfig.rootpath / "docs" / "settings.md").read_text()
    for name in Environment.model_fields:
        assert f"# {name}=" in example
        assert f"`{name}`" in manual
    assert read(re.sub(r"(?m)^# (?=[A-Z_]+=)", "", example)).EMAIL_PORT == 587


def test_the_session_key_is_made_once_and_kept_private(tmp_path):
    assert secret_key(tmp_path) == secret_key(tmp_path) != secret_key(tmp_path / "other")
    [file] = (tmp_path / "keys").iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
