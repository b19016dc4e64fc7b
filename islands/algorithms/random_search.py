from dataclasses import dataclass

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.types import Genomes
from islands.spaces.space import Space


@dataclass(frozen=True)
class RandomSearch(Algorithm):
    """Single-step selection: every generation is a fresh sample."""

    several_objectives = True

    def survivors(self, population: int) -> int:
        return 0

    def ask(self, state: State[Space]) -> Genomes:
        return state.sample(len(state.genomes))

    def tell(self, state: State[Space], batch: Evaluations) -> None:
        state.population = batch
