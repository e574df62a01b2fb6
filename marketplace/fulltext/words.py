"""Text as the index sees it, and the words of a query."""

import re
import unicodedata
from itertools import groupby, pairwise

MAX_WORDS = 32
MAX_INDEXED_TEXT = 20_000

# Both are character classes that Python and PostgreSQL read alike.
ACCENTS = r"[\u0300-\u036f]"
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul do not set every word off with spaces. Each of
# their characters is indexed as a word, and a query looks for neighbouring pairs.
UNSPACED = (
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    r"\U00020000-\U0003134f]"
)

# What a request says around the thing it asks for.
_FILLER = re.compile(
    "an?|and|any|are|at|buy|by|find|for|from|get|i|in|is|me|my|need|of|on|or|our|please|purchase|"
    "some|that|the|to|us|want|we|with|one|two|three|four|five|six|seven|eight|nine|ten|dozen"
)


def fold(text: str) -> str:
    """Lower case, without accents, and with unspaced scripts spaced out."""
    text = text[:MAX_INDEXED_TEXT]
    return text.lower() if text.isascii() else re.sub(UNSPACED, r" \g<0> ", _plain(text))


def query_words(query: str) -> list[str]:
    """Letters, marks and digits only, so that no word can be read as a search operator."""
    text = re.sub(r"(?<=\w)['\u2019]s\b", "", _plain(query[:MAX_INDEXED_TEXT]))
    text = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    words = list(dict.fromkeys(word for run in text.split() for word in _split_unspaced(run)))
    return ([word for word in words if not _FILLER.fullmatch(word)] or words)[:MAX_WORDS]


def _plain(text: str) -> str:
    bare = re.sub(ACCENTS, "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold()


def _split_unspaced(run: str) -> list[str]:
    words = []
    for unspaced, group in groupby(run, lambda char: bool(re.match(UNSPACED, char))):
        chars = list(group)
        if unspaced and len(chars) > 1:
            words += [" ".join(pair) for pair in pairwise(chars)]
        else:
            words.append("".join(chars))
    return words
