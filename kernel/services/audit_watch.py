"""Sealing and verifying as recurring jobs. Their heartbeats carry a failure to /health.

The hourly check starts from the mark that the last one left in KAVACH_HOME. It reads the whole log
once a week, when an operator has asked, and for as long as the alarm is raised.
"""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Max
from filelock import FileLock, Timeout
from pydantic import ValidationError

from kernel import clock
from kernel.audit.log import checkpoint_latest, log_seal
from kernel.errors import KavachError
from kernel.models import Event, Heartbeat
from kernel.services.audit import Progress, Report, audit_verify, tail_problems
from kernel.services.heartbeats import heartbeat_record
from kernel.services.verify.carried import totals_at
from kernel.services.verify.tail import Mark
from kernel.store.reading import long_snapshot
from kernel.text import make_storable

logger = logging.getLogger(__name__)

WHOLE_EVERY = timedelta(days=7)
# The heartbeat of the last check of the whole log that passed.
WHOLE = "audit_whole"
# The event by which an operator asks for one.
REQUESTED = "check.requested"


def witness_path() -> Path:
    """The last checkpoint that passed, where someone who has only the database cannot reach."""
    return Path(settings.KAVACH_HOME, "verified.checkpoint")


def seal_watch() -> None:
    try:
        log_seal()
    except KavachError as error:
        _alarm("seal", error.message)
    else:
        heartbeat_record("seal")


def audit_check(*, progress: Progress | None = None) -> Report:
    """Verify everything against the checkpoint in KAVACH_HOME, and raise or clear the alarm."""
    began = clock.now()
    with _alarm_if_cut_short():
        report = audit_verify(checkpoint=_witness(), progress=progress)
    _record(report.problems, began=began, whole=True)
    return report


def audit_watch() -> None:
    """Check, unless the last check is still going on: a long log must not fill every worker."""
    with suppress(Timeout), FileLock(witness_path().with_suffix(".lock"), blocking=False):
        _check_and_remember()


def mark_take(*, whole_at: datetime, at: datetime) -> Mark | None:
    """Where the log stands, for a snapshot that has passed. None until something is sealed."""
    if (checkpoint := checkpoint_latest()) is None:
        return None
    return Mark(
        checkpoint=checkpoint.note,
        checkpoint_id=checkpoint.pk,
        leaves=checkpoint.size,
        last_event=Event.objects.aggregate(last=Max("id", default=0))["last"],
        totals=totals_at(checkpoint.size),
        at=at,
        whole_at=whole_at,
    )


def mark_keep(mark: Mark) -> None:
    _replace(witness_path(), mark.checkpoint)
    _replace(_mark_path(), mark.model_dump_json())


def mark_forget() -> None:
    """The next scheduled check reads the whole log."""
    _mark_path().unlink(missing_ok=True)


def _check_and_remember() -> None:
    """The next check is held to what this one has seen, and starts where this one ended."""
    now = clock.now()
    with _alarm_if_cut_short(), long_snapshot():
        start = _starting_point(now)
        problems = tail_problems(start) if start else audit_verify(checkpoint=_witness()).problems
        mark = None if problems else mark_take(whole_at=start.whole_at if start else now, at=now)
    if mark:
        mark_keep(mark)
    _record(problems, began=now, whole=start is None)


def _starting_point(now: datetime) -> Mark | None:
    """None when the whole log is due. The database can bring that about, but never put it off."""
    try:
        mark = Mark.model_validate_json(_mark_path().read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    requests = Event.objects.filter(chain="installation:1", action=REQUESTED, at__gte=mark.whole_at)
    holds = (
        mark.checkpoint == _witness()  # which is set aside after a restore by other tools
        and mark.whole_at <= now < mark.whole_at + WHOLE_EVERY
        and Heartbeat.objects.filter(name="audit", ok=True).exists()  # another host may have failed
        and not requests.exists()
    )
    return mark if holds else None


def _record(problems: Sequence[str], *, began: datetime, whole: bool) -> None:
    """Only a check of the whole log clears the alarm, and only one that began after it."""
    alarm = Heartbeat.objects.filter(name="audit", ok=False)
    if problems:
        _fail(problems[0])
    elif alarm.filter(at__gt=began, at__lte=clock.now()).exists():
        mark_forget()  # another check has seen damage that is newer than this one's snapshot
    elif whole:
        heartbeat_record("audit")
        heartbeat_record(WHOLE)
    else:
        Heartbeat.objects.filter(name="audit", ok=True).update(at=clock.now())


@contextmanager
def _alarm_if_cut_short() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a check that could not finish has not passed
        _fail(f"The audit log could not be verified ({type(error).__name__}).")
        raise


def _fail(problem: str) -> None:
    mark_forget()
    _alarm("audit", problem)


def _witness() -> str | None:
    path = witness_path()
    return path.read_text("utf-8") if path.exists() else None


def _mark_path() -> Path:
    return witness_path().with_suffix(".json")


def _replace(path: Path, text: str) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(text.encode())
    Path(draft.name).replace(path)


def _alarm(job: str, problem: str) -> None:
    logger.error("The %s job failed: %r", job, problem)
    heartbeat_record(job, ok=False, detail=make_storable(problem))
