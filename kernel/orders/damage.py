"""Work on many orders must get past one whose row or books were tampered with."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import IntegrityError

from kernel.errors import UNREADABLE, ConflictError, NotFoundError, UnavailableError
from kernel.store.sql import ContendedError

logger = logging.getLogger(__name__)


class DamagedOrderError(ConflictError):
    def __init__(self, order_id: str) -> None:
        message = f"The hold of order {order_id} is not open. Have an auditor replay the order."
        super().__init__("order_damaged", message)


class StillContendedError(UnavailableError):
    """Every attempt lost a race, or a counter is damaged and looks as if it had."""

    def __init__(self) -> None:
        super().__init__("contended", "Other orders keep changing this one's facts; try again.")


CORRUPTION_ERRORS = (
    ContendedError,
    DamagedOrderError,
    IntegrityError,
    NotFoundError,
    StillContendedError,
    *UNREADABLE,
)


@contextmanager
def skipping_damage(order_id: str) -> Iterator[None]:
    try:
        yield
    except CORRUPTION_ERRORS:
        logger.exception("Order %s was passed over; run `kavach audit verify`", order_id)
