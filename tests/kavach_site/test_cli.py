import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import get_commands, load_command_class

from kavach_site.usage import USAGE
from kernel.formats.notes import VerifierKey
from tests.support.processes import KAVACH, Installation, free_port


@pytest.fixture
def fresh(tmp_path):
    return Installation(tmp_path)


def test_help_lists_the_commands_without_loading_django():
    python, script = KAVACH
    done = subprocess.run(
        [python, "-X", "importtime", script, "--help"], capture_output=True, text=True, check=True
    )
    assert "serve           Serve the API" in done.stdout
    assert "django" not in done.stderr


def test_help_says_of_each_command_what_it_says_of_itself():
    ours = [name for name, app in get_commands().items() if app == "kavach_site"]
    lines = [f"{name} {load_command_class('kavach_site', name).help}" for name in ours]
    assert [line for line in lines if line not in " ".join(USAGE.split())] == []
    assert sorted(re.findall(r"^  (\w+)", USAGE, re.M)) == sorted([*ours, "check", "migrate"])


@pytest.mark.parametrize(
    "name", [name for name, app in get_commands().items() if app == "kavach_site"]
)
def test_the_help_of_a_command_opens_with_what_it_is_for(name, capsys):
    command = load_command_class("kavach_site", name)
    command.print_help("kavach", name)
    assert command.help in " ".join(capsys.readouterr().out.split())


def test_an_unknown_command_is_bad_usage_and_makes_no_home(fresh):
    done = fresh.kavach("srve", check=False)
    assert (done.status, done.out) == (2, "")
    assert "Did you mean 'serve'?" in done.err
    assert not fresh.home.exists()


def test_a_bad_setting_is_one_sentence(fresh):
    done = fresh.kavach("serve", check=False, GUARDRAILS="maybe")
    assert done.status == 1
    assert done.err == "The setting GUARDRAILS is wrong: it should be 'on' or 'off'.\n"


def test_an_unreachable_database_is_one_sentence(fresh):
    url = f"postgres://me:hunter2@127.0.0.1:{free_port()}/kavach"
    done = fresh.kavach("migrate", check=False, DATABASE_URL=url)
    assert done.status == 1
    [sentence] = done.err.splitlines()
    assert "DATABASE_URL" in sentence
    assert "hunter2" not in sentence


@pytest.mark.slow
def test_racing_first_commands_make_one_home_and_ignore_the_current_folder(fresh):
    (fresh.folder / "psycopg.py").write_text("raise SystemExit('shadowed')")
    source = "import psycopg, kernel.keys as keys; print(keys.keyring().origin)"
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(fresh.python, [source, source])
    assert first.out == second.out
    assert first.out.startswith("kavach/")
    assert fresh.home.stat().st_mode & 0o777 == 0o700


def test_a_worker_without_redis_is_refused_with_the_remedy(kavach):
    for name in ("worker", "beat"):
        done = kavach(name)
        assert done.status == 1
        assert "REDIS_URL" in done.err


def test_verify_touches_no_home_and_no_database(fresh):
    (fresh.folder / "evidence.json").write_text("{}")
    nowhere = f"postgres://127.0.0.1:{free_port()}/kavach"
    key = VerifierKey("kavach/elsewhere", bytes(range(32)))
    done = fresh.kavach("verify", "evidence.json", "--key", key, check=False, DATABASE_URL=nowhere)
    assert done.status == 1
    assert "DATABASE_URL" not in done.err
    assert "Traceback" not in done.err
    assert not fresh.home.exists()
