"""Rank statistics: which setting leads, and which cannot be told from it."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from islands.core.types import Floats

ALPHA = 0.05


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


def against_leader(samples: Sequence[Floats]) -> tuple[int, list[Against]]:
    """The sample with the lowest mean, and each sample's Mann-Whitney test against it.

    The leader is picked from the same data, so any pair could have been the one tested.
    Bonferroni's correction therefore counts all pairs.
    """
    means = [float(np.mean(sample)) for sample in samples]
    leader = int(np.argmin(means))
    best, pairs = samples[leader], math.comb(len(samples), 2)
    found = []
    for sample, mean in zip(samples, means, strict=True):
        wins, p = 0.5, 1.0
        if sample is not best and np.ptp(np.concatenate([sample, best])) > 0:
            test = stats.mannwhitneyu(sample, best)
            wins, p = test.statistic / len(sample) / len(best), min(1.0, test.pvalue * pairs)
        is_decidable = _smallest_p(len(sample), len(best)) * pairs <= ALPHA
        found.append(Against(mean, float(wins), float(p), is_decidable))
    return leader, found


@functools.cache
def _smallest_p(one: int, other: int) -> float:
    """What the test gives when every run of one setting beats every run of the other."""
    return float(stats.mannwhitneyu(np.arange(one), one + np.arange(other)).pvalue)


def seeds_needed(settings: int) -> int:
    """The fewest seeds from which on even the clearest difference can be shown."""
    pairs = math.comb(settings, 2)
    return 1 + max(n for n in range(1, 60) if n == 1 or _smallest_p(n, n) * pairs > ALPHA)


def median_with_interval(values: Floats) -> tuple[float, float, float]:
    """The median and its 95% interval, from order statistics. Under 6 values there is none."""
    ordered = np.sort(values)
    outside = _outside_interval(len(ordered))
    low, high = (ordered[outside], ordered[-1 - outside]) if outside >= 0 else (math.nan, math.nan)
    return float(np.median(ordered)), float(low), float(high)


@functools.cache
def _outside_interval(count: int) -> int:
    return int(stats.binom.ppf(ALPHA / 2, count, 0.5)) - 1
