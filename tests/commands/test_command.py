import json

import pytest
from django.db import OperationalError
from django_typer.management import command
from rich.text import Text

from kavach_site.terminal import AsJson, KavachCommand, fields, table
from kernel.errors import InvalidError

HOSTILE = "[bold]Lamp[/] \x1b]0;title\x07\x1b[2J :smile:"


class Sample(KavachCommand):
    @command()
    def show(self, title: str, as_json: AsJson = False):
        people = title, fields({"Title": title}), table(["Title"], [[Text(title)]])
        self.report({"title": title}, *people, as_json=as_json)

    @command()
    def refuse(self, why: str):
        raise InvalidError("refused", why)

    @command()
    def query(self, cause: str):
        raise OperationalError(cause)


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr("django.db.connections.close_all", lambda: None)

    def run(*arguments):
        try:
            Sample().run_from_argv(["kavach", "sample", *arguments])
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def test_json_is_one_value_with_the_text_intact(run):
    status, out, err = run("show", HOSTILE, "--json")
    assert (status, json.loads(out), err) == (0, {"title": HOSTILE}, "")
    assert "\x1b" not in out


def test_people_see_markup_as_text_and_no_escape_codes(run):
    _, out, _ = run("show", HOSTILE)
    assert out.count("[bold]Lamp[/]") == out.count(":smile:") == 3
    assert "\x1b" not in out


def test_a_refusal_is_its_sentence_on_standard_error(run):
    assert run("refuse", "No\x1b.") == (1, "", "No.\n")


@pytest.mark.parametrize(
    ("cause", "remedy"),
    [("no such table: kernel_order", "kavach migrate"), ("connection refused", "DATABASE_URL")],
)
def test_a_database_problem_comes_with_its_remedy(run, cause, remedy):
    status, out, err = run("query", cause)
    assert (status, out) == (1, "")
    assert cause in err
    assert remedy in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Missing command"),
        (["shout"], "shout"),
        (["show"], "Missing argument"),
        (["show", "x", "--loud"], "--loud"),
        (["show", "a\x00b"], "NUL"),
        (["show", "a\udcffb"], "UTF-8"),
    ],
)
def test_bad_usage_exits_with_2(run, arguments, cause):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert cause in err
