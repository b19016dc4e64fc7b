"""Running an algorithm or operators of the user's, with a check of all that they return."""

import contextlib
import functools
import pickle
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.own_code import is_built_in
from islands.core.population import Population
from islands.core.rng import Rng
from islands.core.types import Genomes, Indices
from islands.errors import BadInput
from islands.operators.operator import Part

if TYPE_CHECKING:
    from islands.archipelago.migration import Migration

USE_MEMORY = "Keep all that changes in state.memory, and draw random numbers from state.rng."


def own_parts(algorithm: object) -> list[object]:
    """The algorithm and those of its operators that are not this package's."""
    parts = [algorithm, *(part for part in vars(algorithm).values() if isinstance(part, Part))]
    return [part for part in parts if not is_built_in(type(part))]


class Unchanging:
    """Notices if an object changes its attributes, which no checkpoint holds."""

    def __init__(self, part: object) -> None:
        self._part, self._first = part, _attributes(part)

    def check(self) -> None:
        now = _attributes(self._part)
        for name in sorted(n for n in now | self._first if now.get(n) != self._first.get(n)):
            advice = USE_MEMORY if isinstance(self._part, Algorithm) else "It holds settings only."
            raise BadInput(
                f"{type(self._part).__name__} changes self.{name} during the run. A checkpoint "
                f"would miss that, and islands would share it. {advice}"
            )


@dataclass
class Checked(Algorithm):
    search: Algorithm
    example: Genomes
    """A row of the space."""

    def __post_init__(self) -> None:
        self._culprit = " or ".join(type(part).__name__ for part in own_parts(self.search))

    def first(self, state: State[Any]) -> Genomes:
        return self._genomes("first", self.search.first(state), state)

    def tell_first(self, state: State[Any], batch: Evaluations) -> None:
        self.search.tell_first(state, _own_copy(batch))

    def begin(self, state: State[Any]) -> None:
        self.search.begin(state)
        self._check_population("begin", state)

    def ask(self, state: State[Any]) -> Genomes:
        before = state.genomes.tobytes(), state.scores.tobytes()
        asked = self.search.ask(state)
        if state.genomes.tobytes() != before[0] and state.scores.tobytes() == before[1]:
            raise BadInput(
                f"{self._culprit} changed the population's genomes in ask, so their values no "
                "longer belong to them. Change a copy."
            )
        return self._genomes("ask", asked, state)

    def tell(self, state: State[Any], batch: Evaluations) -> None:
        self.search.tell(state, _own_copy(batch))
        self._check_population("tell", state)

    def emigrants(self, state: State[Any]) -> Population:
        emigrants = self.search.emigrants(state)
        if not isinstance(emigrants, Population):
            raise BadInput(f"{self._culprit}.emigrants must return a Population.")
        return emigrants

    def places(
        self, state: State[Any], migrants: Population, policy: "Migration", rng: Rng
    ) -> Indices:
        return self.search.places(state, migrants, policy, rng)

    def admit(self, state: State[Any], migrants: Population, rows: Indices) -> None:
        self.search.admit(state, migrants[:], rows.copy())
        self._check_population("admit", state)

    def metrics(self, state: State[Any]) -> dict[str, float]:
        return {str(name): float(value) for name, value in self.search.metrics(state).items()}

    def priority(self, state: State[Any]) -> float:
        return self.search.priority(state)

    def _genomes(self, method: str, returned: Any, state: State[Any]) -> Genomes:
        """A copy in the space's own type, so that the algorithm may keep and change its array."""
        space, length = state.space, self.example.shape[1]
        said = f"{self._culprit} returned" if method == "ask" else f"{self._culprit}.first returned"
        try:
            numbers = np.array(returned, np.float64)
        except (TypeError, ValueError):
            numbers = None
        if returned is None or numbers is None:
            raise BadInput(f"{said} {returned!r:.80}, not an array with rows of {length} numbers.")
        if not numbers.size:
            raise BadInput(f"{said} an empty batch. It must ask for one or more points.")
        if numbers.ndim != 2 or numbers.shape[1] != length:
            raise BadInput(
                f"{said} an array of the shape {numbers.shape}. It must have a row for each point, "
                f"and {length} numbers in a row."
            )
        with np.errstate(invalid="ignore"):
            genomes = np.array(returned, order="C").astype(self.example.dtype)
        for row in np.flatnonzero(~space.contains(genomes) | np.any(genomes != numbers, axis=1)):
            raise BadInput(
                f"{said} the point {numbers[row].tolist()!s:.200}, which is outside the space of "
                f"{space.kind}. Its bounds are space.low and space.high."
            )
        return genomes

    def _check_population(self, method: str, state: State[Any]) -> None:
        genomes, scores = state.genomes, state.scores
        is_whole = isinstance(genomes, np.ndarray) and genomes.shape[1:] == self.example.shape[1:]
        if not (is_whole and 0 < len(genomes) == len(scores) and np.ndim(scores) == 2):
            raise BadInput(
                f"After {method}, the population of {self._culprit} is empty or lacks a value for "
                "some genome. Set state.population to one or more evaluated genomes."
            )


def _own_copy(batch: Evaluations) -> Evaluations:
    """The history keeps the original. A batch with no constraints gets tables of no columns."""
    batch = batch.take(np.arange(len(batch)))
    for name in ("constraints", "equalities"):
        if getattr(batch, name) is None:
            setattr(batch, name, np.empty((len(batch), 0)))
    return batch


def _attributes(part: object) -> dict[str, bytes]:
    found = {}
    for name, value in vars(part).items():
        is_derived = isinstance(getattr(type(part), name, None), functools.cached_property)
        if not (is_derived or callable(value) or isinstance(value, Part)):
            found[name] = b""
            with contextlib.suppress(Exception):  # such as a class that is local to a function
                found[name] = pickle.dumps(value)
    return found
