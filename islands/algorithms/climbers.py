from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.one_on_one import keep_better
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
        rng = numpy_generator(state.stream)
        families = rng.integers(count, size=(count, self.crossover.parents))
        families[:, 0] = np.arange(count)
        children = self.crossover.cross(state.genomes, families.ravel(), state.space, state.stream)
        self.mutation.mutate(children, state.space, state.stream)
        stalled[ranked(state.scores, 1, False)] = 0
        if len(spent := np.flatnonzero(stalled >= self.patience)):
            children[spent] = state.sample(len(spent))
        return children

    def tell(self, state: State[Space], batch: Evaluations) -> None:
        _count_stalls(state.scores, batch.scores, state.memory["stalled"], self.patience)
        keep_better(state.genomes, state.scores, batch.genomes, batch.scores)


@kernel
def _count_stalls(scores: Scores, child_scores: Scores, stalled: Indices, patience: int) -> None:
    for i in range(len(scores)):
        if stalled[i] >= patience:
            copy_row(scores, i, child_scores, i)  # a tie, which the child wins
            stalled[i] = 0
        else:
            stalled[i] = 0 if beats(child_scores, i, scores, i) else stalled[i] + 1
