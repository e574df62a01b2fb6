"""Stored evals: queuing one, having a worker carry it out, and keeping its scorecard."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet

from agents.jobs import job_send
from agents.lab.evals.harness import eval_run
from agents.lab.evals.kinds import KINDS
from agents.lab.evals.scorecard import Scorecard
from agents.lab.evals.spec import NIGHTLY_STEPS, Spec
from agents.lab.evals.wording import verdict
from agents.models.evals import Evaluation
from agents.runs.create import new_seed
from approvals.notify import staff_alert
from kernel import clock
from kernel.access import Actor, Role, groups_of
from kernel.errors import ConflictError, ForbiddenError
from kernel.models import Wallet

logger = logging.getLogger(__name__)

CARRY_OUT = "agents.evals.carry_out"
STARTERS = (Role.OPERATOR, Role.OWNER)
# A worker says this often that it is still at an eval, however slow the trials are.
HEARTBEAT = timedelta(seconds=10)
ABANDONED_AFTER = 6 * HEARTBEAT

Status = Evaluation.Status


def evaluation_start(*, actor: Actor, wallet: Wallet | None, scenarios: int) -> Evaluation:
    """What the Run now button does. The seed is fresh."""
    if actor.user is None or groups_of(actor.user).isdisjoint(STARTERS):
        raise ForbiddenError("role_required", "Only an operator or an owner may start an eval.")
    evaluations_end_abandoned()
    if Evaluation.objects.filter(wallet=wallet.id if wallet else "", finished_at=None).exists():
        raise ConflictError("eval_under_way", "An eval of this policy is under way already.")
    evaluation = Evaluation.objects.create(**_new(wallet, scenarios), started_by=actor.name)
    evaluation_enqueue(evaluation.pk)
    return evaluation


def evaluation_schedule(*, wallet: Wallet | None, slot: datetime, scenarios: int) -> None:
    """Once for each wallet and slot, however many schedulers ask."""
    fields = _new(wallet, scenarios)
    evaluation, created = Evaluation.objects.get_or_create(
        wallet=fields["wallet"], slot=slot, defaults={**fields, "started_by": Evaluation.SCHEDULE}
    )
    if created:
        evaluation_enqueue(evaluation.pk)


def evaluation_enqueue(evaluation_id: int) -> None:
    transaction.on_commit(partial(job_send, CARRY_OUT, evaluation_id))


def evaluation_carry_out(*, evaluation_id: int) -> None:
    """A second delivery finds it taken, and does nothing."""
    row = Evaluation.objects.filter(pk=evaluation_id)
    if not row.filter(status=Status.QUEUED).update(status=Status.RUNNING, heard_at=clock.now()):
        return

    def progress(done: int, total: int) -> None:
        if done * 50 // total != (done - 1) * 50 // total:  # a write competes with checkouts
            row.update(percent=done * 100 // total)

    evaluation = row.get()
    try:
        # One child leaves the other cores to the orders.
        with _heartbeat(row):
            card = eval_run(
                spec=Spec.model_validate(evaluation.spec), progress=progress, children=1
            )
    except Exception as error:
        logger.exception("Eval %s broke off", evaluation_id)
        evaluation_end(evaluation, f"It broke off: {error}")
    else:
        evaluation_end(evaluation, verdict(card, in_words=True), card)


@contextmanager
def _heartbeat(row: QuerySet[Evaluation]) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT.total_seconds()):
            try:
                row.update(heard_at=clock.now())
            except DatabaseError as error:
                logger.warning("An eval's heartbeat was not recorded: %s", error)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def evaluations_end_abandoned(*, silent_for: timedelta = ABANDONED_AFTER) -> None:
    running = Evaluation.objects.filter(status=Status.RUNNING)
    for abandoned in running.filter(heard_at__lte=clock.now() - silent_for):
        evaluation_end(abandoned, "Its worker stopped part-way, so it has no result. Run it again.")


@transaction.atomic
def evaluation_end(evaluation: Evaluation, summary: str, card: Scorecard | None = None) -> None:
    Evaluation.objects.filter(pk=evaluation.pk).update(**_ended(summary, card))
    if not (card and card.passed):
        staff_alert(
            key=f"eval:{evaluation.pk}",
            subject=f"Kavach's eval of {evaluation.subject} failed",
            text=f"{summary}\n\n{settings.KAVACH_BASE_URL}{evaluation.path}",
        )


def scorecard_store(*, card: Scorecard) -> Evaluation:
    """For one made on the command line, whose user has seen the result and needs no notice."""
    return Evaluation.objects.create(
        wallet=card.spec.wallet or "",
        spec=card.spec.model_dump(mode="json"),
        started_by=Evaluation.COMMAND,
        created_at=clock.now(),
        heard_at=clock.now(),
        **_ended(verdict(card, in_words=True), card),
    )


def scorecard_before(evaluation: Evaluation) -> Scorecard | None:
    """The last one for the same wallet."""
    scored = Evaluation.objects.filter(wallet=evaluation.wallet, scorecard__isnull=False)
    earlier = scored.filter(pk__lt=evaluation.pk).order_by("pk").last()
    return Scorecard.model_validate(earlier.scorecard) if earlier else None


def _new(wallet: Wallet | None, scenarios: int) -> dict[str, object]:
    steps = NIGHTLY_STEPS if scenarios >= len(KINDS) else 0  # a quick look stays quick
    spec = Spec.for_wallet(wallet, scenarios=scenarios, steps=steps, seed=new_seed())
    now = clock.now()
    return {
        "wallet": spec.wallet or "",
        "spec": spec.model_dump(mode="json"),
        "created_at": now,
        "heard_at": now,
    }


def _ended(summary: str, card: Scorecard | None) -> dict[str, object]:
    ended = {
        "status": Status.PASSED if card and card.passed else Status.FAILED,
        "summary": summary,
        "finished_at": clock.now(),
    }
    return {**ended, "percent": 100, "scorecard": card.model_dump(mode="json")} if card else ended
