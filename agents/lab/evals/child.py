"""The scratch process: `python -m agents.lab.evals.child SHARD SHARDS`, with the spec as its input.

It makes its own home in the current folder, so no setting can point it at real money.
"""

import gc
import os
import sys
from tempfile import TemporaryDirectory

import django

from marketplace.decimals import decimals_read_from, standard_decimals


def main(shard: int, shards: int) -> None:
    gc.set_threshold(100_000)  # By default, collecting takes a tenth of a short eval's time.
    with TemporaryDirectory(dir=".") as home:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="kavach_site.settings",
            KAVACH_HOME=home,
            KAVACH_ENV_FILE=os.devnull,
            DATABASE_URL="",
            REDIS_URL="",
        )
        django.setup()
        _play(shard, shards)


def _play(shard: int, shards: int) -> None:
    from django.apps import apps
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection

    from agents.lab.evals.scratch import share_play
    from agents.lab.evals.spec import Spec
    from agents.lab.evals.trials import Report

    spec = Spec.model_validate_json(sys.stdin.read())
    # Nothing here need survive a power cut, and nobody else reads it.
    connection.cursor().execute("PRAGMA synchronous=OFF")
    # Tables straight from the models, since replaying their history takes longer than a short eval.
    settings.MIGRATION_MODULES = dict.fromkeys(app.label for app in apps.get_app_configs())
    call_command("migrate", run_syncdb=True, interactive=False, verbosity=0, skip_checks=True)
    # The policy is in the minor units of the installation that asked, which may not be ISO's.
    decimals_read_from(lambda: {**standard_decimals(), spec.currency: spec.decimals})
    for result in share_play(spec, shard=shard, shards=shards):
        print(Report(result=result).model_dump_json(), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
