from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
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

    def begin(self, state: State[Space]) -> None:
        state.memory["stream"] = words(state.stream, 4)  # `tell` draws the rivals

    def ask(self, state: State[Space]) -> Genomes:
        offspring = state.genomes.copy()
        self.mutation.mutate(offspring, state.space, state.stream)
        return offspring

    def tell(self, state: State[Space], batch: Evaluations) -> None:
        both = batch + state.population
        kept = _winners(both.scores, len(batch), self.q, state.memory["stream"])
        state.genomes, state.scores = both.genomes.take(kept, 0), both.scores.take(kept, 0)


@kernel
def _winners(scores: Scores, count: int, q: int, stream: Stream) -> Indices:
    """By fewest losses, and then by score, so that the best always stays."""
    losses, order = np.zeros((len(scores), 2)), ranked(scores, len(scores), False)
    for place, row in enumerate(order):
        losses[row, 1] = place
        for _ in range(q):
            losses[row, 0] += beats(scores, below(stream, len(scores)), scores, row)
    return ranked(losses, count, False)
