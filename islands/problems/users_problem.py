"""What the user's function and the user's program have in common."""

import contextlib
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from islands.core.evaluations import Evaluations
from islands.core.ordering import Failure
from islands.core.types import Floats, Genomes, Plain
from islands.errors import BadInput
from islands.problems import outcome
from islands.problems.outcome import Outcome
from islands.problems.problem import MOST_OBJECTIVES, Problem, users_traceback
from islands.spaces.described import space_from
from islands.spaces.space import Points

Notes = dict[int, str]
Objectives = Annotated[int, Ge(1), Le(MOST_OBJECTIVES)]


class UsersProblem(Problem):
    """The user states its space and its objectives."""

    space: Points
    front_population = 50

    @classmethod
    def suggestions(cls, given: Callable[[str], Any]) -> Plain:
        try:
            suggested = dict(space_from(given("space")).suggestions)
        except BadInput:  # building the problem reports it
            suggested = {}
        has_one = given("objectives") in (None, 1)
        several = {"algorithm": "nsga2", "population": cls.front_population}
        return suggested if has_one else suggested | several

    def set_objectives(
        self, count: int, maximize: bool | list[bool], reference: list[float] | None = None
    ) -> None:
        super().set_objectives(count, maximize, reference)
        for name in {f"f{n + 1}" for n in range(count) if count > 1} & set(self.space.names or ()):
            raise BadInput(f"{name} names an objective in the front. Rename the variable.")

    def from_calls(self, genomes: Genomes, returned: list[Any], notes: Notes) -> Evaluations:
        """The batch, from what a call for each point returned. The rows in `notes` have raised."""
        count, outcomes = len(returned), []
        if Outcome in set(map(type, returned)):
            outcomes = [own if isinstance(own, Outcome) else Outcome(own) for own in returned]
            returned = [own.value for own in outcomes]
        batch = Evaluations(genomes, self.scores_of(self._values(returned, notes)), notes)
        if outcomes:
            self.add_limits(batch, [own.constraints for own in outcomes])
            self.add_limits(batch, [own.equalities for own in outcomes], self.tolerance)
            extras = collect(map(outcome.extras_of_point, outcomes), count, notes, {})
            for name in dict.fromkeys(name for own in extras for name in own):
                batch.extras[str(name)] = outcome.storable([own.get(name) for own in extras])
        if notes:
            batch.fail(list(notes), Failure.EXCEPTION)
        return batch

    def add_limits(
        self, batch: Evaluations, returned: Iterable[Any], tolerance: float | None = None
    ) -> None:
        """Add each point's constraints, or with a `tolerance` its equalities."""
        rows = collect(map(outcome.limits_of_point, returned), len(batch), batch.notes, [])
        outcome.add_limits(batch, outcome.padded(rows), tolerance)
        if batch.notes:
            batch.fail(list(batch.notes), Failure.EXCEPTION)

    def _values(self, returned: list[Any], notes: Notes) -> Floats:
        count = len(returned)
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if self.objectives == 1:
                return np.fromiter(map(float, returned), np.float64, count)
            values = np.array(returned, np.float64)
            if values.shape == self.value_shape(count):
                return values
        values = np.empty((count, self.objectives))
        for row, numbers in enumerate(collect(map(self._numbers, returned), count, notes)):
            values[row] = numbers
        return values.reshape(self.value_shape(count))

    def _numbers(self, value: Any) -> list[float]:
        try:
            return [float(number) for number in np.reshape(value, self.objectives)]
        except (TypeError, ValueError):
            wanted = "one number" if self.objectives == 1 else f"{self.objectives} numbers"
            hint = " `objectives` sets how many." if isinstance(value, tuple | list) else ""
            hint += " Return islands.Outcome(...) for further outputs." * isinstance(value, dict)
            raise TypeError(f"The objective returned {value!r:.100}, not {wanted}.{hint}") from None


def existing(files: list[Path]) -> list[Path]:
    for path in files:
        if not path.exists():
            raise BadInput(f"There is no file {path}.")
    return files


def collect(results: Iterable[Any], count: int, notes: Notes, missing: Any = math.nan) -> list[Any]:
    """`results` must go on after an exception, as `map` does. Each exception becomes a note."""
    found: list[Any] = []
    while len(found) < count:
        try:
            found.extend(results)
            if len(found) < count:
                raise RuntimeError("The function raised StopIteration.")
        except (Exception, SystemExit) as error:
            notes.setdefault(len(found), users_traceback(error))
            found.append(missing)
    return found
