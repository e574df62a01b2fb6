"""What backup and restore refuse. The round trips are in test_serve.py and test_scaled.py."""

from zipfile import ZipFile

import pytest
from django.db import connection

pytestmark = pytest.mark.django_db


def test_a_backup_overwrites_nothing(kavach, tmp_path):
    (tmp_path / "old.zip").write_text("precious")
    done = kavach("backup", tmp_path / "old.zip")
    assert (done.status, (tmp_path / "old.zip").read_text()) == (1, "precious")


def test_a_restore_destroys_nothing(kavach, tmp_path):
    done = kavach("restore", tmp_path / "backup.zip")
    assert done.status == 1
    assert "has data or keys already" in done.err


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (None, "not a Kavach backup"),
        (["kavach.sqlite3", "kavach.pgdump"], "lacks the keys"),
        (["keys/kernel.json"], "or the database"),
        (["keys/kernel.json", "OTHER"], "other kind of database"),
    ],
)
def test_the_wrong_file_leaves_the_home_empty(
    kavach, settings, tmp_path, monkeypatch, members, cause
):
    settings.KAVACH_HOME = tmp_path / "home"
    settings.KAVACH_HOME.mkdir()
    monkeypatch.setattr(connection.introspection, "table_names", list)
    file = tmp_path / "backup.zip"
    file.write_text("not a zip file")
    other = "kavach.pgdump" if connection.vendor == "sqlite" else "kavach.sqlite3"
    if members:
        with ZipFile(file, "w") as archive:
            for member in members:
                archive.writestr(member.replace("OTHER", other), "")
    done = kavach("restore", file)
    assert done.status == 1
    assert cause in done.err
    assert not (settings.KAVACH_HOME / "keys").exists()
