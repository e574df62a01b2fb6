from django.conf import settings
from django.core import checks
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from kavach_site.serving.threads import Background, Loop, leave, on_stop_signal
from kavach_site.terminal import KavachCommand
from kernel.tracing import request_id


class ProcessCommand(KavachCommand):
    """A command that runs until it is stopped, and will not start on an unsafe set-up."""

    def refuse_unless_sound(self) -> None:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            self.fail("The database is not up to date; run `kavach migrate`.")
        found = checks.run_checks(tags=["kavach"], include_deployment_checks=True)
        for problem in found:
            self.warn(f"{problem.msg} {problem.hint} ({problem.id})")
        if any(problem.is_serious() for problem in found):
            self.fail("Kavach did not start.")

    def refuse_without_redis(self) -> None:
        if not settings.REDIS_URL:
            self.fail(
                "Without REDIS_URL no message can reach another process. Set it, or run "
                "`kavach serve` alone, which has a worker and a scheduler inside."
            )

    def run_loops(self, loops: list[Loop], announcement: str) -> None:
        connection.close()
        request_id.set("")
        background = Background(loops)
        on_stop_signal(background.stop.set)
        background.start()
        self.say(announcement)
        background.join()
        leave()
