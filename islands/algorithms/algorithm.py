from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from islands.algorithms.allocation import BudgetAllocator
from islands.core.calls import Call
from islands.core.types import Genomes, Plain, Scores, Stream
from islands.operators.operator import Part


@dataclass
class Population:
    """An algorithm's whole state. Migrants leave from its rows, and arrive in them."""

    genomes: Genomes
    scores: Scores
    memory: Plain = field(default_factory=dict)
    """Whatever else the algorithm carries from one generation to the next."""


class Method(Part, ABC):
    """What `algorithm=` names: one algorithm for all islands, or a choice of one for each."""

    one_objective: ClassVar[bool] = True
    several_objectives: ClassVar[bool] = False
    dry_run_population: ClassVar[int | None] = None
    """Enough genomes to reach all of its kernels, if a whole population would take long."""

    def survivors(self, population: int) -> int | None:
        """How many of the best rows can outlive a generation. None if it keeps other scores too.

        Where values change, those rows are evaluated again in every generation.
        """
        return None

    def batch_size(self, population: int) -> int:
        """The evaluations that count as a generation. `ask` may give any number of genomes."""
        return population

    def allocator(self, space: Any) -> BudgetAllocator | None:
        """How the islands' work or settings change between epochs. By default they do not."""
        return None

    @abstractmethod
    def on_island(self, index: int, space: Any, population: int) -> "Algorithm": ...


class Algorithm(Method, ABC):
    """The island evaluates a random first population, and then alternates `ask` and `tell`."""

    @property
    def name(self) -> str:
        return type(self).__name__

    def on_island(self, index: int, space: Any, population: int) -> "Algorithm":
        return self

    def begin(self, population: Population, space: Any, stream: Stream, horizon: int) -> None:
        """Set up the memory. `horizon` is the evaluations that the island may expect."""

    @abstractmethod
    def ask(self, population: Population, space: Any, stream: Stream) -> Genomes:
        """The genomes to evaluate next, at least one, in a new array."""

    @abstractmethod
    def tell(self, population: Population, genomes: Genomes, scores: Scores) -> None:
        """Update the population from the scores of what was asked."""

    def compiled(self, population: Population, space: Any) -> tuple[Call, Call] | None:
        """Kernels that do all that `ask` and `tell` do, if there are such.

        They take (genomes, scores, stream) and (genomes, scores, asked, their scores).
        """
        return None

    def uncounted_work(self, space: Any) -> str | None:
        """What it learns about the problem outside its evaluations. A verdict mentions it."""
        return None

    def metrics(self, population: Population) -> dict[str, float]:
        """The settings that adapt, as they are now. They are recorded after every epoch."""
        return {}

    def priority(self, population: Population) -> float:
        """How much of a shared budget the search deserves now, relative to other islands."""
        return 1.0
