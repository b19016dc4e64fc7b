from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from islands.algorithms.algorithm import Algorithm, Population
from islands.core.jit import helper, kernel
from islands.core.ordering import beats, copy_row
from islands.core.streams import COIN_SIDES, below, coins
from islands.core.types import Floats, Probability, Scores, Stream
from islands.errors import BadInput
from islands.spaces.box import Box


@dataclass(frozen=True)
class DifferentialEvolution(Algorithm):
    """Storn and Price's DE/rand/1/bin."""

    spaces = (Box,)
    F: Annotated[float, Gt(0), Le(2)]
    CR: Probability

    def check(self, space: Box, population: int) -> None:
        if population < 4:
            raise BadInput(f"algorithm=de needs a population of at least 4, not {population}.")

    def ask(self, population: Population, space: Box, stream: Stream) -> Floats:
        return _trials(population.genomes, self.F, self.CR, space.low, space.high, stream)

    def tell(self, population: Population, genomes: Floats, scores: Scores) -> None:
        keep_better(population.genomes, population.scores, genomes, scores)


@helper
def another(stream: Stream, count: int, not_a: int, not_b: int, not_c: int) -> int:
    while True:
        row = below(stream, count)
        if (row != not_a) & (row != not_b) & (row != not_c):
            return row


@helper
def pulled_inside(gene: float, parent: float, low: float, high: float) -> float:
    """Past a bound, go halfway from the parent to it: clamping piles genomes on the edge."""
    inside = low if gene < low else gene
    inside = high if inside > high else inside
    return gene if inside == gene else 0.5 * (parent + inside)


@kernel
def _trials(
    genomes: Floats, weight: float, rate: float, low: Floats, high: Floats, stream: Stream
) -> Floats:
    count, length = genomes.shape
    trials = np.empty((count, length))
    tosses = coins(stream, count, length)
    threshold = max(round(rate * COIN_SIDES), 1)
    for i in range(count):
        tosses[i, below(stream, length)] = 0  # at least one gene comes from the mutant
    for i in range(count):
        base = another(stream, count, i, i, i)
        plus = another(stream, count, i, base, base)
        minus = another(stream, count, i, base, plus)
        for j in range(length):
            own = genomes[i, j]
            gene = genomes[base, j] + weight * (genomes[plus, j] - genomes[minus, j])
            gene = pulled_inside(gene, own, low[j], high[j])
            trials[i, j] = gene if tosses[i, j] < threshold else own
    return trials


@kernel
def keep_better(genomes: Floats, scores: Scores, trials: Floats, trial_scores: Scores) -> None:
    for i in range(len(genomes)):
        if not beats(scores, i, trial_scores, i):
            copy_row(genomes, i, trials, i)
            copy_row(scores, i, trial_scores, i)
