import numpy as np
import pytest
from scipy import stats

from islands.core import streams
from islands.core.ordering import ranked, to_scores
from islands.core.thinning import is_kept


def test_a_stream_draws_what_numpys_sfc64_draws():
    reference = np.random.SFC64(np.random.SeedSequence(7, spawn_key=(1, 2))).random_raw(101)
    stream = streams.spawn(7, 1, 2)
    drawn = [*streams.words(stream, 100).tolist(), streams.word(stream)]
    assert drawn == reference.tolist()


def test_normal_draws_are_normal():
    stream = streams.spawn(0)
    assert stats.kstest([streams.normal(stream) for _ in range(5000)], "norm").pvalue > 0.01


@pytest.mark.parametrize("rate", [0, 1e-320, 0.01, 0.6, 1])
def test_sites_are_hit_at_their_rate(rate):
    hits = streams.sites(streams.spawn(0), 100_000, float(rate))
    assert len(set(hits.tolist())) == len(hits) == pytest.approx(100_000 * rate, rel=0.08, abs=0.1)


@pytest.mark.parametrize("count", [0, 1, 5, 40, 99])
def test_ranking_is_a_stable_sort_by_violation_then_value(count):
    scores = np.random.default_rng(0).integers(0, 4, (40, 2)).astype(float)
    order = np.lexsort((scores[:, 1], scores[:, 0]))
    assert ranked(scores, count, False).tolist() == order[:count].tolist()
    assert ranked(scores, count, True).tolist() == order[::-1][:count].tolist()


@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_values_that_are_not_finite_rank_last(sign):
    scores = to_scores(np.array([np.nan, -np.inf, 1e300, np.inf]), sign)
    assert ranked(scores, 4, False).tolist() == [2, 0, 1, 3]


def test_thinning_is_the_same_for_numbers_and_arrays():
    kept = np.flatnonzero(is_kept(np.arange(40), 3)).tolist()
    assert kept == [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32]
    assert kept == [step for step in range(40) if is_kept(step, 3)]


def test_coins_are_even_and_independent_of_their_neighbours():
    tosses = streams.coins(streams.spawn(0), 2000, 50).astype(int) >> 12
    for pair in (
        (tosses[:, :-1], tosses[:, 1:]),
        (tosses[:-1], tosses[1:]),
        (tosses[:, :-2], tosses[:, 2:]),
    ):
        assert stats.chisquare(np.bincount((16 * pair[0] + pair[1]).ravel())).pvalue > 0.001
