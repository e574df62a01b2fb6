"""A policy as people write it: TOML, with amounts like "1000.00" and windows like "48h"."""

import re
import tomllib
from collections.abc import Callable
from typing import Any

import tomli_w
from bs4 import UnicodeDammit
from pydantic import ValidationError

from kernel.clock import format_duration, parse_duration
from kernel.errors import InvalidError
from kernel.money import parse_amount, plain_amount
from kernel.rules.policy import Policy, default_threshold

MAX_POLICY_BYTES = 64 * 1024
_AMOUNTS = frozenset({"above", "unreviewed_per_day"})
WINDOW_KEYS = frozenset({"window", "repeat_window", "denial_window", "split_window"})
# tomllib's time and memory grow with the square of a dotted key's parts. A policy's have two.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\]|\\.)*+"|'[^']*+')[ \t]*+){16}""")

Convert = Callable[[Any, str], Any]


def policy_from_bytes(raw: bytes, currency: str) -> Policy:
    if len(raw) > MAX_POLICY_BYTES:
        raise _invalid(f"A policy file is at most {MAX_POLICY_BYTES // 1024} KB.")
    text = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return policy_from_toml(text or "", currency)


def policy_from_toml(text: str, currency: str) -> Policy:
    for number, line in enumerate(text.splitlines(), start=1):
        if _LONG_KEY.search(line):
            raise _invalid(f"Line {number} has an unknown key, of more than 16 dotted parts.")
    try:
        # An unquoted 1000.00 stays text, so that no amount ever passes through a float.
        document = tomllib.loads("\n".join(text.splitlines()), parse_float=str)
    except (ValueError, RecursionError) as error:
        raise _invalid(f"The policy is not valid TOML: {error}.") from None
    if not document:
        raise _invalid("The policy is empty; for the defaults, write version = 1.")
    return policy_from_document(document, currency)


def policy_from_document(document: dict[str, Any], currency: str) -> Policy:
    """A key left out takes its default. An unknown key is an error: it may be a misspelling."""

    def amount(value: Any, path: str) -> int:
        return parse_amount(str(value), currency, param=path, minimum=0)

    def window(value: Any, path: str) -> int:
        return parse_duration(str(value), param=path)

    try:
        values = _convert(document, "", amount=amount, window=window)
    except InvalidError as error:
        raise _invalid(f"{error.param}: {error.message}", error.param) from None
    except ValueError:  # Python will not write out a number of thousands of digits
        raise _invalid("The policy holds too long a number.") from None
    review = values.setdefault("review", {})
    if isinstance(review, dict):
        default = default_threshold(currency)
        review.setdefault("unreviewed_per_day", default)
        tiers = review.setdefault("tiers", [{}])
        for tier in tiers if isinstance(tiers, list) else ():
            if isinstance(tier, dict):
                tier.setdefault("above", default)
    try:
        return Policy.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        path = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        why = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise _invalid(f"{path}: {why.removeprefix('Value error, ')}.", path) from None


def policy_document(policy: Policy, currency: str | None = None) -> dict[str, Any]:
    """The policy under the file's keys. Without a currency, amounts stay in minor units."""
    document: dict[str, Any] = _convert(
        policy.model_dump(mode="json"),
        "",
        amount=lambda value, _: value if currency is None else plain_amount(value, currency),
        window=lambda value, _: format_duration(value),
    )
    return document


def policy_to_toml(policy: Policy, currency: str) -> str:
    document = policy_document(policy, currency)
    tiers = document["review"].pop("tiers")
    limits = {"limits": document.pop("limits")}
    # Tier by tier, because the writer would otherwise squeeze short ones into inline tables.
    blocks = [f"[[review.tiers]]\n{tomli_w.dumps(tier)}" for tier in tiers]
    return "\n".join([tomli_w.dumps(document), *blocks, tomli_w.dumps(limits)])


def _convert(node: Any, path: str, *, amount: Convert, window: Convert) -> Any:
    key = path.rpartition(".")[2]
    if path.count(".") > 4:
        raise InvalidError("invalid_policy", "unknown key.", path)
    if key in _AMOUNTS:
        return amount(node, path)
    if key in WINDOW_KEYS:
        return window(node, path)
    if isinstance(node, list):
        return [
            _convert(item, f"{path}.{number}", amount=amount, window=window)
            for number, item in enumerate(node, start=1)
        ]
    if isinstance(node, dict):
        return {
            name: _convert(item, f"{path}.{name}".lstrip("."), amount=amount, window=window)
            for name, item in node.items()
        }
    return node


def _invalid(message: str, param: str | None = None) -> InvalidError:
    return InvalidError("invalid_policy", message, param)
