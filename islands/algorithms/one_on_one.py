"""Algorithms in which each row has one challenger, and gives way unless it is the better."""

from abc import abstractmethod
from typing import Any

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.calls import Call, is_unchanged
from islands.core.evaluations import Evaluations
from islands.core.jit import kernel
from islands.core.ordering import beats, copy_row
from islands.core.types import Genomes, Scores


class OneOnOne(Algorithm):
    @abstractmethod
    def call(self, state: State[Any]) -> Call:
        """A kernel of (genomes, scores, stream) that gives the challengers."""

    def survivors(self, population: int) -> int:
        return population

    def ask(self, state: State[Any]) -> Genomes:
        asked: Genomes = self.call(state)(state.genomes, state.scores, state.stream)
        return asked

    def tell(self, state: State[Any], batch: Evaluations) -> None:
        keep_better(state.genomes, state.scores, batch.genomes, batch.scores)

    def compiled(self, state: State[Any]) -> tuple[Call, Call] | None:
        if not is_unchanged(self, OneOnOne, "ask", "tell"):
            return None
        return self.call(state), Call(keep_better)


@kernel
def keep_better(genomes: Genomes, scores: Scores, trials: Genomes, trial_scores: Scores) -> None:
    for i in range(len(genomes)):
        if not beats(scores, i, trial_scores, i):
            copy_row(genomes, i, trials, i)
            copy_row(scores, i, trial_scores, i)
