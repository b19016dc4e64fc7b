from dataclasses import dataclass

import numpy as np

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.fronts import survivors
from islands.core.population import Population
from islands.core.types import Genomes, Indices
from islands.operators.operator import Crossover, Mutation, Selection
from islands.spaces.space import Space


@dataclass(frozen=True)
class NSGA2(Algorithm):
    """Parents and offspring compete by Pareto rank, and then by crowding distance."""

    one_objective, several_objectives = False, True
    selection: Selection
    crossover: Crossover
    mutation: Mutation

    def begin(self, state: State[Space]) -> None:
        _keep_best(state, state.population, len(state.scores))

    def ask(self, state: State[Space]) -> Genomes:
        count = len(state.genomes) * self.crossover.parents
        parents = self.selection.select(state.memory["merits"], count, state.stream)
        offspring = self.crossover.cross(state.genomes, parents, state.space, state.stream)
        self.mutation.mutate(offspring, state.space, state.stream)
        return offspring

    def tell(self, state: State[Space], batch: Evaluations) -> None:
        _keep_best(state, batch + state.population, len(state.scores))

    def admit(self, state: State[Space], migrants: Population, rows: Indices) -> None:
        staying = np.delete(np.arange(len(state.scores)), rows)
        _keep_best(state, migrants + state.population[staying], len(state.scores))


def _keep_best(state: State[Space], candidates: Population, count: int) -> None:
    kept, state.memory["merits"] = survivors(candidates.scores, count)
    state.genomes, state.scores = candidates.genomes.take(kept, 0), candidates.scores.take(kept, 0)
