"""The best genome so far. Other meanings of "best" override parts of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

from islands.algorithms.algorithm import Algorithm, Method
from islands.archives.report import IslandStatus, Report
from islands.core.population import Population
from islands.core.types import Columns, Genomes, Plain, Score, Scores
from islands.errors import BadInput
from islands.problems.problem import NewFigure, Problem

if TYPE_CHECKING:
    from islands.archipelago.spec import RunSpec

NOTHING: Score = (math.inf, -math.inf)
"""Better than every failure, and worse than every success."""


@dataclass
class Archive:
    """The class methods are used on the islands. A run has one instance, whose fields are saved."""

    measure: ClassVar[str] = "value"
    """What `best_value` is."""
    forgets: ClassVar[bool] = False
    """Whether an island's best lasts only for its generation."""
    counts_migrants: ClassVar[bool] = True
    """Whether a migrant can become an island's best with the score that it brings."""

    best: Score = NOTHING
    best_generation: int = 0
    best_genome: Genomes | None = None

    @classmethod
    def new(cls, spec: "RunSpec") -> Self:
        return cls()

    @classmethod
    def sign(cls, problem: Problem) -> float:
        """-1 if a larger `best_value` is better, and otherwise 1."""
        return problem.sign

    @classmethod
    def check_algorithm(cls, method: Method, population: int, name: str, problem: str) -> None:
        """Raise `BadInput` if the algorithm cannot work with this meaning of "best"."""
        if not method.one_objective:
            raise BadInput(f"{name} works on several objectives, but {problem} has one.")

    @classmethod
    def check_run(cls, spec: "RunSpec") -> None:
        """The same for the topology, the migration and the limits."""

    @classmethod
    def adapted(cls, algorithm: Algorithm) -> Algorithm:
        """The algorithm as an island runs it."""
        return algorithm

    @classmethod
    def batch_size(cls, method: Method, population: int) -> int:
        """The evaluations in a generation of the adapted algorithm."""
        return method.batch_size(population)

    @classmethod
    def elites(
        cls, population: Callable[[], Population], epoch: int
    ) -> tuple[Genomes, Scores] | None:
        """What an island reports of its population, beyond its best."""
        return None

    def merge(self, reports: list[Report]) -> list[Report]:
        """Take in an epoch. Returns its reports as the history should show them."""
        leader = min(reports, key=lambda report: (report.best, report.best_generation))
        if leader.best < self.best:
            self.best, self.best_generation = leader.best, leader.best_generation
            self.best_genome = leader.best_genome
        return reports

    def achievement(self) -> tuple[Score, int]:
        """The score and the generation by which the target and stagnation are judged."""
        return self.best, self.best_generation

    def improvements(self, gains: Columns, history: Columns, sign: float) -> Columns:
        """The rows of the run's curve, from the evaluations that beat all before them."""
        return gains

    def snapshot(self) -> dict[str, Columns]:
        """Rows for tables of its own. It is asked at growing intervals, and at the end."""
        return {}

    def statuses(self, own: list[IslandStatus]) -> list[IslandStatus]:
        """The islands' statuses as they should be shown."""
        return own

    def describe(self, problem: Problem) -> Plain:
        """Further fields of the result."""
        return {}

    def draw(self, new_figure: NewFigure) -> None:
        """Pictures of its own."""
