"""Rank statistics: which setting leads, and which cannot be told from it."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from islands.core.types import Floats

ALPHA = 0.05
MOST_EXACT_ON_A_PROBLEM, MOST_EXACT = 12, 1000
"""Runs of two settings. With more, the test across problems takes the normal approximation."""
Sample = Sequence[Floats]
"""The places of one setting's runs, on each problem."""


class Against(NamedTuple):
    """One setting against the leader."""

    mean_rank: float
    """From 0 (all its runs are the best) to 1."""
    leader_wins: float
    """Vargha and Delaney's A: how often a run of the leader beats one of this, ties as half."""
    p: float
    """Corrected for the number of comparisons."""
    is_decidable: bool

    @property
    def is_worse(self) -> bool:
        return self.is_decidable and self.p <= ALPHA and self.leader_wins > 0.5


def percentiles(scores: Floats) -> Floats:
    """Each row's place among the rows, compared from left to right, scaled into (0, 1)."""
    _, order = np.unique(scores + 0.0, axis=0, return_inverse=True)
    places: Floats = (stats.rankdata(order.ravel()) - 0.5) / len(scores)
    return places


def against_leader(samples: Sequence[Sample]) -> tuple[int, list[Against]]:
    """The setting with the lowest mean, and each setting's rank-sum test against it.

    The leader is picked from the same data, so any pair could have been the one tested.
    Bonferroni's correction therefore counts all pairs.
    """
    means = [float(np.mean(np.concatenate(sample))) for sample in samples]
    leader, pairs = int(np.argmin(means)), math.comb(len(samples), 2)
    found = []
    for sample, mean in zip(samples, means, strict=True):
        # A problem on which both settings are the same runs says nothing about them.
        strata = [own for own in zip(sample, samples[leader], strict=True) if own[0] is not own[1]]
        wins, p = _rank_sum_test(strata)
        sizes = tuple((len(one), len(other)) for one, other in strata)
        found.append(Against(mean, wins, min(1.0, p * pairs), _smallest_p(sizes) * pairs <= ALPHA))
    return leader, found


def _rank_sum_test(strata: Sequence[tuple[Floats, Floats]]) -> tuple[float, float]:
    """How often a value of the second sample is the lower, and the two-sided p.

    On one problem this is Mann and Whitney's test. On several it is van Elteren's: runs are
    ranked within their problem, and the problems' rank sums are added.
    """
    if all(np.ptp(np.concatenate(both)) == 0 for both in strata):
        return 0.5, 1.0
    if len(strata) == 1:
        one, other = strata[0]
        test = stats.mannwhitneyu(one, other)
        return float(test.statistic / len(one) / len(other)), float(test.pvalue)
    counts = np.array([len(one) for one, _ in strata])
    totals = counts + [len(other) for _, other in strata]
    # Ranks are doubled and weights rounded, so that the statistic is a whole number.
    ranks = [(2 * stats.rankdata(np.concatenate(both))).astype(np.int64) for both in strata]
    weights = np.rint((totals.max() + 1) / (totals + 1)).astype(np.int64)
    sums = np.array([own[:count].sum() for own, count in zip(ranks, counts, strict=True)])
    wins = float(np.mean((sums - counts * (counts + 1)) / (2 * counts * (totals - counts))))
    expected = int(weights @ (counts * (totals + 1)))
    gap = abs(int(weights @ sums) - expected)
    if totals.max() <= MOST_EXACT_ON_A_PROBLEM and totals.sum() <= MOST_EXACT:
        chances = np.ones(1)
        for own, count, weight in zip(ranks, counts, weights, strict=True):
            chances = np.convolve(chances, _chances_of_sums(tuple(np.sort(weight * own)), count))
        return wins, float(chances[abs(np.arange(len(chances)) - expected) >= gap].sum())
    variances = counts * (totals - counts) / (totals - 1) * [own.var() for own in ranks]
    z = max(gap - weights.max(), 0) / math.sqrt(weights**2 @ variances)  # corrected for continuity
    return wins, float(2 * stats.norm.sf(z))


@functools.lru_cache(maxsize=1024)
def _chances_of_sums(ranks: tuple[int, ...], count: int) -> Floats:
    """The chance of each sum, from 0, when `count` of the ranks are drawn."""
    ways = np.zeros((count + 1, sum(ranks[-count:]) + 1))
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return np.asarray(ways[count] / ways[count].sum())


@functools.lru_cache(maxsize=1024)
def _smallest_p(sizes: tuple[tuple[int, int], ...]) -> float:
    """What the test gives when every run of one setting beats every run of the other."""
    return _rank_sum_test([(np.arange(a + 0.0), a + np.arange(b + 0.0)) for a, b in sizes])[1]


def seeds_needed(settings: int, problems: int) -> int:
    """The fewest seeds from which on even the clearest difference can be shown."""
    pairs = math.comb(settings, 2)
    too_few = (n for n in range(1, 60) if _smallest_p(((n, n),) * problems) * pairs > ALPHA)
    return 1 + max(too_few, default=0)


def median_with_interval(values: Floats) -> tuple[float, float, float]:
    """The median and its 95% interval, from order statistics. Under 6 values there is none."""
    ordered = np.sort(values)
    outside = _outside_interval(len(ordered))
    low, high = (ordered[outside], ordered[-1 - outside]) if outside >= 0 else (math.nan, math.nan)
    return float(np.median(ordered)), float(low), float(high)


@functools.cache
def _outside_interval(count: int) -> int:
    return int(stats.binom.ppf(ALPHA / 2, count, 0.5)) - 1
