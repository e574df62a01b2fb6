from kernel import clock
from kernel.models import Heartbeat


def heartbeat_record(name: str, *, ok: bool = True, detail: str = "") -> None:
    Heartbeat.objects.bulk_create(
        [Heartbeat(name=name, at=clock.now(), ok=ok, detail=detail)],
        update_conflicts=True,
        unique_fields=["name"],
        update_fields=["at", "ok", "detail"],
    )
