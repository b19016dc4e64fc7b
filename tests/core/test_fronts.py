import moocore
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from islands.core.fronts import pareto_ranks, survivors, to_front_scores


def scores_of(points):
    return to_front_scores(np.array(points, float), np.ones(len(points[0])))


@settings(max_examples=100)
@given(seed=st.integers(0, 10**6), count=st.integers(1, 60), objectives=st.integers(2, 5))
def test_ranks_agree_with_moocore(seed, count, objectives):
    points = np.unique(np.random.default_rng(seed).integers(6, size=(count, objectives)), axis=0)
    points = np.random.default_rng(seed).permutation(points)
    theirs = moocore.pareto_rank(points)
    assert np.array_equal(pareto_ranks(scores_of(points)), theirs - theirs.min())


def test_repeats_violations_and_failures_rank_behind():
    scores = scores_of([[1, 1], [1, 1], [0, 0], [np.nan, 0], [0, 2]])
    scores[2, 0] = 0.5
    assert pareto_ranks(scores).tolist() == [0, 1, 2, 3, 0]


def test_thinning_keeps_the_ends_and_one_of_a_cluster():
    first = np.array([0, 0.49, 0.5, 0.51, 0.2, 0.8, 1])
    kept = first[survivors(scores_of(np.column_stack([first, 1 - first])), 5)[0]]
    assert sorted(kept.round(1)) == [0, 0.2, 0.5, 0.8, 1]
