"""Crossovers and mutations that keep a genome a permutation."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.streams import below, sites, uniform
from islands.core.types import Count, Genomes, Indices, Probability, Stream
from islands.operators.crossover import first_parents
from islands.operators.mutation import PerGene
from islands.operators.operator import Hyperparameter, KernelCrossover
from islands.spaces.permutations import Permutation

_ORDER, _MAPPED, _CYCLE = range(3)
_SWAP, _INSERTION, _INVERSION = range(3)


@dataclass(frozen=True)
class _Mixing(KernelCrossover):
    spaces = (Permutation,)
    kind: ClassVar[int]
    rate: Probability

    def call(self, space: Permutation) -> Call:
        return Call(_mix, (self.rate, self.kind))


class Order(_Mixing):
    """Davis's OX: a stretch of the first parent, and the rest in the order of the second."""

    kind = _ORDER


class PartiallyMapped(_Mixing):
    """Goldberg and Lingle's PMX: a stretch of the second parent, swapped into the first."""

    kind = _MAPPED


class Cycle(_Mixing):
    """Oliver, Smith and Holland's CX: every item keeps the place that it has in one parent."""

    kind = _CYCLE


@dataclass(frozen=True)
class _Move(PerGene):
    """Each place starts a move with chance `rate`, to another at most `radius` away."""

    spaces = (Permutation,)
    kind: ClassVar[int]
    radius: Count | None

    def hyperparameters(self, space: Permutation) -> dict[str, Hyperparameter]:
        radius = Hyperparameter(self.radius or space.high, 1, space.high)
        return super().hyperparameters(space) | {"radius": radius}

    def call(self, space: Permutation) -> Call:
        return Call(_move, (self.gene_rate(space), self.radius or space.high, self.kind))


class Swap(_Move):
    kind = _SWAP


class Insertion(_Move):
    kind = _INSERTION


class Inversion(_Move):
    kind = _INVERSION


@helper
def _order(child: Genomes, mate: Genomes, places: Indices, start: int, stop: int) -> None:
    place = stop
    for k in range(stop, stop + len(child)):
        item = mate[k % len(child)]
        if not start <= places[item] < stop:
            child[place % len(child)] = item
            place += 1


@helper
def _mapped(child: Genomes, mate: Genomes, places: Indices, start: int, stop: int) -> None:
    for place in range(start, stop):
        other, displaced = places[mate[place]], child[place]
        child[other], child[place] = displaced, mate[place]
        places[displaced] = other


@helper
def _cycles(child: Genomes, mate: Genomes, places: Indices, stream: Stream) -> None:
    for start in range(len(child)):
        place, is_mates = start, uniform(stream) < 0.5
        while places[mate[place]] >= 0:
            following, places[mate[place]] = places[mate[place]], -1
            child[place] = mate[place] if is_mates else child[place]
            place = following


@kernel
def _mix(genomes: Genomes, rows: Indices, stream: Stream, rate: float, kind: int) -> Genomes:
    children, length = first_parents(genomes, rows, 2), genomes.shape[1]
    places = np.empty(length, np.int64)
    for i in range(len(children)):
        if uniform(stream) >= rate:
            continue
        child, mate = children[i], genomes[rows[2 * i + 1]]
        for place in range(length):
            places[child[place]] = place
        a, b = below(stream, length), below(stream, length)
        if kind == _ORDER:
            _order(child, mate, places, min(a, b), max(a, b) + 1)
        elif kind == _MAPPED:
            _mapped(child, mate, places, min(a, b), max(a, b) + 1)
        else:
            _cycles(child, mate, places, stream)
    return children


@kernel
def _move(genomes: Genomes, stream: Stream, rate: float, radius: int, kind: int) -> None:
    for site in sites(stream, genomes.size, rate):
        row, a = divmod(site, genomes.shape[1])
        genome = genomes[row]
        low, high = max(a - radius, 0), min(a + radius, len(genome) - 1)
        b = low + below(stream, high - low)
        b += b >= a
        step = 1 if b > a else -1
        if kind == _INSERTION:
            for place in range(a, b, step):
                genome[place], genome[place + step] = genome[place + step], genome[place]
        else:
            for k in range(1 if kind == _SWAP else (abs(b - a) + 1) // 2):
                near, far = a + step * k, b - step * k
                genome[near], genome[far] = genome[far], genome[near]
