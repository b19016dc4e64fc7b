from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.calls import Call, is_unchanged
from islands.core.evaluations import Evaluations
from islands.core.jit import kernel
from islands.core.ordering import copy_row, ranked
from islands.core.streams import spawn
from islands.core.types import CountOrZero, Genomes, Scores, Stream
from islands.errors import BadInput
from islands.operators.operator import (
    Crossover,
    KernelCrossover,
    KernelMutation,
    KernelSelection,
    Mutation,
    Selection,
)
from islands.spaces.space import Space


@dataclass(frozen=True)
class Generational(Algorithm):
    """The best `elitism` genomes survive, and offspring replace the rest."""

    selection: Selection
    crossover: Crossover
    mutation: Mutation
    elitism: CountOrZero

    def check(self, space: Space, population: int) -> None:
        if self.elitism >= population:
            raise BadInput(
                f"algorithm.elitism={self.elitism} leaves no room for offspring in "
                f"population={population}."
            )

    def survivors(self, population: int) -> int:
        return self.elitism

    def batch_size(self, population: int) -> int:
        return population - self.elitism

    def ask(self, state: State[Space]) -> Genomes:
        return self.breed(state, self.mutation)

    def breed(self, state: State[Space], mutation: Mutation) -> Genomes:
        count = self.batch_size(len(state.genomes)) * self.crossover.parents
        parents = self.selection.select(state.scores, count, state.stream)
        offspring = self.crossover.cross(state.genomes, parents, state.space, state.stream)
        mutation.mutate(offspring, state.space, state.stream)
        return offspring

    def tell(self, state: State[Space], batch: Evaluations) -> None:
        offspring = batch.genomes, batch.scores
        replace_all_but_elite(state.genomes, state.scores, *offspring, self.elitism)

    def compiled(self, state: State[Space]) -> tuple[Call, Call] | None:
        selection, crossover, mutation = self.selection, self.crossover, self.mutation
        if not (
            is_unchanged(self, Generational, "ask", "breed", "tell")
            and isinstance(selection, KernelSelection)
            and isinstance(crossover, KernelCrossover)
            and isinstance(mutation, KernelMutation)
            and is_unchanged(selection, KernelSelection, "select")
            and is_unchanged(crossover, KernelCrossover, "cross")
            and is_unchanged(mutation, KernelMutation, "mutate")
        ):
            return None
        genomes, stream, rows = state.genomes, spawn(0), np.zeros(1, np.int64)
        count = self.batch_size(len(genomes)) * crossover.parents
        plan = (
            count,  # first, since numba warns of a tuple that starts with a function
            *selection.call(len(genomes)).by_address(state.scores, count, stream),
            *crossover.call(state.space).by_address(genomes, rows, stream),
            *mutation.call(state.space).by_address(genomes, stream),
        )
        return Call(_breed, (plan,)), Call(replace_all_but_elite, (self.elitism,))


@kernel
def _breed(genomes: Genomes, scores: Scores, stream: Stream, plan: tuple[Any, ...]) -> Genomes:
    count, select, selection, cross, crossover, mutate, mutation = plan
    parents = select(scores, count, stream, *selection)
    offspring: Genomes = cross(genomes, parents, stream, *crossover)
    mutate(offspring, stream, *mutation)
    return offspring


@kernel
def replace_all_but_elite(
    genomes: Genomes, scores: Scores, offspring: Genomes, offspring_scores: Scores, elitism: int
) -> None:
    # The elite take the first rows, so that a parent wins a tie with its offspring.
    elite = ranked(scores, elitism, False)
    kept = np.empty((elitism, genomes.shape[1]), genomes.dtype)
    kept_scores = np.empty((elitism, scores.shape[1]))
    for row in range(elitism):
        copy_row(kept, row, genomes, elite[row])
        copy_row(kept_scores, row, scores, elite[row])
    for row in range(elitism):
        copy_row(genomes, row, kept, row)
        copy_row(scores, row, kept_scores, row)
    for row in range(len(offspring)):
        copy_row(genomes, elitism + row, offspring, row)
        copy_row(scores, elitism + row, offspring_scores, row)
