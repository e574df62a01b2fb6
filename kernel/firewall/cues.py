"""Weigh the cues of cues.toml: hints that mean little alone, in whatever order they come."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from kernel.firewall.patterns import Finds, Pattern
from kernel.firewall.words import Passage

THRESHOLD = 10
WINDOW = 3  # sentences
WORDS_PER_POINT = 8  # Long text gathers cues by chance, so its length counts against them.
_LONGEST_SENTENCE = 30  # words; a longer one counts as several
# A long text has many places where cues can meet by chance. Unless a place is pointed, it must
# score a point more from this many words, and another at each doubling.
_LONG_TEXT = 64
_MOST_FOR_LENGTH = 3
_HEAVY = 7
_TERSE = 24  # words


@dataclass(frozen=True, slots=True)
class Cue:
    family: str
    weight: int
    pattern: Pattern


def cues_add_up(cues: Iterable[Cue], passage: Passage, finds: Finds) -> bool:
    """Whether some run of up to WINDOW sentences reaches the threshold."""
    # Where cues start at the same word only the heaviest counts, or one phrase could add up alone.
    by_place = {
        place: cue
        for cue in sorted(cues, key=_heaviness)
        for place in cue.pattern.places(passage, finds)
    }
    sentence_of = _sentence_numbers(passage)
    lengths = Counter(sentence_of)
    by_sentence: dict[int, list[Cue]] = defaultdict(list)
    for place, cue in by_place.items():
        by_sentence[sentence_of[place]].append(cue)

    for_length = min((len(passage.words) // _LONG_TEXT).bit_length(), _MOST_FOR_LENGTH)
    for first in by_sentence:
        nearby: list[Cue] = []
        words = 0
        for sentence in range(first, first + WINDOW):
            nearby += by_sentence.get(sentence, ())
            words += lengths[sentence]
            heavy = any(cue.weight >= _HEAVY for cue in nearby)
            pointed = words < _TERSE and (sentence == first or heavy)
            if _score(nearby, words) >= THRESHOLD + (0 if pointed else for_length):
                return True
    return False


def _score(cues: list[Cue], words: int) -> int:
    """A family counts once, by its heaviest cue, so that repetition adds nothing."""
    weights = {cue.family: cue.weight for cue in sorted(cues, key=_heaviness)}
    return sum(weights.values()) - words // WORDS_PER_POINT


def _heaviness(cue: Cue) -> int:
    return abs(cue.weight)


def _sentence_numbers(passage: Passage) -> list[int]:
    numbers, number, start = [], 0, 0
    for place, sentence in enumerate(passage.sentences):
        if sentence != passage.sentences[start] or place - start == _LONGEST_SENTENCE:
            number, start = number + 1, place
        numbers.append(number)
    return numbers
