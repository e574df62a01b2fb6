from kavach_site.serving.command import ProcessCommand
from kavach_site.serving.jobs import schedule_loop


class Command(ProcessCommand):
    help = "Send periodic jobs to the workers through Redis. One is enough."

    def handle(self) -> None:
        self.refuse_without_redis()
        self.refuse_unless_sound()
        self.run_loops([schedule_loop], "The scheduler is running.")
