"""What an errand's log keeps of the seller text that the firewall altered."""

import hashlib
from collections.abc import Sequence

from kernel.audit.chains import chain_name
from kernel.formats.events import canonical
from kernel.models import Errand, Event

MAX_ORIGINAL_BYTES = 4_000_000  # in one errand
MAX_ENTRIES = 250  # in one event


def firewall_record(errand: Errand, altered: Sequence[dict[str, object]]) -> dict[str, object]:
    """An event's data about these texts. Call it with the errand locked.

    Each entry has its original's hash. The text itself is left out if the errand's log holds it
    already, or has no more room.
    """
    kept = _originals_kept(errand) if altered else set()
    room = MAX_ORIGINAL_BYTES - sum(len(canonical(text)) for text in kept)
    entries = []
    for each in altered[:MAX_ENTRIES]:
        text = str(each["original"])
        entry = each | {"sha256": hashlib.sha256(text.encode(errors="replace")).hexdigest()}
        if text in kept or (size := len(canonical(text))) > room:
            del entry["original"]
        else:
            kept.add(text)
            room -= size
        entries.append(entry)
    omitted = len(altered) - len(entries)
    return {"firewall": entries, "firewall_omitted": omitted} if omitted else {"firewall": entries}


def _originals_kept(errand: Errand) -> set[str]:
    events = Event.objects.filter(
        chain=chain_name("errand", errand.id), body__contains='"original":'
    )
    entries = (entry for event in events.iterator() for entry in event.data.get("firewall", ()))
    return {entry["original"] for entry in entries if "original" in entry}
