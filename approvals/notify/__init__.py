"""Reaching people whose tab is closed, and other systems.

    the kernel's notices, reminders, alerts --> deliveries --> mail and webhooks

Queueing only writes rows, so it is safe inside a transaction. A worker does the sending.
"""

from approvals.notify.alerts import staff_alert

__all__ = ["staff_alert"]
