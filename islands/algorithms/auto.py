"""The default search. It knows the space and the budget, and otherwise only the scores."""

import math
from dataclasses import dataclass

from islands.algorithms.algorithm import Algorithm, Method, Population
from islands.algorithms.allocation import BudgetAllocator
from islands.algorithms.cmaes.restarts import CMAES
from islands.algorithms.coordinate import Coordinate
from islands.algorithms.generational import Generational
from islands.algorithms.levenberg import Levenberg
from islands.algorithms.meta import Contest, Meta
from islands.algorithms.quasi_newton import QuasiNewton
from islands.algorithms.reallocation import Reallocation
from islands.core.types import Floats, Scores, Stream
from islands.operators.crossover import Uniform
from islands.operators.mutation import BitFlip, Step
from islands.operators.permutations import Cycle, Insertion, Inversion, Order, PartiallyMapped, Swap
from islands.operators.selection import Tournament
from islands.spaces.box import Box
from islands.spaces.parameters import Parameters
from islands.spaces.permutations import Permutation
from islands.spaces.space import Space
from islands.spaces.strings import Bits, Strings

HOPPING_HORIZON_PER_VARIABLE = 500
_REORDERINGS = (Order, Inversion), (PartiallyMapped, Insertion), (Cycle, Swap)


@dataclass(frozen=True)
class Auto(Method):
    spaces = (Box, Strings, Permutation)
    reallocate: bool

    def check(self, space: Space, population: int) -> None:
        self.on_island(0, space, population).check(space, population)

    def allocator(self, space: Space) -> BudgetAllocator | None:
        if isinstance(space, Strings):
            return Contest()
        return Reallocation() if self.reallocate and not isinstance(space, Parameters) else None

    def on_island(self, index: int, space: Space, population: int) -> Algorithm:
        if isinstance(space, Parameters):
            return Levenberg(patience=10)
        if isinstance(space, Permutation):
            crossover, move = _REORDERINGS[index % len(_REORDERINGS)]
            return Generational(Tournament(4), crossover(0.5), move(None, None), elitism=0)
        if isinstance(space, Box):
            members = _portfolio(space, population)
            return members[index % len(members)]
        mutation = BitFlip(None) if isinstance(space, Bits) else Step(None, 2)
        return Meta(Tournament(4), Uniform(0.9, 0.5), mutation, elitism=1)


@dataclass(frozen=True)
class _Member(Algorithm):
    """An algorithm with its claim on the budget. It has none if the budget is too small for it."""

    search: Algorithm
    claim: float
    least_horizon: int = 0

    @property
    def name(self) -> str:
        return self.search.name

    def begin(self, population: Population, space: Box, stream: Stream, horizon: int) -> None:
        population.memory["claim"] = self.claim * (horizon >= self.least_horizon)
        self.search.begin(population, space, stream, horizon)

    def ask(self, population: Population, space: Box, stream: Stream) -> Floats:
        return self.search.ask(population, space, stream)

    def tell(self, population: Population, genomes: Floats, scores: Scores) -> None:
        self.search.tell(population, genomes, scores)

    def metrics(self, population: Population) -> dict[str, float]:
        return self.search.metrics(population)

    def priority(self, population: Population) -> float:
        return float(population.memory["claim"]) * self.search.priority(population)


def _portfolio(space: Box, population: int) -> list[Algorithm]:
    n = space.length
    offspring = max(int(1.4 * (4 + int(3 * math.log(n)))), population // 2)
    # Slopes tell nothing of integers and choices, and a search along an axis tries them all.
    reals = float((space.grain(space.start_low) == 0).mean())
    cmaes = CMAES(0.2, offspring, growth=1.2, leap=5.5, small_share=0.35, diagonal=None)
    return [
        _Member(cmaes, 1.0),
        _Member(QuasiNewton(pairs=50, hop=False), 0.14 * reals),
        _Member(Coordinate(), 0.05 + 0.35 * (1 - reals)),
        _Member(QuasiNewton(pairs=50, hop=True), 0.35, HOPPING_HORIZON_PER_VARIABLE * n),
    ]
