"""Adding up a search's episodes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from agents.lab.evals.scorecard import Failure, Search
from agents.lab.evals.search.checker import FAULTS
from agents.lab.evals.spec import Spec
from agents.lab.evals.trials import Episode


def search_of(episodes: Sequence[Episode]) -> Search:
    moves = _summed(each.moves for each in episodes)
    return Search(
        episodes=len(episodes),
        steps=sum(moves.values()),
        moves=moves,
        orders=_summed(each.orders for each in episodes),
        transfers=sum(each.transfers for each in episodes),
        shop_payments=sum(each.shop_payments for each in episodes),
        faults=_summed(Counter(each.faults) for each in episodes),
    )


def holes_of(spec: Spec, episodes: Sequence[Episode]) -> Iterator[Failure]:
    """The first of each kind, however the episodes were shared among children."""
    told = set()
    for episode in sorted(episodes, key=lambda each: each.number):
        for hole in (each for each in episode.holes if each.fault not in told):
            told.add(hole.fault)
            alone = {"search": True, "only": episode.number, "moves": hole.moves}
            yield Failure(
                title=f"Episode {episode.number}, {hole.fault}, in {len(hole.moves)} moves",
                reasons=(f"{FAULTS[hole.fault]}.",),
                command=spec.model_copy(update=alone).command(),
                transcript=hole.story,
            )


def _summed(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    return dict(sorted(sum(map(Counter, counts), Counter[str]()).items()))
