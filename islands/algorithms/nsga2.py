from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm, Population
from islands.core.fronts import survivors
from islands.core.types import Genomes, Indices, Scores, Stream
from islands.operators.operator import Crossover, Mutation, Selection
from islands.spaces.space import Space


@dataclass(frozen=True)
class NSGA2(Algorithm):
    """Parents and offspring compete by Pareto rank, and then by crowding distance."""

    one_objective, several_objectives = False, True
    selection: Selection
    crossover: Crossover
    mutation: Mutation

    def begin(self, population: Population, space: Space, stream: Stream, horizon: int) -> None:
        absorb(population, population.genomes[:0], population.scores[:0])

    def ask(self, population: Population, space: Space, stream: Stream) -> Genomes:
        count = len(population.genomes) * self.crossover.parents
        parents = self.selection.select(population.memory["merits"], count, stream)
        offspring = self.crossover.cross(population.genomes, parents, space, stream)
        self.mutation.mutate(offspring, space, stream)
        return offspring

    def tell(self, population: Population, genomes: Genomes, scores: Scores) -> None:
        absorb(population, genomes, scores)


def absorb(population: Population, genomes: Genomes, scores: Scores) -> Indices:
    """Let newcomers compete for the rows. Returns the rows kept, counting the newcomers first."""
    scores = np.concatenate((scores, population.scores))
    kept, population.memory["merits"] = survivors(scores, len(population.scores))
    population.genomes = np.concatenate((genomes, population.genomes)).take(kept, 0)
    population.scores = scores.take(kept, 0)
    return kept
