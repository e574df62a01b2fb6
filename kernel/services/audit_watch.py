"""Sealing and verifying as recurring jobs. Their heartbeats carry a failure to /health."""

import logging
import tempfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

from kernel.audit.log import checkpoint_latest, log_seal
from kernel.errors import KavachError
from kernel.services.audit import Progress, Report, audit_verify
from kernel.services.heartbeats import heartbeat_record
from kernel.text import make_storable

logger = logging.getLogger(__name__)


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
    """Verify against the checkpoint in KAVACH_HOME, and raise or clear the alarm."""
    path = witness_path()
    try:
        kept = path.read_text("utf-8") if path.exists() else None
        report = audit_verify(checkpoint=kept, progress=progress)
    except Exception as error:  # a check that could not finish has not passed
        _alarm("audit", f"The audit log could not be verified ({type(error).__name__}).")
        raise
    if report.ok:
        heartbeat_record("audit")
    else:
        _alarm("audit", report.problems[0])
    return report


def audit_watch() -> None:
    """Check, unless the last check is still going on: a long log must not fill every worker."""
    with suppress(Timeout), FileLock(witness_path().with_suffix(".lock"), blocking=False):
        _check_and_remember()


def _check_and_remember() -> None:
    """The next check is held to what this one has seen."""
    checkpoint = checkpoint_latest()
    if audit_check().ok and checkpoint:
        path = witness_path()
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(checkpoint.note.encode())
        Path(draft.name).replace(path)


def _alarm(job: str, problem: str) -> None:
    logger.error("The %s job failed: %r", job, problem)
    heartbeat_record(job, ok=False, detail=make_storable(problem))
