from typing import Annotated

import typer

from kavach_site.serving.command import ProcessCommand
from kavach_site.serving.jobs import DEFAULT_THREADS, worker_loops


class Command(ProcessCommand):
    help = "Run background jobs from Redis. Start as many as you need."

    def handle(
        self,
        threads: Annotated[
            int, typer.Option(min=1, max=256, help="Jobs at once.")
        ] = DEFAULT_THREADS,
    ) -> None:
        self.refuse_without_redis()
        self.refuse_unless_sound()
        self.run_loops(worker_loops(threads), "The worker is running.")
