"""Asking a worker to look now."""

import logging

from celery import current_app
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)


def job_send(task: str, *args: str | int) -> bool:
    """Whether the queue took it. A caller that has a sweep behind it need not ask."""
    try:
        current_app.send_task(task, list(args), ignore_result=True)
    except OperationalError as error:
        logger.warning("Could not queue %s for %s: %s", task, args, error)
        return False
    return True
