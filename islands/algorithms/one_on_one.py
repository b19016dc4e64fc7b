"""Algorithms in which each row has one challenger, and gives way unless it is the better."""

from abc import abstractmethod
from typing import Any

from islands.algorithms.algorithm import Algorithm, Population
from islands.core.calls import Call, is_unchanged
from islands.core.jit import kernel
from islands.core.ordering import beats, copy_row
from islands.core.types import Genomes, Scores, Stream


class OneOnOne(Algorithm):
    @abstractmethod
    def call(self, population: Population, space: Any) -> Call:
        """A kernel of (genomes, scores, stream) that gives the challengers."""

    def survivors(self, population: int) -> int:
        return population

    def ask(self, population: Population, space: Any, stream: Stream) -> Genomes:
        asked: Genomes = self.call(population, space)(population.genomes, population.scores, stream)
        return asked

    def tell(self, population: Population, genomes: Genomes, scores: Scores) -> None:
        keep_better(population.genomes, population.scores, genomes, scores)

    def compiled(self, population: Population, space: Any) -> tuple[Call, Call] | None:
        if not is_unchanged(self, OneOnOne, "ask", "tell"):
            return None
        return self.call(population, space), Call(keep_better)


@kernel
def keep_better(genomes: Genomes, scores: Scores, trials: Genomes, trial_scores: Scores) -> None:
    for i in range(len(genomes)):
        if not beats(scores, i, trial_scores, i):
            copy_row(genomes, i, trials, i)
            copy_row(scores, i, trial_scores, i)
