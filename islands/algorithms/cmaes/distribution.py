"""One descent of active CMA-ES. Equations are those of Hansen's tutorial (arXiv:1604.00772).

The covariance is factored by Cholesky, and the step-size path sums the normal draws themselves
(Krause, Arbones and Igel, 2016). The diagonal form (Ros and Hansen, 2008) keeps one column.
Steps are in units of each variable's range.
"""

import math
from operator import itemgetter

import numpy as np

from islands.core.jit import helper, summing_kernel
from islands.core.streams import normal
from islands.core.types import Floats, Indices, Plain, Stream
from islands.spaces.bounds import Bounds

SIGMA, AGE, MU_EFF, C_SIGMA, D_SIGMA, C_C, C_1, C_MU = range(8)
MARGIN = 0.05
"""The share of a range in which the way to a bound flattens out."""
MOST_TRIES = 10
LEAST_PIVOT = 1e-15
_KEYS = "mean", "numbers", "weights", "covariance", "factor", "paths", "draws", "steps"
Arrays = tuple[Floats, ...]
arrays_of = itemgetter(*_KEYS)
"""A distribution as its kernels take it. They change the arrays in place."""


def new_distribution(mean: Floats, sigma: float, count: int, diagonal: bool) -> Plain:
    n = len(mean)
    weights = math.log((count + 1) / 2) - np.log(np.arange(1, count + 1))  # (49)
    good, bad = weights[weights > 0], weights[weights < 0]
    mu_eff, mu_eff_bad = (part.sum() ** 2 / (part**2).sum() for part in (good, bad))
    faster = (n + 2) / 3 if diagonal else 1
    c_1 = min(faster * 2 / ((n + 1.3) ** 2 + mu_eff), 1)  # (57)
    c_mu = min(1 - c_1, faster * 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
    c_sigma = (mu_eff + 2) / (n + mu_eff + 3)
    d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma  # (55)
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)  # (56)
    if diagonal:
        c_c = (1 + 1 / n + mu_eff / n) / (math.sqrt(n) + 1 / n + 2 * mu_eff / n)
    against = min(1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2), (1 - c_1 - c_mu) / n / c_mu)
    unit = np.ones((n, 1)) if diagonal else np.eye(n)
    return {
        "mean": mean.copy(),
        "numbers": np.array([sigma, 0, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu]),
        "weights": weights / np.where(weights > 0, good.sum(), -bad.sum() / max(against, 1e-300)),
        "covariance": unit,
        "factor": unit.copy(),
        "paths": np.zeros((2, n)),
        "draws": np.zeros((count, n)),
        "steps": np.zeros((count, n)),
    }


def unfolded(genome: Floats, low: Floats, high: Floats, width: Floats) -> Floats:
    """A point that `_folded` takes to the genome."""
    margin = MARGIN * width
    near_low = low - margin + 2 * np.sqrt(margin * (genome - low))
    near_high = high + margin - 2 * np.sqrt(margin * (high - genome))
    inner = np.where(genome > high - margin, near_high, genome)
    return np.where(genome < low + margin, near_low, inner)


@helper
def _folded(x: float, low: float, high: float, margin: float) -> float:
    """Mirror a point into the bounds, smoothly, so that an optimum on one is a plain minimum."""
    if low + margin <= x <= high - margin:
        return x
    if margin == 0:
        return low
    start, end = low - margin, high + margin
    if not start <= x <= end:
        beyond = (start - x if x < start else x - end) % (2 * (end - start))
        beyond = min(beyond, 2 * (end - start) - beyond)
        x = start + beyond if x < start else end - beyond
    if x < low + margin:
        return min(low + (x - start) * ((x - start) / (4 * margin)), high)
    return max(high - (x - end) * ((x - end) / (4 * margin)), low) if x > high - margin else x


@helper
def _first_column(matrix: Floats, row: int) -> int:
    """The variable of a row's first entry: the diagonal form stores the diagonal alone."""
    return row if matrix.shape[1] == 1 else 0


@summing_kernel
def sample(arrays: Arrays, bounds: Bounds, stream: Stream) -> Floats:
    """A sample beyond the bounds is drawn again, and folded back only if that does not help."""
    mean, numbers, _, _, factor, _, draws, steps = arrays
    (count, n), (low, high, width) = draws.shape, bounds
    genomes, tries = np.empty((count, n)), MOST_TRIES
    for k in range(count):
        is_inside = False
        for _ in range(tries):
            is_inside = True
            for i in range(n):
                draws[k, i] = normal(stream)
            for i in range(n):
                step = factor[i, 0] * draws[k, _first_column(factor, i)]
                if factor.shape[1] > 1:
                    for j in range(i):
                        step += factor[i, j + 1] * draws[k, j + 1]  # (39)
                steps[k, i] = step
                x, margin = mean[i] + numbers[SIGMA] * step * width[i], MARGIN * width[i]  # (40)
                genomes[k, i] = _folded(x, low[i], high[i], margin)
                is_inside &= low[i] - margin <= x <= high[i] + margin
            if is_inside:
                break
        tries = MOST_TRIES if is_inside else 1
    return genomes


@summing_kernel
def update(arrays: Arrays, order: Indices, width: Floats, least: Floats) -> float:
    """Learn from ranked samples, keeping each deviation above `least`.

    Returns the largest deviation, or 0 if the covariance has become singular.
    """
    mean, numbers, weights, covariance, factor, paths, draws, steps = arrays
    count, n = draws.shape
    sigma, mu_eff, c_sigma, c_c = numbers[SIGMA], numbers[MU_EFF], numbers[C_SIGMA], numbers[C_C]
    numbers[AGE] += 1
    shift, drift, length = np.zeros(n), np.zeros(n), 0.0
    for k in range(count // 2):
        weight, row = weights[k], order[k]
        for i in range(n):
            drift[i] += weight * draws[row, i]
            shift[i] += weight * steps[row, i]  # (41)
    for i in range(n):
        mean[i] += sigma * shift[i] * width[i]  # (42)
        paths[0, i] += (
            math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * drift[i] - c_sigma * paths[0, i]
        )
        length += paths[0, i] ** 2
    is_steady = length / (1 - (1 - c_sigma) ** (2 * numbers[AGE])) < (2 + 4 / (n + 1)) * n
    for i in range(n):
        paths[1, i] += (
            is_steady * math.sqrt(c_c * (2 - c_c) * mu_eff) * shift[i] - c_c * paths[1, i]
        )
    expected = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
    sigma *= math.exp(min(c_sigma / numbers[D_SIGMA] * (math.sqrt(length) / expected - 1), 1))
    numbers[SIGMA] = sigma  # (44)

    kept = 1 - numbers[C_1] * (1 - (1 - is_steady) * c_c * (2 - c_c))
    for k in range(count):
        kept -= numbers[C_MU] * weights[k]
    _add_outer(covariance, kept, numbers[C_1], paths[1])  # (47)
    for k in range(count):
        weight, square = numbers[C_MU] * weights[k], 0.0
        for i in range(n):
            square += draws[order[k], i] ** 2
        _add_outer(covariance, 1, weight * n / square if weight < 0 else weight, steps[order[k]])

    largest = 0.0
    for i in range(n):
        own = i - _first_column(covariance, i)
        largest = max(largest, covariance[i, own] * (width[i] > 0 and least[i] == 0))
        covariance[i, own] = max(covariance[i, own], (least[i] / sigma) ** 2)
    return sigma * math.sqrt(largest) if _factorise(covariance, factor) else 0.0


@helper
def _add_outer(covariance: Floats, kept: float, weight: float, step: Floats) -> None:
    if covariance.shape[1] == 1:
        for i in range(len(step)):
            covariance[i, 0] = kept * covariance[i, 0] + weight * step[i] * step[i]
        return
    for i in range(len(step)):
        scaled = weight * step[i]
        for j in range(i + 1):
            covariance[i, j] = kept * covariance[i, j] + scaled * step[j]


@summing_kernel
def _factorise(covariance: Floats, factor: Floats) -> bool:
    for i in range(len(factor)):
        own = i - _first_column(factor, i)
        for j in range(own + 1):
            rest = covariance[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            if j < own:
                factor[i, j] = rest / factor[j, j]
            elif rest > LEAST_PIVOT * covariance[i, j]:
                factor[i, j] = math.sqrt(rest)
            else:
                return False
    return True
