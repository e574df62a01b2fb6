"""The sandbox's product families, and the words by which a goal can name them."""

import tomllib
from importlib.resources import files
from typing import Any

from agents.buyers.goal import Vocabulary
from agents.lab.sellers.wares import Family, Opinion, Ware


def _ware(family: dict[str, Any], grade: str) -> Ware:
    model = family[grade]
    return Ware(
        key=f"{family['noun'].replace(' ', '-')}-{'a' if grade == 'good' else 'b'}",
        title=model["title"],
        description=model["description"],
        category=family["category"],
        attributes={family["feature"]: str(grade == "good").lower(), **model["attributes"]},
        price=model["price"],
        reviews=tuple(Opinion(*review) for review in model["reviews"]),
    )


FAMILIES = tuple(
    Family(family["noun"], family["feature"], _ware(family, "good"), _ware(family, "plain"))
    for family in tomllib.loads((files(__package__) / "families.toml").read_text("utf-8"))["family"]
)

VOCABULARY = Vocabulary(
    nouns={family.noun.split()[-1]: family.category for family in FAMILIES},
    features=frozenset(family.feature for family in FAMILIES),
)
