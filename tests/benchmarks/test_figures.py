from itertools import count

from benchmarks.speed.figures import TARGETS, take_turns
from benchmarks.speed.rows import MEASURES


def test_every_target_has_a_measure_and_a_side():
    assert MEASURES.keys() == TARGETS.keys()
    assert [TARGETS["checkout_vs_floor"].is_met_by(ratio) for ratio in (0.39, 0.4)] == [False, True]
    assert [TARGETS["growth"].is_met_by(ratio) for ratio in (1.5, 1.51)] == [True, False]


def test_rivals_share_each_round_in_changing_order_and_the_warm_up_is_dropped():
    turns = count()
    taken = take_turns(dict.fromkeys("ab", lambda: [next(turns)]), rounds=20, warm_up=2)
    rounds = list(zip(taken["a"], taken["b"], strict=True))
    assert [sorted(pair) for pair in rounds] == [[turn, turn + 1] for turn in range(4, 44, 2)]
    assert {a < b for a, b in rounds} == {True, False}
