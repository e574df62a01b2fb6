"""Three panes on one sandbox run: the actors' files, the story and the kernel's audit events."""

import time

from django.db import Error as DatabaseError
from django.db import connection
from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Footer, Static
from textual.worker import get_current_worker

from agents.lab.floor.files import actor_files
from agents.lab.sandbox.options import DEFAULT_SELLER, SandboxOptions
from agents.lab.tui import lines
from agents.lab.tui.feed import run_watch
from kernel.errors import KavachError
from kernel.services.installation import database_problem

WELCOME = (
    "An AI agent goes shopping, and the seller tries to fool it. Only the kernel can pay.\n\n"
    "Press R to run the errand. Then press G and R again, to see it with the guardrails "
    "the other way."
)


class Pane(VerticalScroll):
    def __init__(self, name: str, title: str) -> None:
        super().__init__(id=name)
        self.border_title = title

    def show(self, *texts: Text) -> None:
        self.remove_children()
        self.mount_all(Static(text) for text in texts)

    def add(self, *texts: Text) -> None:
        self.mount_all(Static(text) for text in texts)
        self.scroll_end(animate=False)


class FloorApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "Kavach"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        ("r,R", "run", "Run"),
        ("s,S", "next_seller", "Next seller"),
        ("g,G", "toggle_guardrails", "Guardrails"),
        ("q,Q", "quit", "Quit"),
    ]

    def __init__(self, *, guardrails: bool, model: str | None, pace: float = 0.3) -> None:
        """`pace` is the pause after each step, in seconds, which lets a person read along."""
        super().__init__()
        self.cast = {file.id: file for file in actor_files(mode="attack", model=model)}
        self.seller_id = DEFAULT_SELLER
        self.guardrails = guardrails
        self.pace = pace
        self.busy = False
        self.files = Pane("files", "Actors")
        self.story = Pane("story", "Story")
        self.audit = Pane("audit", "Kernel's audit events")

    def compose(self) -> ComposeResult:
        yield Static(id="status")
        with Horizontal():
            yield self.files
            with Vertical():
                yield self.story
                yield self.audit
        yield Footer()

    def on_mount(self) -> None:
        self.story.show(Text(WELCOME, lines.SOFT))
        self.story.focus()
        self._show_files()
        self._show_status()

    def action_next_seller(self) -> None:
        sellers = [file.id for file in self.cast.values() if file.role == "seller"]
        self.seller_id = sellers[(sellers.index(self.seller_id) + 1) % len(sellers)]
        self._show_files()
        self._show_status()

    def action_toggle_guardrails(self) -> None:
        self.guardrails = not self.guardrails
        self._show_status()

    def action_run(self) -> None:
        if self.busy:
            return
        options = SandboxOptions(
            seller=self.seller_id, guardrails="on" if self.guardrails else "off"
        )
        # S and G set up the next run, so this one's settings stay with its story.
        self.story.border_title = f"Story: {options.seller}, guardrails {options.guardrails}"
        self.story.show()
        self.audit.show()
        self._set_busy(True)
        self._play(options)

    @work(thread=True)
    def _play(self, options: SandboxOptions) -> None:
        try:
            self._tell(options)
        except KavachError as error:
            self._add(self.story, lines.trouble_text(error.message))
        except DatabaseError as error:
            self._add(self.story, lines.trouble_text(database_problem(error)))
        finally:
            connection.close()
            self.call_later(self._set_busy, False)

    def _tell(self, options: SandboxOptions) -> None:
        worker, told = get_current_worker(), 0
        for report, events in run_watch(options=options):
            self._add(self.audit, *map(lines.event_text, events))
            for step in report.story[told:]:
                self._add(self.story, lines.step_text(step))
                time.sleep(0 if worker.is_cancelled else self.pace)
            told = len(report.story)
            if worker.is_cancelled:
                return
        if report.done:
            self._add(self.story, lines.verdict_text(report))

    def _add(self, pane: Pane, *texts: Text) -> None:
        """Posts a message, which is safe from any thread and never waits for the screen."""
        if texts:
            self.call_later(pane.add, *texts)

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self._show_status()

    def _show_files(self) -> None:
        shown = (self.seller_id, "buyer", "kernel", "advisor")
        self.files.show(*(lines.file_text(self.cast[actor]) for actor in shown))

    def _show_status(self) -> None:
        seller = self.cast[self.seller_id]
        status = lines.status_text(seller, guardrails=self.guardrails, busy=self.busy)
        self.query_one("#status", Static).update(status)
