from collections.abc import Collection, Iterable, Mapping

from kernel.errors import InvalidError
from kernel.terms import Constraints
from kernel.text import MAX_LABEL, check_id, check_text

MAX_CONSTRAINTS = 100


def constraints_build(
    *,
    categories: Collection[str] = (),
    sellers: Collection[str] = (),
    require: Mapping[str, str] | None = None,
    checked_only: bool = False,
) -> Constraints:
    require = require or {}
    for param, given in {"categories": categories, "sellers": sellers, "require": require}.items():
        if len(given) > MAX_CONSTRAINTS:
            raise InvalidError("too_many", f"Give at most {MAX_CONSTRAINTS} in {param}.", param)
    return Constraints(
        categories=tuple(dict.fromkeys(_label(each, "category") for each in categories)),
        sellers=tuple(dict.fromkeys(check_id(each, param="seller") for each in sellers)),
        require={
            _label(name, "attribute name"): _label(value, "attribute value")
            for name, value in require.items()
        },
        checked_only=checked_only,
    )


def requirements_parse(pairs: Iterable[str]) -> dict[str, str]:
    """Read `KEY=VALUE` pairs, as a command or a form takes them."""
    require: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InvalidError("invalid_requirement", f"{pair!r} is not KEY=VALUE.", "require")
        if require.setdefault(name, value) != value:
            message = f"{name!r} is required twice, with different values."
            raise InvalidError("invalid_requirement", message, "require")
    return require


def _label(text: str, param: str) -> str:
    return check_text(text, param=param, limit=MAX_LABEL)
