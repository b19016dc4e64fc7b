"""Round trips through cities, with the distances that a search for short ones needs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from islands.core.jit import helper, kernel
from islands.core.types import Floats, Genomes
from islands.spaces.permutations import Permutation

ROUNDED, EXACT, CEILING, PSEUDO, MANHATTAN, MAXIMUM, GEO, GLOBE, MATRIX = range(9)
NEIGHBOURS = 24
MOST_TABULATED = 1500
"""Distances on a sphere are slow, so up to this many cities they are worked out once."""
_TSPLIB_RADIUS, _MEAN_RADIUS = 6378.388, 6371.0088


class Metric(NamedTuple):
    kind: int
    table: Floats
    """Each city's x, y and z, which on a sphere are a unit vector. Or the whole matrix."""


class Tours(Permutation):
    kind = "tours of cities"

    def __init__(self, metric: Metric, labels: Sequence[int | str]) -> None:
        super().__init__(len(labels))
        self.labels = list(labels)
        self.neighbours = _nearest(metric, min(NEIGHBOURS, self.length - 1))
        if metric.kind in (GEO, GLOBE) and self.length <= MOST_TABULATED:
            metric = Metric(MATRIX, _tabulated(metric))
        self.metric = metric

    def decode(self, genome: Genomes) -> Any:
        from_first = np.roll(genome, -int(genome.argmin()))
        return [self.labels[city] for city in from_first.tolist()]


def on_sphere(latitudes: Floats, longitudes: Floats) -> Floats:
    """Unit vectors, from radians."""
    ring, height = np.cos(latitudes), np.sin(latitudes)
    return np.column_stack([ring * np.cos(longitudes), ring * np.sin(longitudes), height])


@helper
def distance(metric: Metric, a: int, b: int) -> float:
    kind, table = metric
    if kind == MATRIX:
        return float(table[a, b])
    x, y, z = table[a, 0] - table[b, 0], table[a, 1] - table[b, 1], table[a, 2] - table[b, 2]
    square = x * x + y * y + z * z
    if kind == ROUNDED:
        return float(np.floor(math.sqrt(square) + 0.5))
    return _other_distance(kind, square, abs(x), abs(y), abs(z))


@kernel
def _other_distance(kind: int, square: float, x: float, y: float, z: float) -> float:
    if kind == EXACT:
        return math.sqrt(square)
    if kind in (CEILING, PSEUDO):
        return float(np.ceil(math.sqrt(square / 10 if kind == PSEUDO else square)))
    if kind in (MANHATTAN, MAXIMUM):
        return float(np.floor((x + y + z if kind == MANHATTAN else max(x, y, z)) + 0.5))
    angle = 2 * math.asin(min(math.sqrt(square) / 2, 1.0))
    return float(np.floor(_TSPLIB_RADIUS * angle + 1) if kind == GEO else _MEAN_RADIUS * angle)


@kernel
def lengths(tours: Genomes, metric: Metric) -> Floats:
    totals = np.empty(len(tours))
    for i in range(len(tours)):
        total, last = 0.0, tours[i, -1]
        for city in tours[i]:
            total, last = total + distance(metric, last, city), city
        totals[i] = total
    return totals


@kernel
def _tabulated(metric: Metric) -> Floats:
    count = len(metric.table)
    return np.array([[distance(metric, a, b) for b in range(count)] for a in range(count)])


def _nearest(metric: Metric, count: int) -> NDArray[np.int32]:
    """For each city the nearest others, in order."""
    if metric.kind == MATRIX:
        nearest = [np.argsort(row, kind="stable")[: count + 1].copy() for row in metric.table]
        found = np.array(nearest)
    else:
        from scipy.spatial import KDTree

        power = {MANHATTAN: 1, MAXIMUM: math.inf}.get(metric.kind, 2)
        found = KDTree(metric.table).query(metric.table, count + 1, p=power)[1]
    # Among cities in one spot, a city need not come first in its own list.
    others_first = np.argsort(found == np.arange(len(found))[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, others_first[:, :count], axis=1).astype(np.int32)
