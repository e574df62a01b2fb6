"""Characters as the eye reads them: accents, fancy alphabets and look-alikes become ASCII."""

import unicodedata
from functools import cache, lru_cache

import regex
from anyascii import anyascii

_UNSEEN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Inherited}]|(?![\t-\r])\p{Cc}")
_TRANSLITERATED = regex.compile(r"[\p{Latin}\p{Common}]")


def plain_text(text: str) -> str:
    """For matching only: genuine Cyrillic or Greek comes out mangled, though always alike."""
    if text.isascii() and text.isprintable():
        return text
    return text.translate({ord(character): plain_character(character) for character in set(text)})


def shadow_text(text: str) -> str:
    """As `plain_text`, but one character for one, so a match's positions hold in the original."""
    if text.isascii():
        return text
    plain = {ord(character): plain_character(character) for character in set(text)}
    return text.translate({code: twin for code, twin in plain.items() if len(twin) == 1})


@lru_cache(maxsize=16_384)
def plain_character(character: str) -> str:
    # One character at a time, as normalising a long run of accents takes quadratic time.
    parts = unicodedata.normalize("NFKD", character)
    return "".join(_ascii_twin(part) for part in parts if not _UNSEEN.match(part))


def _ascii_twin(character: str) -> str:
    if character.isascii():
        return character
    if twin := _twins().get(character) or _twins().get(character.swapcase()):
        return twin
    spelling = anyascii(character) if _TRANSLITERATED.match(character) else ""
    return spelling if 1 <= len(spelling) <= 2 else character


@cache
def _twins() -> dict[str, str]:
    """From Unicode's confusables (UTS 39). The whole table is slow to load and takes 9 MB."""
    from confusable_homoglyphs.utils import load

    twins: dict[str, str] = {}
    for character, alikes in load("confusables.json").items():  # type: ignore[no-untyped-call]
        for alike in alikes:
            if len(alike["c"]) == 1 and alike["c"].isascii():
                twins.setdefault(character, alike["c"])
    return twins
