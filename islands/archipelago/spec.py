"""Everything that fixes a run's result."""

import functools
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from islands.algorithms.algorithm import Algorithm, Method
from islands.algorithms.allocation import BudgetAllocator
from islands.archipelago.known import KnownPoints
from islands.archipelago.migration import Migration
from islands.archipelago.topology import Topology
from islands.archives import archive_for
from islands.archives.archive import Archive
from islands.core.types import Genomes, Positive
from islands.problems.problem import Problem

UNLIMITED = 10**15
OPEN_HORIZON_PER_GENE = 10_000
Budget = Annotated[int, Ge(1), Le(UNLIMITED)]


@dataclass(frozen=True)
class Stop:
    """The run ends with the first of these that is met."""

    generations: Annotated[int, Ge(0), Le(UNLIMITED)] | None = None
    evaluations: Budget | None = None
    seconds: Positive | None = None
    target: float | None = None
    stagnation: Budget | None = None


@dataclass(frozen=True)
class IslandSpec:
    algorithm: Method
    population: int
    initial: Genomes | None = None
    """The user's starting points, which take the first rows of the first population."""
    known: KnownPoints | None = None


@dataclass(frozen=True)
class RunSpec:
    seed: int
    problem: Problem
    islands: tuple[IslandSpec, ...]
    topology: Topology
    migration: Migration
    stop: Stop
    allocator: BudgetAllocator | None = None
    kept_points: int = 0
    """How many evaluations are kept whole. Of the later ones, only improvements are."""

    @functools.cached_property
    def archive(self) -> type[Archive]:
        return archive_for(self.problem)

    @property
    def sign(self) -> float:
        """-1 if a larger `best_value` is better, and otherwise 1."""
        return self.archive.sign(self.problem)

    def algorithm_on(self, index: int) -> Algorithm:
        island = self.islands[index]
        return island.algorithm.on_island(index, self.problem.space, island.population)

    def batch_of(self, island: IslandSpec) -> int:
        """The evaluations in one of its generations."""
        return self.archive.batch_size(island.algorithm, island.population)

    def budget(self) -> int | None:
        """The evaluations that the limits on them and on generations allow."""
        limits = [self.stop.evaluations]
        if (generations := self.stop.generations) is not None:
            sizes = [(i.population, self.batch_of(i)) for i in self.islands]
            limits.append(sum(first + generations * batch for first, batch in sizes))
        return min(filter(None, limits), default=None)

    @functools.cached_property
    def horizon(self) -> int:
        """The evaluations that an island's schedules plan for."""
        budget = self.budget() or OPEN_HORIZON_PER_GENE * self.problem.space.length
        return max(budget // len(self.islands), 1)
