"""Crossovers. With probability `rate` a child mixes two parents; otherwise it copies the first."""

import functools
from dataclasses import dataclass

import numpy as np

from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.ordering import copy_row
from islands.core.streams import COIN_SIDES, below, coins, half_words, uniform
from islands.core.types import Count, Floats, Genomes, Indices, NonNegative, Probability, Stream
from islands.errors import BadInput
from islands.operators.operator import KernelCrossover
from islands.spaces.bounds import Bounds, bounds_of
from islands.spaces.box import Box
from islands.spaces.space import Space
from islands.spaces.strings import Strings

_QUANTILES, _TAIL = 1024, 8
Spreads = tuple[float, Floats]
"""An `eta`, and its spread at each quantile."""


@dataclass(frozen=True)
class Clone(KernelCrossover):
    parents = 1

    def call(self, space: Space) -> Call:
        return Call(_clones)


@dataclass(frozen=True)
class NPoint(KernelCrossover):
    """The child changes parent at `points` different places."""

    spaces = (Box, Strings)
    rate: Probability
    points: Count

    def check(self, space: Space, population: int) -> None:
        if self.points >= space.length:
            raise BadInput(
                f"crossover.points={self.points} needs more genes than the {space.length} "
                "that this problem has."
            )

    def call(self, space: Space) -> Call:
        return Call(_n_point, (self.rate, self.points))


@dataclass(frozen=True)
class Uniform(KernelCrossover):
    """Each gene comes from the second parent with probability `swap`."""

    spaces = (Box, Strings)
    rate: Probability
    swap: Probability

    def call(self, space: Space) -> Call:
        return Call(_uniform, (self.rate, round(self.swap * COIN_SIDES)))


@dataclass(frozen=True)
class SimulatedBinary(KernelCrossover):
    """Deb and Agrawal's SBX, on half of the genes. A larger `eta` stays nearer a parent."""

    spaces = (Box,)
    rate: Probability
    eta: NonNegative

    def call(self, space: Box) -> Call:
        return Call(_sbx, (self.rate, _spreads(self.eta), bounds_of(space)))


@kernel
def first_parents(genomes: Genomes, rows: Indices, family: int) -> Genomes:
    children = np.empty((len(rows) // family, genomes.shape[1]), genomes.dtype)
    for i in range(len(children)):
        copy_row(children, i, genomes, rows[family * i])
    return children


@kernel
def _clones(genomes: Genomes, rows: Indices, stream: Stream) -> Genomes:
    return first_parents(genomes, rows, 1)


@kernel
def _n_point(genomes: Genomes, rows: Indices, stream: Stream, rate: float, points: int) -> Genomes:
    children, length = first_parents(genomes, rows, 2), genomes.shape[1]
    cuts = np.empty(points + 1, np.int64)
    taken = np.zeros(length, np.bool_)
    for i in range(len(children)):
        if uniform(stream) >= rate:
            continue
        # Floyd's sampling of different cuts, each put into its sorted place.
        for count in range(points):
            highest = length - points + count
            cut = 1 + below(stream, highest)
            cut = highest if taken[cut] else cut
            taken[cut] = True
            at = count
            while at > 0 and cuts[at - 1] > cut:
                cuts[at] = cuts[at - 1]
                at -= 1
            cuts[at] = cut
        cuts[points] = length
        for k in range(points):
            taken[cuts[k]] = False
            if k % 2 == 0:
                for j in range(np.uint64(cuts[k]), np.uint64(cuts[k + 1])):
                    children[i, j] = genomes[rows[2 * i + 1], j]
    return children


@kernel
def _uniform(genomes: Genomes, rows: Indices, stream: Stream, rate: float, swap: int) -> Genomes:
    children = first_parents(genomes, rows, 2)
    tosses = coins(stream, len(children), genomes.shape[1])
    for i in range(len(children)):
        if uniform(stream) < rate:
            mate = rows[2 * i + 1]
            for j in range(genomes.shape[1]):
                own, other = children[i, j], genomes[mate, j]
                children[i, j] = other if tosses[i, j] < swap else own
    return children


@helper
def _spread(u: float, eta: float) -> float:
    return float((2 * u if u <= 0.5 else 0.5 / (1 - u)) ** (1 / (eta + 1)))


@functools.lru_cache(maxsize=64)
def _spreads(eta: float) -> Spreads:
    return eta, np.array([_spread.py_func(k / _QUANTILES, eta) for k in range(_QUANTILES)])  # type: ignore[attr-defined]


@kernel
def _sbx(
    genomes: Floats, rows: Indices, stream: Stream, rate: float, table: Spreads, bounds: Bounds
) -> Floats:
    children, (eta, spreads), (low, high, _) = first_parents(genomes, rows, 2), table, bounds
    draws = half_words(stream, children.size).reshape(children.shape)
    for i in range(len(children)):
        if uniform(stream) >= rate:
            continue
        mate = genomes[rows[2 * i + 1]]
        for j in range(genomes.shape[1]):
            draw = np.int64(draws[i, j])
            u = (draw >> 2) * 2.0**-30
            k = int(u * _QUANTILES)
            # A power costs as much as the rest of a generation, so only the tails take one.
            if _TAIL <= k < _QUANTILES - _TAIL:
                spread = spreads[k] + (u * _QUANTILES - k) * (spreads[k + 1] - spreads[k])
            else:
                spread = _spread(u, eta)
            own, other = children[i, j], mate[j]
            gene = 0.5 * (own + other) + (draw % 2 - 0.5) * spread * (own - other)
            children[i, j] = min(max(own + (draw >> 1) % 2 * (gene - own), low[j]), high[j])
    return children
