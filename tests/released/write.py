"""Has the released code write the files beside this one. README.md says how to run it."""

import json
import lzma
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import django
import time_machine
from django.core.management import call_command

RELEASE = "5f8b388"
HERE = Path(__file__).resolve().parent
LONG_AGO = datetime(2025, 1, 6, 9, tzinfo=UTC)


def main():
    if not subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).startswith(RELEASE):
        sys.exit(f"Run this in a checkout of {RELEASE}.")
    sys.path[:0] = [str(Path.cwd()), str(Path.cwd() / "client")]
    from tests.approvals.receivers import Hooks
    from tests.support.fixtures.servers import scratch_database
    from tests.support.razorpay_standin import StandIn

    with ExitStack() as stack:
        razorpay, hooks = stack.enter_context(StandIn()), stack.enter_context(Hooks())
        os.environ.update(
            razorpay.settings(),
            DJANGO_SETTINGS_MODULE="kavach_site.settings",
            KAVACH_ENV_FILE=os.devnull,
            KAVACH_HOME=stack.enter_context(tempfile.TemporaryDirectory()),
            KAVACH_LOG_LEVEL="error",
        )
        if os.environ.get("DATABASE_URL"):
            os.environ["DATABASE_URL"] = stack.enter_context(scratch_database())
        django.setup()
        write(razorpay, hooks)


def write(razorpay, hooks):
    from django.db import connection
    from story import Story
    from surface import python_names, surface

    from kavach_site.home import home_prepare, pool_close

    folder = HERE / connection.vendor
    folder.mkdir(exist_ok=True)
    with time_machine.travel(LONG_AGO) as traveller:
        home_prepare()
        call_command("migrate", verbosity=0)
        records = Story(traveller, razorpay, hooks).tell()
    save(records, folder / "records.json.xz")
    (folder / "backup.zip").unlink(missing_ok=True)
    call_command("backup", str(folder / "backup.zip"))
    call_command("audit", "verify")

    save(surface(python_names(), api_key=records["api_keys"]["payer"]), HERE / "surface.json.xz")
    pool_close()


def save(value, file):
    file.write_bytes(lzma.compress(json.dumps(value, indent=1).encode()))


if __name__ == "__main__":
    main()
