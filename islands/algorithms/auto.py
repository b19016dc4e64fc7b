"""The default search. It knows the space and the budget, and otherwise only the scores."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

from islands.algorithms.algorithm import Algorithm, Method
from islands.algorithms.allocation import BudgetAllocator
from islands.algorithms.cmaes.restarts import CMAES
from islands.algorithms.coordinate import Coordinate
from islands.algorithms.generational import Generational
from islands.algorithms.levenberg import Levenberg
from islands.algorithms.meta import Contest, Meta
from islands.algorithms.quasi_newton import QuasiNewton
from islands.algorithms.reallocation import Reallocation
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.types import Floats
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


class Portfolio(NamedTuple):
    members: list[Algorithm]
    """The islands take these in turn."""
    allocator: BudgetAllocator | None


@dataclass(frozen=True)
class Auto(Method):
    spaces = (Box, Strings, Permutation)
    reallocate: bool

    def check(self, space: Space, population: int) -> None:
        self.on_island(0, space, population).check(space, population)

    def allocator(self, space: Space) -> BudgetAllocator | None:
        allocator = portfolio_for(space, 1).allocator
        return None if isinstance(allocator, Reallocation) and not self.reallocate else allocator

    def on_island(self, index: int, space: Space, population: int) -> Algorithm:
        members = portfolio_for(space, population).members
        return members[index % len(members)]


@dataclass(frozen=True)
class _Member(Algorithm):
    """An algorithm with its claim on the budget. It has none if the budget is too small for it."""

    search: Algorithm
    claim: float
    least_horizon: int = 0

    @property
    def name(self) -> str:
        return self.search.name

    def begin(self, state: State[Box]) -> None:
        state.memory["claim"] = self.claim * (state.horizon >= self.least_horizon)
        self.search.begin(state)

    def ask(self, state: State[Box]) -> Floats:
        return self.search.ask(state)

    def tell(self, state: State[Box], batch: Evaluations) -> None:
        self.search.tell(state, batch)

    def metrics(self, state: State[Box]) -> dict[str, float]:
        return self.search.metrics(state)

    def priority(self, state: State[Box]) -> float:
        return float(state.memory["claim"]) * self.search.priority(state)


@functools.singledispatch
def portfolio_for(space: Space, population: int) -> Portfolio:
    """The searches for a kind of space. Each kind registers its own."""
    raise NotImplementedError(space.kind)


@portfolio_for.register
def _for_fits(space: Parameters, population: int) -> Portfolio:
    return Portfolio([Levenberg(patience=10)], None)


@portfolio_for.register
def _for_permutations(space: Permutation, population: int) -> Portfolio:
    members: list[Algorithm] = [
        Generational(Tournament(4), crossover(0.5), move(None, None), elitism=0)
        for crossover, move in _REORDERINGS
    ]
    return Portfolio(members, Reallocation())


@portfolio_for.register
def _for_strings(space: Strings, population: int) -> Portfolio:
    mutation = BitFlip(None) if isinstance(space, Bits) else Step(None, 2)
    return Portfolio([Meta(Tournament(4), Uniform(0.9, 0.5), mutation, elitism=1)], Contest())


@portfolio_for.register
def _for_reals(space: Box, population: int) -> Portfolio:
    n = space.length
    offspring = max(int(1.4 * (4 + int(3 * math.log(n)))), population // 2)
    # Slopes tell nothing of integers and choices, and a search along an axis tries them all.
    reals = float((space.grain(space.start_low) == 0).mean())
    cmaes = CMAES(0.2, offspring, growth=1.2, leap=5.5, small_share=0.35, diagonal=None)
    members: list[Algorithm] = [
        _Member(cmaes, 1.0),
        _Member(QuasiNewton(pairs=50, hop=False), 0.14 * reals),
        _Member(Coordinate(), 0.05 + 0.35 * (1 - reals)),
        _Member(QuasiNewton(pairs=50, hop=True), 0.35, HOPPING_HORIZON_PER_VARIABLE * n),
    ]
    return Portfolio(members, Reallocation())
