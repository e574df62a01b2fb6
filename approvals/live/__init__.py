"""Keeping open inboxes up to date.

    commit --> bell --> each web process's hub --> one look at the database --> its sockets

The bell only hurries things: a hub looks every few seconds regardless.
"""

from approvals.live.outbox import watch_outbox

__all__ = ["watch_outbox"]
