"""`problem=function`: the user's Python function."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import numba
import numpy as np
from annotated_types import Ge, Le

from islands.core import own_code
from islands.core.evaluations import Evaluations
from islands.core.ordering import VIOLATION, Failure
from islands.core.streams import spawn
from islands.core.types import Count, Floats, Name, Plain, Scores
from islands.errors import BadInput
from islands.problems.problem import MOST_OBJECTIVES, Problem, users_traceback
from islands.spaces.described import space_from
from islands.spaces.space import Points
from islands.spaces.variables import Variables

Code = Name | Callable[..., Any]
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


class Function(UsersProblem):
    """Named variables are passed by keyword, and others as one array.

    A `vectorized` function gets a row for each point, or an array for each name.
    """

    def __init__(
        self,
        target: Code,
        space: Any,
        maximize: bool | list[bool] = False,
        vectorized: bool = False,
        batch: Count | None = None,
        constraints: Code | list[Code] | None = None,
        files: list[Path] | None = None,
        objectives: Objectives = 1,
        reference: list[float] | None = None,
    ) -> None:
        if batch is not None and not vectorized:
            raise BadInput("problem.batch is used only with problem.vectorized=true.")
        self.space, self._is_vectorized = space_from(space), vectorized
        self.set_objectives(objectives, maximize, reference)
        self.batch = batch if vectorized else 1
        self.files = existing(files or [])
        self._objective = self._callable("problem.target", target)
        listed = constraints if isinstance(constraints, list) else [constraints]
        self._constraints = [
            self._callable("problem.constraints", g) for g in listed if g is not None
        ]
        self._gives_columns: dict[int, bool] = {}
        self._repeats = 0

    def own_functions(self) -> Sequence[Any]:
        return self._objective, *self._constraints, *self.space.own_code

    def prepare(self) -> None:
        for function in filter(numba.extending.is_jitted, [self._objective, *self._constraints]):
            if self.space.names is None:
                rows = self.space.rows(self.space.sample(1, spawn(0)))
                with contextlib.suppress(Exception):  # the first call will report it
                    function.compile((numba.typeof(rows if self._is_vectorized else rows[0]),))

    def evaluate(self, genomes: Floats) -> Floats:
        values = self._call(self._objective, genomes)
        if self.objectives == 1:
            return np.asarray(values, np.float64)
        return self._row_per_point(0, values, genomes)

    def score(self, genomes: Floats) -> Evaluations:
        self._repeats = 0
        batch = super().score(genomes)
        for place, constraint in enumerate(self._constraints, 1):
            limits = _checked_limits(self._call(constraint, genomes))
            add_violations(batch.scores, self._row_per_point(place, limits, genomes))
        batch.repeats = self._repeats
        return batch

    def assess(self, genomes: Floats) -> Evaluations:
        if not self._is_vectorized:
            return self._assess_each(genomes)
        if self.batch is None or len(genomes) <= self.batch:
            return super().assess(genomes)
        starts = range(0, len(genomes), self.batch)
        return Evaluations.joined(
            [self.assess(genomes[start : start + self.batch]) for start in starts]
        )

    def _callable(self, key: str, code: Code) -> Callable[..., Any]:
        function: Callable[..., Any] = own_code.load(key, code) if isinstance(code, str) else code
        if not callable(function):
            raise BadInput(f"{key}={code} is not a function.")
        if isinstance(code, str) and (source := code.rpartition(":")[0]).endswith(".py"):
            self.files = [*self.files, Path(source)]
        try:
            signature = inspect.signature(function, follow_wrapped=False)
        except (TypeError, ValueError):  # some built-in functions have none
            return function
        names = self.space.names
        try:
            signature.bind(**dict.fromkeys(names)) if names else signature.bind(None)
        except TypeError as error:
            call = ", ".join(f"{name}=..." for name in names) if names else "x"
            raise BadInput(f"{key} will be called as f({call}), but: {error}.") from None
        return function

    def _calls(self, function: Callable[..., Any], genomes: Floats) -> Iterable[Any]:
        """A call for each point. After an exception, iterating goes on with the next."""
        if not (self.space.names and isinstance(self.space, Variables)):
            return map(function, self.space.rows(genomes))
        return map(lambda point: function(**point), self.space.solutions(genomes))  # noqa: C417

    def _call(self, function: Callable[..., Any], genomes: Floats) -> Any:
        if not self._is_vectorized:
            return list(self._calls(function, genomes))
        if not (self.space.names and isinstance(self.space, Variables)):
            return function(self.space.rows(genomes))
        return function(**dict(zip(self.space.names, self.space.columns(genomes), strict=True)))

    def _row_per_point(self, place: int, returned: Any, genomes: Floats) -> Floats:
        """What that one of `own_functions` returned. It may have given an array for each column."""
        count = len(genomes)
        if isinstance(returned, tuple) and any(map(np.ndim, returned)):
            return np.column_stack(returned).astype(np.float64)
        table = np.asarray(returned, np.float64)
        if table.ndim != 2 or table.size == 1 or not self._is_vectorized:
            return table
        if table.shape != (count, count):
            self._gives_columns[place] = table.shape[0] != count
        elif place not in self._gives_columns:  # only a call with another count can tell
            self._repeats += 1
            alone = self._call(self.own_functions()[place], genomes[:1])
            self._gives_columns[place] = np.shape(alone)[0] != 1
        return np.ascontiguousarray(table.T) if self._gives_columns[place] else table

    def _assess_each(self, genomes: Floats) -> Evaluations:
        """No point is evaluated twice because another one failed."""
        notes: Notes = {}
        returned = _collect(self._calls(self._objective, genomes), len(genomes), notes)
        scores = self.scores_of(self._values(returned, notes))
        for constraint in self._constraints:
            sums = map(_violation, self._calls(constraint, genomes))
            add_violations(scores, np.array(_collect(sums, len(genomes), notes)))
        if notes:
            mark_failed(scores, list(notes), Failure.EXCEPTION)
        return Evaluations(genomes, scores, notes)

    def _values(self, returned: list[Any], notes: Notes) -> Floats:
        count = len(returned)
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if self.objectives == 1:
                return np.fromiter(map(float, returned), np.float64, count)
            if (values := np.array(returned, np.float64)).shape == self.value_shape(count):
                return values
        values = np.empty((count, self.objectives))
        for row, numbers in enumerate(_collect(map(self._numbers, returned), count, notes)):
            values[row] = numbers
        return values.reshape(self.value_shape(count))

    def _numbers(self, value: Any) -> list[float]:
        try:
            return [float(number) for number in np.reshape(value, self.objectives)]
        except (TypeError, ValueError):
            wanted = "one number" if self.objectives == 1 else f"{self.objectives} numbers"
            hint = " `objectives` sets how many." if isinstance(value, tuple | list) else ""
            raise TypeError(f"The objective returned {value!r:.100}, not {wanted}.{hint}") from None


def existing(files: list[Path]) -> list[Path]:
    for path in files:
        if not path.exists():
            raise BadInput(f"There is no file {path}.")
    return files


def _collect(results: Iterable[Any], count: int, notes: Notes) -> list[Any]:
    found: list[Any] = []
    while len(found) < count:
        try:
            found.extend(results)
            if len(found) < count:
                raise RuntimeError("The function raised StopIteration.")
        except (Exception, SystemExit) as error:
            notes.setdefault(len(found), users_traceback(error))
            found.append(math.nan)
    return found


def _checked_limits(limits: Any) -> Any:
    """As numbers, True would be a violation, which is seldom what the user means."""
    if isinstance(limits, list | tuple):
        for part in limits:
            _checked_limits(part)
    elif not isinstance(limits, float) and (limits is None or np.asarray(limits).dtype == bool):
        raise BadInput(
            f"A constraint returned {'None' if limits is None else 'True or False'}. Return a "
            "number that is <= 0 where it is met: for x[0] >= 3, return 3 - x[0]."
        )
    return limits


def _violation(limits: Any) -> float:
    return float(np.maximum(np.asarray(_checked_limits(limits), dtype=np.float64), 0).sum())


def add_violations(scores: Scores, limits: Floats) -> None:
    """`limits` has a value or a row for each point, which is feasible where all are <= 0."""
    if limits.shape[:1] != (len(scores),):
        raise ValueError(f"The constraints gave the shape {limits.shape} for {len(scores)} points.")
    scores[:, VIOLATION] += np.maximum(limits.reshape(len(scores), -1), 0).sum(axis=1)
    mark_failed(scores, ~np.isfinite(scores[:, VIOLATION]), Failure.NOT_FINITE)


def mark_failed(scores: Scores, rows: Any, kind: Failure) -> None:
    scores[rows] = [math.inf, kind] + [0] * (scores.shape[1] - 2)
