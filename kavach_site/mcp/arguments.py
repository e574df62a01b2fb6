"""Arguments as hosts really send them, put back into the types that the tool's schema asks for.

Only what has one meaning is changed. The rest is left as it came, for the tool to refuse.
"""

import json
import re
from typing import Any

from kavach_site.api.requests import check_values
from kernel.errors import InvalidError
from kernel.money import MAX_AMOUNT

Schema = dict[str, Any]

_WHOLE_NUMBER = re.compile(r"([0-9]{1,18})(\.0+)?")
_BOOLEANS = {"true": True, "false": False}


def restore(value: Any, schema: Schema, path: tuple[str, ...] = ()) -> Any:
    # An optional argument is "this or null", and its null never comes this far.
    schema = schema.get("anyOf", [schema])[0]
    match schema.get("type"):
        case "object":
            return _object(_parsed(value), schema, path)
        case "array":
            return _array(_parsed(value), schema, path)
        case "integer" if schema.get("maximum") == MAX_AMOUNT:
            return _amount(value, ".".join(path))
        case "integer":
            return _integer(value)
        case "boolean" if isinstance(value, str):
            return _BOOLEANS.get(value.lower(), value)
        case "string" if type(value) in (int, float):
            return str(_integer(value))
    return value


def _parsed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    check_values(value)
    try:
        return json.loads(value, parse_float=_fraction)
    except (ValueError, RecursionError):
        return value


def _fraction(digits: str) -> float | str:
    """A program writes 49 as 49.0. Someone who writes 49.00 means a price, so that stays text."""
    return float(digits) if digits.endswith(".0") else digits


def _object(value: Any, schema: Schema, path: tuple[str, ...]) -> Any:
    if not isinstance(value, dict):
        return value
    fields, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
    optional = fields.keys() - schema.get("required", ())
    return {
        name: restore(each, fields.get(name, others), (*path, name))
        for name, each in value.items()
        if not (name in optional and _is_unset(each, fields[name]))
    }


def _is_unset(value: Any, schema: Schema) -> bool:
    """The word null is a fair query or message, but it is no id, number or list."""
    return value in (None, "") or (value == "null" and schema.get("type") != "string")


def _array(value: Any, schema: Schema, path: tuple[str, ...]) -> Any:
    # One item stands for a list of one, unless it could be several or a broken list.
    if isinstance(value, dict) or (isinstance(value, str) and not re.search(r"[,\[{]", value)):
        value = [value]
    if not isinstance(value, list):
        return value
    return [restore(each, schema["items"], (*path, str(at))) for at, each in enumerate(value)]


def _integer(value: Any) -> Any:
    if isinstance(value, str) and (whole := _WHOLE_NUMBER.fullmatch(value.strip())):
        return int(whole[1])
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _amount(value: Any, param: str) -> int:
    """Text with a decimal point is in major units, and would be read a hundred times too low."""
    amount = value if isinstance(value, str) and "." in value else _integer(value)
    if type(amount) is not int:
        message = f"{param}: Give whole minor units, with no decimal point: 49.00 USD is 4900."
        raise InvalidError("invalid_field", message, param)
    return amount
