from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

from islands.algorithms.allocation import BudgetAllocator
from islands.algorithms.state import State
from islands.core.calls import Call
from islands.core.evaluations import Evaluations
from islands.core.jit import kernel
from islands.core.ordering import copy_row
from islands.core.population import Population
from islands.core.rng import Rng
from islands.core.types import Genomes, Indices, Scores
from islands.operators.operator import Part

if TYPE_CHECKING:
    from islands.archipelago.migration import Migration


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
    """A search on one island. It holds settings only: all that changes is in the `State`.

    The island evaluates `first`, calls `begin`, and then alternates `ask` and `tell`.
    """

    @property
    def name(self) -> str:
        return type(self).__name__

    def on_island(self, index: int, space: Any, population: int) -> "Algorithm":
        return self

    def first(self, state: State[Any]) -> Genomes:
        """The first genomes to evaluate: by default a random population, with the user's points."""
        genomes = state.sample(state.size)
        if state.initial is not None:
            genomes[: len(state.initial)] = state.initial
        return genomes

    def tell_first(self, state: State[Any], batch: Evaluations) -> None:
        """Take the evaluations of `first`, before `begin`. By default they are the population."""
        state.population = batch

    def begin(self, state: State[Any]) -> None:
        """Set up `state.memory`. The first genomes are evaluated, and are `state.population`."""

    @abstractmethod
    def ask(self, state: State[Any]) -> Genomes:
        """The genomes to evaluate next: a new array with one or more rows, all in the space."""

    @abstractmethod
    def tell(self, state: State[Any], batch: Evaluations) -> None:
        """Update the state from what was asked, which comes in the same order."""

    def emigrants(self, state: State[Any]) -> Population:
        """Those from whom the migration policy picks the emigrants."""
        return state.population

    def places(
        self, state: State[Any], migrants: Population, policy: "Migration", rng: Rng
    ) -> Indices:
        """For each migrant, the row that it takes, or -1. By default the policy decides."""
        return policy.places(state.population, migrants, rng)

    def admit(self, state: State[Any], migrants: Population, rows: Indices) -> None:
        """Take in the migrants that were given places. By default they replace those rows."""
        _put(state.genomes, state.scores, migrants.genomes, migrants.scores, rows)

    def compiled(self, state: State[Any]) -> tuple[Call, Call] | None:
        """Kernels that do all that `ask` and `tell` do, if there are such.

        They take (genomes, scores, stream) and (genomes, scores, asked, their scores).
        """
        return None

    def uncounted_work(self, space: Any) -> str | None:
        """What it learns about the problem outside its evaluations. A verdict mentions it."""
        return None

    def metrics(self, state: State[Any]) -> dict[str, float]:
        """Numbers to record after every epoch, such as the settings that adapt."""
        return {}

    def priority(self, state: State[Any]) -> float:
        """How much of a shared budget the search deserves now, relative to other islands."""
        return 1.0


@kernel
def _put(genomes: Genomes, scores: Scores, new: Genomes, new_scores: Scores, rows: Indices) -> None:
    for i in range(len(rows)):
        copy_row(genomes, rows[i], new, i)
        copy_row(scores, rows[i], new_scores, i)
