from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.algorithms.algorithm import Algorithm, Population
from islands.core.jit import kernel
from islands.core.ordering import beats, ranked
from islands.core.streams import below, words
from islands.core.types import Genomes, Indices, Scores, Stream
from islands.operators.operator import Mutation
from islands.spaces.space import Space


@dataclass(frozen=True)
class EvolutionaryProgramming(Algorithm):
    """Fogel's: each parent has one mutant. All meet `q` rivals, and those with most wins stay."""

    mutation: Mutation
    q: Annotated[int, Ge(1), Le(10**4)]

    def survivors(self, population: int) -> int:
        return population

    def begin(self, population: Population, space: Space, stream: Stream, horizon: int) -> None:
        population.memory["stream"] = words(stream, 4)  # `tell` draws the rivals

    def ask(self, population: Population, space: Space, stream: Stream) -> Genomes:
        offspring = population.genomes.copy()
        self.mutation.mutate(offspring, space, stream)
        return offspring

    def tell(self, population: Population, genomes: Genomes, scores: Scores) -> None:
        scores = np.concatenate((scores, population.scores))
        kept = _winners(scores, len(genomes), self.q, population.memory["stream"])
        population.genomes = np.concatenate((genomes, population.genomes)).take(kept, 0)
        population.scores = scores.take(kept, 0)


@kernel
def _winners(scores: Scores, count: int, q: int, stream: Stream) -> Indices:
    """By fewest losses, and then by score, so that the best always stays."""
    losses, order = np.zeros((len(scores), 2)), ranked(scores, len(scores), False)
    for place in range(len(order)):
        losses[order[place], 1] = place
        for _ in range(q):
            losses[order[place], 0] += beats(
                scores, below(stream, len(scores)), scores, order[place]
            )
    return ranked(losses, count, False)
