"""The small language of signals.toml and cues.toml, and its matcher.

One pass over the words finds every phrase of the vocabulary. A pattern then only steps between
those finds, across bounded gaps, so the work is linear in the text.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from kernel.firewall.lookalikes import plain_text
from kernel.firewall.words import Passage, Speller, split_words

NEARBY = 30

_OPENING, _ENDING, _COLON, _QUESTION = _MARKS = "^", "$", ":", "?"
_LEAD_IN = "LEAD_IN"

Phrase = tuple[str, ...]
Finds = dict[str, dict[int, list[int]]]  # for each term, where it starts and where it may end


@dataclass(frozen=True, slots=True)
class Step:
    term: str
    gap: int
    negated: bool


@dataclass(frozen=True, slots=True)
class Pattern:
    sequences: tuple[tuple[Step, ...], ...]
    needs: frozenset[str]

    @classmethod
    def parse(cls, source: str) -> "Pattern":
        sequences = tuple(_parse_sequence(part) for part in source.split("&"))
        needs = {step.term for steps in sequences for step in steps if not step.negated}
        return cls(sequences, frozenset(needs))

    def places(self, passage: Passage, finds: Finds) -> list[int]:
        """The word at which each match starts."""
        if not self.needs <= finds.keys():
            return []
        first, *others = self.sequences
        places = _places(first, passage, finds)
        for steps in others:
            partners = _places(steps, passage, finds) if places else []
            places = [place for place in places if _is_near(place, partners)]
        return places


class Reader:
    """Finds, in a text, every term that its patterns use."""

    def __init__(self, patterns: Iterable[Pattern], vocabulary: Mapping[str, list[str]]) -> None:
        terms = {step.term for pattern in patterns for steps in pattern.sequences for step in steps}
        self._by_first_word: dict[str, dict[Phrase, list[str]]] = {}
        for term in (terms | {_LEAD_IN}) - set(_MARKS):
            for phrase in _phrases(term, vocabulary):
                self._by_first_word.setdefault(phrase[0], {}).setdefault(phrase, []).append(term)
        self._speller = Speller(
            word for phrases in self._by_first_word.values() for each in phrases for word in each
        )

    def read(self, text: str) -> tuple[Passage, Finds]:
        passage = self._speller.read(text)
        return passage, self._find_terms(passage)

    def _find_terms(self, passage: Passage) -> Finds:
        words = tuple(passage.words)
        finds: Finds = defaultdict(dict)
        for start, word in enumerate(words):
            for phrase, terms in self._by_first_word.get(word, {}).items():
                end = start + len(phrase)
                if words[start:end] == phrase:
                    for term in terms:
                        finds[term].setdefault(start, []).append(end)

        openings = set(passage.pauses)
        for start, ends in finds[_LEAD_IN].items():
            if start in openings or words[start] in ("and", "please"):
                openings.update(ends)
        for mark, positions in (
            (_OPENING, openings),
            (_ENDING, passage.pauses),
            (_COLON, passage.colons),
            (_QUESTION, passage.questions),
        ):
            finds[mark] = {position: [position] for position in positions}
        return dict(finds)


def _parse_sequence(source: str) -> tuple[Step, ...]:
    steps, gap = [], 0
    for token in source.split():
        if token.startswith("~"):
            gap = int(token[1:])
        else:
            steps.append(Step(token.removeprefix("!"), gap, negated=token.startswith("!")))
            gap = 0
    return tuple(steps)


def _phrases(term: str, vocabulary: Mapping[str, list[str]]) -> set[Phrase]:
    return {
        tuple(split_words(plain_text(wording)))
        for choice in term.split("|")
        for wording in (vocabulary[choice] if choice.isupper() else [choice])
    }


def _places(steps: tuple[Step, ...], passage: Passage, finds: Finds) -> list[int]:
    """Where the sequence starts, in order, each time that it occurs within one sentence."""
    reached = {(start, start) for start in finds[steps[0].term]}
    for step in steps:
        term = finds.get(step.term, {})
        if step.negated:
            reached = {
                (start, at)
                for start, at in reached
                if at in passage.pauses or term.keys().isdisjoint(range(at, at + step.gap + 1))
            }
        else:
            reached = {
                (start, end)
                for start, at in reached
                for skipped in range(step.gap + 1)
                for end in term.get(at + skipped, ())
            }
    sentences = passage.sentences
    return sorted(start for start, end in reached if sentences[start] == sentences[end - 1])


def _is_near(place: int, partners: list[int]) -> bool:
    index = bisect_left(partners, place - NEARBY)
    return index < len(partners) and partners[index] <= place + NEARBY
