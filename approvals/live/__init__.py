"""Keeping open inboxes up to date.

    commit --> broadcast --> each web process's hub --> one database read --> its sockets

A broadcast only hurries things: a hub looks every few seconds regardless.
"""

from approvals.live.outbox import watch_outbox

__all__ = ["watch_outbox"]
