from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.jit import kernel
from islands.core.ordering import beats, copy_row, ranked
from islands.core.streams import numpy_generator
from islands.core.types import Count, Genomes, Indices, Scores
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

    def begin(self, state: State[Space]) -> None:
        state.memory["stalled"] = np.zeros(len(state.genomes), np.int64)

    def ask(self, state: State[Space]) -> Genomes:
        count, stalled = len(state.genomes), state.memory["stalled"]
        families = numpy_generator(state.stream).integers(
            count, size=(count, self.crossover.parents)
        )
        families[:, 0] = np.arange(count)
        children = self.crossover.cross(state.genomes, families.ravel(), state.space, state.stream)
        self.mutation.mutate(children, state.space, state.stream)
        stalled[ranked(state.scores, 1, False)] = 0
        if len(spent := np.flatnonzero(stalled >= self.patience)):
            children[spent] = state.sample(len(spent))
        return children

    def tell(self, state: State[Space], batch: Evaluations) -> None:
        stalled = state.memory["stalled"]
        _climb(state.genomes, state.scores, batch.genomes, batch.scores, stalled, self.patience)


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
