from collections.abc import Iterator

from rich.console import RenderableType

from approvals.changes import change_parts
from kavach_site.terminal.output import fields, table
from kernel.models import ChangeRequest


def change_shown(change: ChangeRequest) -> Iterator[RenderableType]:
    facts = {"Change": change.id, "State": change.current_state, "Asked by": change.asked_by}
    yield fields(facts | ({"Digest": change.digest} if change.pending else {}))
    for title, rows in change_parts(change):
        yield f"\n{title}"
        if rows:
            yield table(["", "Before", "After"], [(r.name, r.before, r.after) for r in rows])
