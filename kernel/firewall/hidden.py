"""GR-3, first half: remove characters that a reader cannot see, unless a script needs them."""

import regex

INVISIBLE = regex.compile(
    r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cs}\ufff9-\ufffb]--[\t\n\r]]", regex.V1
)

_TERMINAL_ESCAPE = r"\x1b\[[0-9;?]{0,32}[A-Za-z]"
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}](?<=\p{L})")
_DIRECTION_HINTS = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")

_SHAPED = r"[[\p{L}\p{M}]--[\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Common}\p{Inherited}]]"
_UNSPACED = r"[\p{Line_Break=Complex_Context}\p{Han}\p{Hiragana}\p{Katakana}]"
_PICTURE = r"\p{Extended_Pictographic}"
_BRITISH_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in region)
    for region in ("gbeng", "gbsct", "gbwls")
)

# Each use allows one character in one place, so that no run of them can carry a message.
_NEEDED = {
    "joiner in Persian or an Indic script": rf"(?<={_SHAPED}\p{{Mn}}?)[\u200c\u200d]",
    "joiner before a vowel sign or suffix": rf"(?<=[\s\d])[\u200c\u200d](?={_SHAPED})",
    "joiner in an emoji": rf"(?<={_PICTURE}[\ufe0f\p{{Emoji_Modifier}}]?)\u200d(?={_PICTURE})",
    "emoji or text style": r"(?<=[\p{Emoji}\p{So}])[\ufe0e\ufe0f]",
    "flag of a region": rf"(?<=\U0001f3f4)(?:{_BRITISH_FLAGS})\U000e007f",
    "variant of an ideograph": r"(?<=\p{Han})[\ufe00-\ufe02\U000e0100-\U000e011f]",
    "variant of a Mongolian letter": r"(?<=[\u1820-\u18aa])[\u180b-\u180f]",
    "word break in Thai or Khmer": rf"(?<={_UNSPACED})\u200b(?={_UNSPACED})",
    "soft hyphen": r"(?<=\p{L}\p{Ll})\xad(?=\p{Ll}{2})",
}
_HIDDEN = regex.compile(
    rf"(?P<needed>{'|'.join(_NEEDED.values())})|{_TERMINAL_ESCAPE}|{INVISIBLE.pattern}", regex.V1
)


def strip_hidden(text: str) -> str:
    if not INVISIBLE.search(text):
        return text
    hints = _DIRECTION_HINTS if _RIGHT_TO_LEFT.search(text) else frozenset()

    def replace(match: regex.Match[str]) -> str:
        found = match[0]
        if match["needed"] or found in hints:
            return found
        return " " if found.isspace() else ""

    return _HIDDEN.sub(replace, text)
