"""Meiosis, and the mutations of genes and of whole chromosomes."""

from dataclasses import dataclass

import numpy as np

from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.padded import filled, splice
from islands.core.streams import below, sites, uniform
from islands.core.types import Count, Genomes, Indices, Probability, Stream
from islands.errors import BadInput
from islands.gallery.chromosomes.space import Chromosomes, parts_of
from islands.operators.mutation import PerGene
from islands.operators.operator import Hyperparameter, KernelCrossover

INVERSION, DELETION, DUPLICATION = range(3)
Shape = tuple[int, int, int]
Point = tuple[float, int, bool]
"""A point mutation's rate and radius, and whether there are marks to mutate."""
Chances = tuple[float, float, float, float]


@dataclass(frozen=True)
class Meiosis(KernelCrossover):
    """Each parent gives half of the sets. With chance `rate`, a strand crosses with a homologue.

    A haploid parent has no homologue, so its strand crosses with the other parent's.
    """

    spaces = (Chromosomes,)
    rate: Probability

    def call(self, space: Chromosomes) -> Call:
        return Call(_meiosis, (self.rate, space.shape))


@dataclass(frozen=True)
class Chromosomal(PerGene):
    """`rate` is each gene's chance of another allele, at most `radius` away in the alphabet.

    The other rates are per strand. A translocation swaps the ends of two different chromosomes.
    """

    spaces = (Chromosomes,)
    radius: Count | None
    inversion: Probability
    deletion: Probability
    duplication: Probability
    translocation: Probability

    def check(self, space: Chromosomes, population: int) -> None:
        if self.translocation and space.karyotype.chromosomes == 1:
            raise BadInput("mutation.translocation needs two or more chromosomes in a set.")

    def hyperparameters(self, space: Chromosomes) -> dict[str, Hyperparameter]:
        return super().hyperparameters(space.letters)

    def call(self, space: Chromosomes) -> Call:
        point = self.gene_rate(space.letters), self.radius or space.alleles, space.has_marks
        chances = self.inversion, self.deletion, self.duplication, self.translocation
        return Call(_mutate, (point, tuple(map(float, chances)), space.alleles, space.shape))


@kernel
def _meiosis(genomes: Genomes, rows: Indices, stream: Stream, rate: float, shape: Shape) -> Genomes:
    ploidy, chromosomes, room = shape
    parents = genomes.reshape(len(genomes), ploidy, chromosomes, room)
    children = np.empty((len(rows) // 2, ploidy, chromosomes, room), genomes.dtype)
    for i in range(len(children)):
        for chromosome in range(chromosomes):
            turn = below(stream, ploidy), below(stream, ploidy)
            for copy in range(ploidy):
                # A parent's strands are taken in turn, so that a gamete repeats none.
                parent, own = rows[2 * i + copy % 2], (turn[copy % 2] + copy // 2) % ploidy
                other = (own + 1 + below(stream, ploidy - 1)) % ploidy
                first = parents[parent, own, chromosome]
                second = parents[parent if ploidy > 1 else rows[2 * i + 1], other, chromosome]
                shared, cut = min(filled(first), filled(second)), room
                if shared > 1 and uniform(stream) < rate:
                    cut = 1 + below(stream, shared - 1)
                for k in range(room):
                    children[i, copy, chromosome, k] = first[k] if k < cut else second[k]
    return children.reshape(len(children), genomes.shape[1])


@helper
def _random_segment(count: int, stream: Stream) -> tuple[int, int]:
    a, b = below(stream, count), below(stream, count)
    return min(a, b), min(max(a, b) + 1, count)


@kernel
def _mutate(
    genomes: Genomes, stream: Stream, point: Point, chances: Chances, alleles: int, shape: Shape
) -> None:
    rate, radius, has_marks = point
    genes, strands, chromosomes = genomes.reshape(-1), genomes.reshape(-1, shape[2]), shape[1]
    for site in sites(stream, len(genes), rate):
        if genes[site]:
            old = parts_of(genes[site], alleles)[1]
            low, high = max(old - radius, 0), min(old + radius, alleles - 1)
            new = low + below(stream, high - low)
            genes[site] += 2 * (new + (new >= old) - old)
    for site in sites(stream, len(genes), rate * has_marks):
        if genes[site]:
            genes[site] += 1 - 2 * parts_of(genes[site], alleles)[2]
    for kind in range(len(chances)):
        for row in sites(stream, len(strands), chances[kind]):
            strand, count = strands[row], filled(strands[row])
            start, stop = _random_segment(count, stream)
            if kind == INVERSION:
                splice(strand, count, start, stop, strand[start:stop][::-1].copy())
            elif kind == DELETION:
                splice(strand, count, start, stop, strand[:0])
            elif kind == DUPLICATION:
                splice(strand, count, stop, stop, strand[start:stop].copy())
            else:
                place = row % chromosomes
                partner = (place + 1 + below(stream, chromosomes - 1)) % chromosomes
                other = strands[row - place + partner]
                end, tail = filled(other), strand[start:count].copy()
                cut = below(stream, end)
                fits = cut + len(tail) <= len(other)
                if fits and splice(strand, count, start, count, other[cut:end]):
                    splice(other, end, cut, end, tail)
