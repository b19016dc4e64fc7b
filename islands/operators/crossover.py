"""Crossovers. With probability `rate` a child mixes two parents; otherwise it copies the first."""

from dataclasses import dataclass

import numpy as np

from islands.core.jit import kernel
from islands.core.streams import COIN_SIDES, below, coins, uniform
from islands.core.types import Count, Floats, Genomes, Indices, NonNegative, Probability, Stream
from islands.errors import BadInput
from islands.operators.operator import Crossover
from islands.spaces.box import Box
from islands.spaces.space import Space
from islands.spaces.strings import Strings


@dataclass(frozen=True)
class Clone(Crossover):
    parents = 1

    def cross(self, genomes: Genomes, rows: Indices, space: Space, stream: Stream) -> Genomes:
        return genomes.take(rows, axis=0)


@dataclass(frozen=True)
class NPoint(Crossover):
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

    def cross(self, genomes: Genomes, rows: Indices, space: Space, stream: Stream) -> Genomes:
        children = genomes.take(rows[::2], axis=0)
        _n_point(children, genomes, rows, self.rate, self.points, stream)
        return children


@dataclass(frozen=True)
class Uniform(Crossover):
    """Each gene comes from the second parent with probability `swap`."""

    spaces = (Box, Strings)
    rate: Probability
    swap: Probability

    def cross(self, genomes: Genomes, rows: Indices, space: Space, stream: Stream) -> Genomes:
        children = genomes.take(rows[::2], axis=0)
        _uniform(children, genomes, rows, self.rate, round(self.swap * COIN_SIDES), stream)
        return children


@dataclass(frozen=True)
class SimulatedBinary(Crossover):
    """Deb and Agrawal's SBX, on half of the genes. A larger `eta` stays nearer a parent."""

    spaces = (Box,)
    rate: Probability
    eta: NonNegative

    def cross(self, genomes: Floats, rows: Indices, space: Box, stream: Stream) -> Floats:
        children = genomes.take(rows[::2], axis=0)
        _sbx(children, genomes, rows, self.rate, self.eta, space.low, space.high, stream)
        return children


@kernel
def _n_point(
    children: Genomes, genomes: Genomes, rows: Indices, rate: float, points: int, stream: Stream
) -> None:
    length = genomes.shape[1]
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


@kernel
def _uniform(
    children: Genomes, genomes: Genomes, rows: Indices, rate: float, swap: int, stream: Stream
) -> None:
    tosses = coins(stream, len(children), genomes.shape[1])
    for i in range(len(children)):
        if uniform(stream) < rate:
            mate = rows[2 * i + 1]
            for j in range(genomes.shape[1]):
                own, other = children[i, j], genomes[mate, j]
                children[i, j] = other if tosses[i, j] < swap else own


@kernel
def _sbx(
    children: Floats,
    genomes: Floats,
    rows: Indices,
    rate: float,
    eta: float,
    low: Floats,
    high: Floats,
    stream: Stream,
) -> None:
    tosses = coins(stream, len(children), genomes.shape[1])
    for i in range(len(children)):
        if uniform(stream) >= rate:
            continue
        for j in range(genomes.shape[1]):
            if tosses[i, j] & 1:
                own, other = children[i, j], genomes[rows[2 * i + 1], j]
                u = uniform(stream)
                spread = (2 * u if u <= 0.5 else 0.5 / (1 - u)) ** (1 / (eta + 1))
                side = 0.5 if tosses[i, j] & 2 else -0.5
                gene = 0.5 * (own + other) + side * spread * (own - other)
                children[i, j] = min(max(gene, low[j]), high[j])
