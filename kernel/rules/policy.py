"""A wallet's policy as the current rules read it. Every earlier policy is a valid one."""

from kernel.rules.v2.policy import (
    DAY,
    DEFAULT_THRESHOLD_MAJOR,
    HOUR,
    Limits,
    Policy,
    ReviewPolicy,
    Tier,
    default_threshold,
)

__all__ = [
    "DAY",
    "DEFAULT_THRESHOLD_MAJOR",
    "HOUR",
    "Limits",
    "Policy",
    "ReviewPolicy",
    "Tier",
    "default_threshold",
]
