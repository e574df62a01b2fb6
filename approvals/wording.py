"""Recorded values, as people read them."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from kernel.clock import SECOND, format_duration, rfc3339
from kernel.firewall.hidden import strip_hidden
from kernel.money import format_amount
from kernel.policy_file import WINDOW_KEYS
from kernel.terms import Constraints

_AMOUNTS = frozenset(
    {
        "above",
        "amount",
        "balance",
        "budget",
        "floor_price",
        "per_order",
        "price",
        "unreviewed_per_day",
    }
)
# Signed tokens and the like mean nothing at a glance. The event's own page has them whole.
_OPAQUE = frozenset({"aud", "jti", "iat", "token", "entries", "state"})


def plain(text: str) -> str:
    """Someone else's words on one line, without characters that hide or reorder text."""
    return " ".join(strip_hidden(text).split())


def utc(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


def constraints_sentence(constraints: Constraints) -> str:
    required = [f"{name}={value}" for name, value in constraints.require.items()]
    limits = {
        "Categories": constraints.categories,
        "Sellers": constraints.sellers,
        "With": required,
    }
    parts = [f"{label}: {', '.join(values)}." for label, values in limits.items() if values]
    return " ".join([*parts, *["Only what staff have checked."] * constraints.checked_only])


def flattened(node: object, currency: str, path: str = "") -> Iterator[tuple[str, str]]:
    """Each value in a record, with its path: `("review tiers 1 above", "1,000.00 USD")`."""
    if isinstance(node, list) and any(isinstance(each, dict) for each in node):
        node = {str(number): each for number, each in enumerate(node, start=1)}
    if not isinstance(node, Mapping):
        if node not in (None, "", []):
            yield path.replace("_", " "), _value(path.rpartition(" ")[2], node, currency)
        return
    for name, value in node.items():
        if path.endswith("attributes") or name not in _OPAQUE:
            yield from flattened(value, currency, f"{path} {name}".strip())


def _value(name: str, value: object, currency: str) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int() if name in _AMOUNTS:
            return format_amount(value, currency) if currency else f"{value} minor units"
        case int() if name in WINDOW_KEYS:
            return format_duration(value)
        case int() if name == "exp":
            return rfc3339(value * SECOND)
        case list():
            return ", ".join(map(str, value))
    return str(value)
