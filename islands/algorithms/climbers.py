from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm, Population
from islands.core.jit import kernel
from islands.core.ordering import beats, copy_row, ranked
from islands.core.streams import numpy_generator
from islands.core.types import Count, Genomes, Indices, Scores, Stream
from islands.operators.operator import Crossover, Mutation
from islands.spaces.space import Space


@dataclass(frozen=True)
class Climbers(Algorithm):
    """A child competes only with its first parent, so that every row climbs a hill of its own.

    A row starts afresh after `patience` generations without a gain, unless it is the best.
    """

    crossover: Crossover
    mutation: Mutation
    patience: Count

    def begin(self, population: Population, space: Space, stream: Stream, horizon: int) -> None:
        population.memory["stalled"] = np.zeros(len(population.genomes), np.int64)

    def ask(self, population: Population, space: Space, stream: Stream) -> Genomes:
        count, stalled = len(population.genomes), population.memory["stalled"]
        families = numpy_generator(stream).integers(count, size=(count, self.crossover.parents))
        families[:, 0] = np.arange(count)
        children = self.crossover.cross(population.genomes, families.ravel(), space, stream)
        self.mutation.mutate(children, space, stream)
        stalled[ranked(population.scores, 1, False)] = 0
        if len(spent := np.flatnonzero(stalled >= self.patience)):
            children[spent] = space.sample(len(spent), stream)
        return children

    def tell(self, population: Population, genomes: Genomes, scores: Scores) -> None:
        stalled = population.memory["stalled"]
        _climb(population.genomes, population.scores, genomes, scores, stalled, self.patience)


@kernel
def _climb(
    genomes: Genomes,
    scores: Scores,
    children: Genomes,
    child_scores: Scores,
    stalled: Indices,
    patience: int,
) -> None:
    for i in range(len(genomes)):
        moves_on = stalled[i] >= patience or beats(child_scores, i, scores, i)
        stalled[i] = 0 if moves_on else stalled[i] + 1
        if moves_on or not beats(scores, i, child_scores, i):
            copy_row(genomes, i, children, i)
            copy_row(scores, i, child_scores, i)
