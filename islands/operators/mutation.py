"""Mutations. `rate` is each gene's chance of changing; None means one gene of a genome."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.streams import below, distinct, normal, sites, uniform
from islands.core.types import CountOrZero, Floats, Genomes, NonNegative, Probability, Stream
from islands.operators.operator import Hyperparameter, KernelMutation
from islands.spaces.bounds import Bounds, bounds_of
from islands.spaces.box import Box
from islands.spaces.space import Space
from islands.spaces.strings import Bits, Strings

DEFAULT_RADIUS_SHARE = 0.02


@dataclass(frozen=True)
class PerGene(KernelMutation):
    rate: Probability | None

    def gene_rate(self, space: Space) -> float:
        return 1 / space.length if self.rate is None else self.rate

    def hyperparameters(self, space: Any) -> dict[str, Hyperparameter]:
        one_gene = 1 / space.length
        return {"rate": Hyperparameter(self.rate or one_gene, one_gene / 2, 1.0)}


@dataclass(frozen=True)
class Step(PerGene):
    """Move by a uniform integer in [-radius, radius], zero included, and clamp."""

    spaces = (Strings,)
    radius: CountOrZero

    def hyperparameters(self, space: Strings) -> dict[str, Hyperparameter]:
        widest = max(int(space.high) - int(space.low), 1)
        return super().hyperparameters(space) | {"radius": Hyperparameter(self.radius, 1, widest)}

    def call(self, space: Strings) -> Call:
        return Call(_step, (self.gene_rate(space), self.radius, space.low, space.high))


@dataclass(frozen=True)
class BitFlip(PerGene):
    spaces = (Bits,)

    def call(self, space: Bits) -> Call:
        return Call(_flip, (self.gene_rate(space),))


@dataclass(frozen=True)
class Gaussian(PerGene):
    """Add normal noise of deviation `radius`: by default, a fiftieth of each variable's range.

    With `exact`, each variable changes in exactly round(rate * genomes) of the genomes.
    """

    spaces = (Box,)
    radius: NonNegative | None
    exact: bool

    def hyperparameters(self, space: Box) -> dict[str, Hyperparameter]:
        widest = float(space.width.max())
        radius = self.radius or DEFAULT_RADIUS_SHARE * widest
        tunable = Hyperparameter(radius, 1e-16 * widest, widest)
        return super().hyperparameters(space) | {"radius": tunable}

    def call(self, space: Box) -> Call:
        if self.radius is None:
            deviations = DEFAULT_RADIUS_SHARE * space.width
        else:
            deviations = np.full(space.length, float(self.radius))
        return Call(_add_noise, (self.gene_rate(space), self.exact, deviations, bounds_of(space)))


@dataclass(frozen=True)
class Polynomial(PerGene):
    """Deb's polynomial mutation. A larger `eta` makes smaller moves."""

    spaces = (Box,)
    eta: NonNegative

    def call(self, space: Box) -> Call:
        return Call(_polynomial, (self.gene_rate(space), self.eta, bounds_of(space)))


@kernel
def _step(genomes: Genomes, stream: Stream, rate: float, radius: int, low: int, high: int) -> None:
    genes = genomes.reshape(-1)
    for site in sites(stream, len(genes), rate):
        moved = np.int64(genes[site]) + below(stream, 2 * radius + 1) - radius
        genes[site] = low if moved < low else high if moved > high else moved


@kernel
def _flip(genomes: Genomes, stream: Stream, rate: float) -> None:
    genes = genomes.reshape(-1)
    for site in sites(stream, len(genes), rate):
        genes[site] ^= 1


@kernel
def _add_noise(
    genomes: Floats, stream: Stream, rate: float, exact: bool, deviations: Floats, bounds: Bounds
) -> None:
    (count, length), (low, high, _) = genomes.shape, bounds
    if exact:
        each = round(rate * count)
        hits = np.empty(length * each, np.int64)
        for j in range(length):
            for k, row in enumerate(distinct(stream, count, each)):
                hits[j * each + k] = row * length + j
    else:
        hits = sites(stream, genomes.size, rate)
    for site in hits:
        i, j = divmod(site, genomes.shape[1])
        genomes[i, j] = min(max(genomes[i, j] + deviations[j] * normal(stream), low[j]), high[j])


@kernel
def _polynomial(genomes: Floats, stream: Stream, rate: float, eta: float, bounds: Bounds) -> None:
    low, high, width = bounds
    for site in sites(stream, genomes.size, rate):
        i, j = divmod(site, genomes.shape[1])
        gene, u = genomes[i, j], uniform(stream)
        if width[j] == 0:
            continue
        down = u < 0.5
        u = u if down else 1 - u
        room = min((gene - low[j] if down else high[j] - gene) / width[j], 1.0)
        move = 1 - (2 * u + (1 - 2 * u) * (1 - room) ** (eta + 1)) ** (1 / (eta + 1))
        gene += (-move if down else move) * width[j]
        genomes[i, j] = min(max(gene, low[j]), high[j])
