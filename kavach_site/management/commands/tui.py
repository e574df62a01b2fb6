import sys

from django.conf import settings

from agents.lab.floor.files import model_in_use
from kavach_site.terminal import KavachCommand


class Command(KavachCommand):
    help = "Watch sandbox runs in the terminal."

    def handle(self) -> None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            self.fail("This needs a terminal; `kavach demo --plain` prints the same story.")

        from agents.lab.tui.app import FloorApp

        FloorApp(guardrails=settings.GUARDRAILS == "on", model=model_in_use()).run()
