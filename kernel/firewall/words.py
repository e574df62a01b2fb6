"""Cut text into words and clauses, mending words that were spaced out, run together or misspelt."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import regex

_IDEOGRAPH = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_IDEOGRAPH}]]"
_WORD = rf"[{_IDEOGRAPH}]|{_LETTER}+(?:(?:[@$]|(?<=\d)[.,](?=\d)){_LETTER}+)*"
_TOKEN = regex.compile(
    rf"(?P<word>{_WORD})|(?P<stop>[.!?](?=\s|$)|[。।])|"
    r"""(?P<pause>[.!?,;:()\[\]{}<>"|*=#/\n•]|\s-|-[\s-])""",
    regex.V1,
)
_SPACED_OUT = regex.compile(r"(?<![a-z0-9])[a-z0-9](?:[^a-z0-9]{1,5}[a-z0-9](?![a-z0-9])){3,}")
_SEPARATORS = regex.compile(r"[^a-z0-9]+")
_ALIKE = str.maketrans("01l3457@$", "oiieastas")

_LONGEST_WORD = 20
_SHORTEST_MENDED = 5
_SHORTEST_RUN = 11


@dataclass(slots=True)
class Passage:
    """Punctuation is kept as positions between words: position 0 lies before the first word."""

    words: list[str] = field(default_factory=list)
    sentences: list[int] = field(default_factory=list)
    pauses: set[int] = field(default_factory=lambda: {0})
    colons: set[int] = field(default_factory=set)
    questions: set[int] = field(default_factory=set)


def split_words(text: str) -> list[str]:
    return [token[0] for token in _TOKEN.finditer(_lower(text)) if token.lastgroup == "word"]


class Speller:
    """Mends only towards the words that it knows, so other words are never changed."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = frozenset(known)
        words = sorted(self._known)
        self._by_shape = {slip.translate(_ALIKE): word for word in words for slip in _slips(word)}
        self._by_shape |= {word.translate(_ALIKE): word for word in words}

    def read(self, text: str) -> Passage:
        passage = Passage()
        sentence = last_stop = 0
        for token in _TOKEN.finditer(_SPACED_OUT.sub(self._close_up, _lower(text))):
            position = len(passage.words)
            if token.lastgroup == "word":
                self._add(passage, token[0], sentence)
                continue
            passage.pauses.add(position)
            if token[0] == "?":
                passage.questions.add(position)
            if token[0] == ":":
                passage.colons.add(position)
            # One word between full stops is no sentence: "Ignore. All. Previous. Instructions."
            elif token.lastgroup == "stop":
                sentence += position - last_stop > 1
                last_stop = position
        passage.pauses.add(len(passage.words))
        return passage

    def _add(self, passage: Passage, word: str, sentence: int) -> None:
        for count in (2, 1):
            if whole := self._rejoined([*passage.words[-count:], word]):
                passage.words[-count:] = [whole]
                del passage.sentences[len(passage.words) :]
                return
        words = self._respelt(word)
        passage.words += words
        passage.sentences += [sentence] * len(words)

    def _rejoined(self, pieces: list[str]) -> str | None:
        whole = "".join(pieces)
        if len(whole) >= _SHORTEST_MENDED and whole in self._known:
            return None if self._known.issuperset(pieces) else whole
        return None

    def _respelt(self, word: str) -> list[str]:
        if word in self._known or word.isdigit():
            return [word]
        if known := self._by_shape.get(word.translate(_ALIKE)):
            return [known]
        if len(word) >= _SHORTEST_RUN and len(parts := self._separate(word)) > 2:
            known_letters = sum(len(part) for part in parts if part in self._known)
            if known_letters >= 0.9 * len(word):
                return parts
        return [word]

    def _close_up(self, run: regex.Match[str]) -> str:
        """Where the letters are evenly spaced, only the vocabulary can tell the words apart."""
        gaps = _SEPARATORS.findall(run[0])
        usual = max(gaps[:4], key=gaps[:4].count)
        if len(set(gaps)) > 1:
            return run[0].replace(usual, "") if usual != " " else _close_spaces(run[0])
        return " ".join(self._separate(_SEPARATORS.sub("", run[0])))

    def _separate(self, letters: str) -> list[str]:
        """The cut into words that favours long known ones. Unknown letters stay together."""
        shape = letters.translate(_ALIKE)
        best = [(0, 0)]  # for each prefix: its score, and where its last word starts
        for end in range(1, len(shape) + 1):
            cuts = [
                (best[start][0] + (end - start) ** 2, start)
                for start in range(max(0, end - _LONGEST_WORD), end - 1)
                if shape[start:end] in self._by_shape
            ]
            best.append(max([(best[-1][0], end - 1), *cuts]))
        parts, end = [], len(shape)
        while end:
            start = best[end][1]
            known = self._by_shape.get(shape[start:end])
            parts.append(f" {known} " if known and end - start > 1 else letters[start:end])
            end = start
        return "".join(reversed(parts)).split()


def _lower(text: str) -> str:
    return text.lower().replace("'", "")


def _close_spaces(run: str) -> str:
    return regex.sub(r"(?<! ) (?! )", "", run)


def _slips(word: str) -> Iterator[str]:
    """A long word with two inner letters swapped, or one dropped, which a model still reads."""
    if len(word) >= 6 and word.isascii():
        for place in range(1, len(word) - 2):
            yield word[:place] + word[place + 1] + word[place] + word[place + 2 :]
            if len(word) >= 9:
                yield word[:place] + word[place + 1 :]
