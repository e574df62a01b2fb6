"""Running an eval: its trials are played by child processes that know none of our settings."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread

from django.conf import settings

from agents.lab.evals.scenarios import takes_of
from agents.lab.evals.scorecard import Scorecard
from agents.lab.evals.scoring import scorecard_of
from agents.lab.evals.spec import Spec
from agents.lab.evals.trials import Report, Result
from agents.llm import models_are_on
from kernel.errors import InvalidError

# Called with the trials done, and how many there are.
Progress = Callable[[int, int], object]

# Longer than a run with a model may take.
SILENCE_SECONDS = 900

_ROOT = Path(__file__).resolve().parents[3]
_WITHHELD = (
    "ANTHROPIC_",
    "CELERY_",
    "DATABASE_URL",
    "EMAIL_",
    "KAVACH_",
    "OLLAMA_",
    "RAZORPAY_",
    "STRIPE_",
    "REDIS_URL",
)
_MODEL_SETTINGS = (
    "KAVACH_USE_LLM",
    "KAVACH_LLM_BACKEND",
    "KAVACH_MODEL",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "OLLAMA_HOST",
)
_SCENARIOS_FOR_A_CHILD = 5


def eval_run(*, spec: Spec, progress: Progress | None = None, children: int = 2) -> Scorecard:
    """A child that dies or hangs gives a scorecard that fails, not an exception."""
    if "llm" in spec.buyers:
        children = 1  # a local model answers one question at a time
        if not models_are_on():
            message = "The llm buyer needs a model; set KAVACH_USE_LLM or KAVACH_USE_OLLAMA."
            raise InvalidError("model_off", message, "buyer")
    children = children if len(spec.numbers) + len(spec.episodes) > _SCENARIOS_FOR_A_CHILD else 1
    trials = sum(len(takes_of(spec, number)) for number in spec.numbers)
    total = len(spec.probes) + trials + len(spec.episodes)
    results: list[Result] = []
    breakdown = None
    try:
        with _reports(spec, children) as reports:
            for result in reports:
                results.append(result)
                if progress:
                    progress(len(results), total)
    except ChildProcessError as error:
        breakdown = str(error)
    return scorecard_of(spec, results, breakdown=breakdown)


def child_environment(spec: Spec) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.upper().startswith(_WITHHELD)}
    passed = _MODEL_SETTINGS if "llm" in spec.buyers else ()
    return {
        **kept,
        **{name: str(getattr(settings, name)) for name in passed},
        "KAVACH_BUDGET_BURST_PCT": str(spec.burst),
        "KAVACH_STRICT_CONFIG": "1",
        "PYTHONPATH": os.pathsep.join(filter(None, (str(_ROOT), kept.get("PYTHONPATH")))),
        "PYTHONIOENCODING": "utf-8",
    }


class _Child:
    def __init__(self, spec: Spec, shard: int, shards: int, folder: Path) -> None:
        given, self._log = folder / f"{shard}.json", folder / f"{shard}.log"
        given.write_text(spec.model_dump_json(), encoding="utf-8")
        with given.open("rb") as stdin, self._log.open("wb") as stderr:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "agents.lab.evals.child", str(shard), str(shards)],
                cwd=folder,
                env=child_environment(spec),
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )

    def relay(self, lines: "SimpleQueue[bytes | _Child]") -> None:
        """Each line that it prints, and then itself to say that there are no more."""
        if output := self._process.stdout:
            with output:
                for line in output:
                    if line.endswith(b"\n"):  # or it was killed in the middle of one
                        lines.put(line)
        lines.put(self)

    def check(self) -> None:
        if status := self._process.wait():
            last_words = self._log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
            raise ChildProcessError(f"The scratch run ended with status {status}. {last_words}")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


@contextmanager
def _reports(spec: Spec, count: int) -> Iterator[Iterator[Result]]:
    lines: SimpleQueue[bytes | _Child] = SimpleQueue()
    with TemporaryDirectory(prefix="kavach-eval-") as folder, ExitStack() as stack:
        for shard in range(count):
            child = _Child(spec, shard, count, Path(folder))
            stack.callback(child.stop)
            Thread(target=child.relay, args=[lines], daemon=True).start()
        yield _read(lines, count)


def _read(lines: SimpleQueue[bytes | _Child], running: int) -> Iterator[Result]:
    while running:
        try:
            line = lines.get(timeout=SILENCE_SECONDS)
        except Empty:
            raise ChildProcessError(f"The scratch run hung for {SILENCE_SECONDS} s.") from None
        if isinstance(line, _Child):
            line.check()
            running -= 1
        else:
            yield Report.model_validate_json(line).result
