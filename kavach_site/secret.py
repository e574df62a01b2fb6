"""The key that signs console sessions. It lives beside the kernel's keys."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def secret_key(home: Path) -> str:
    """Made on first use. Losing it only signs everybody out."""
    path = home / "keys" / "sessions.secret"
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # mode 0600
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            # A link appears whole or not at all, so racing processes agree on one key.
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text().strip()
