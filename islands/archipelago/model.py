"""Everything that fixes a run's result."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from islands.algorithms.algorithm import Algorithm
from islands.archipelago.migration import Migration
from islands.archipelago.topology import Topology
from islands.core.types import Genomes, Positive
from islands.problems.problem import Problem

UNLIMITED = 10**15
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
class IslandModel:
    algorithm: Algorithm
    population: int
    initial: Genomes | None = None
    """Known genomes, which take the first rows of the first population."""


@dataclass(frozen=True)
class Model:
    seed: int
    problem: Problem
    islands: tuple[IslandModel, ...]
    topology: Topology
    migration: Migration
    stop: Stop

    def budget(self) -> int | None:
        """The evaluations that the limits on them and on generations allow."""
        limits = [self.stop.evaluations]
        if (generations := self.stop.generations) is not None:
            sizes = [(i.population, i.algorithm.batch_size(i.population)) for i in self.islands]
            limits.append(sum(first + generations * batch for first, batch in sizes))
        return min(filter(None, limits), default=None)
