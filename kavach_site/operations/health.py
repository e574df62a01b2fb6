"""Health is progress: recurring jobs finish, and nothing pending grows old."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Min

from agents.models import Run
from approvals.notify.lanes import lanes_due
from kernel import clock
from kernel.models import Heartbeat, Notice, UnsealedHead

# Each runs several times a minute. Other heartbeats count only when they report a failure.
STEADY_JOBS = ("worker", "sweep")

_STARTED = clock.now()


@dataclass(frozen=True)
class Health:
    last: dict[str, datetime | None]
    pending_seconds: dict[str, float]
    problems: list[str]


def _oldest_pending() -> dict[str, datetime | None]:
    """Since when work of each kind has waited for a worker."""
    # A run with an exit waits for a person, and one with a visit under way is in hand.
    runs = Run.objects.filter(done=False, exit="").exclude(visits__due_at__gt=clock.now())
    return {
        "unsealed_events": UnsealedHead.objects.values_list("created_at", flat=True).first(),
        "notices": Notice.objects.values_list("created_at", flat=True).first(),
        "deliveries": min(lanes_due().values(), default=None),
        "runs": runs.aggregate(due=Min("due_at"))["due"],
    }


def health_measure() -> Health:
    now, limit = clock.now(), settings.KAVACH_STALL_SECONDS
    beats = list(Heartbeat.objects.order_by("name"))
    last = dict.fromkeys([*STEADY_JOBS, "seal", "audit"]) | {beat.name: beat.at for beat in beats}
    oldest = {name: min(since or now, now) for name, since in _oldest_pending().items()}

    def stalled(since: datetime | None) -> bool:
        # An embedded worker starts with this process, so time spent switched off is no stall.
        if since is None or (not settings.REDIS_URL and since < _STARTED):
            since = _STARTED
        # A heartbeat far in the future is from before the clock was put back.
        return bool(abs(now - since).total_seconds() > limit)

    return Health(
        last=last,
        pending_seconds={name: (now - since).total_seconds() for name, since in oldest.items()},
        problems=[
            *(f"The last {beat.name} job failed." for beat in beats if not beat.ok),
            *(
                f"No {name} job has finished for over {limit} s."
                for name in STEADY_JOBS
                if stalled(last[name])
            ),
            *(
                f"Work on {name} has waited for over {limit} s."
                for name, since in oldest.items()
                if stalled(since)
            ),
        ],
    )
