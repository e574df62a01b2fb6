"""The `kavach` command."""

import os
import sys


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kavach_site.settings")
    from django.conf import settings
    from django.core.management import execute_from_command_line

    settings.KAVACH_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    execute_from_command_line(sys.argv)
