"""Reaching people whose tab is closed, and other systems.

    the kernel's notices, reminders, alerts --> deliveries --> mail and webhooks

Queueing only writes rows, so it is safe inside a transaction. A worker does the sending.
A new kind of news is a `Message` and a topic. For news of an order, add a function to
`news.BY_KIND`; `first_time` keeps anything else from being said twice.
"""

from approvals.notify.alerts import staff_alert

__all__ = ["staff_alert"]
