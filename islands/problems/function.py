"""`problem=function`: the user's Python function."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numba
import numpy as np

from islands.core import own_code
from islands.core.ordering import VIOLATION, Failure, to_scores
from islands.core.types import Count, Floats, Name, Scores
from islands.errors import BadInput
from islands.problems.problem import Notes, Problem, failed, joined, users_traceback
from islands.spaces.variables import Variables

Code = Name | Callable[..., Any]


class Function(Problem):
    """Named variables are passed by keyword, and others as one array.

    A `vectorized` function gets a row for each point, or an array for each name.
    """

    space: Variables

    def __init__(
        self,
        target: Code,
        space: Any,
        maximize: bool = False,
        vectorized: bool = False,
        batch: Count | None = None,
        constraints: Code | list[Code] | None = None,
        files: list[Path] | None = None,
    ) -> None:
        if batch is not None and not vectorized:
            raise BadInput("problem.batch is used only with problem.vectorized=true.")
        self.space, self.maximize, self._is_vectorized = Variables(space), maximize, vectorized
        self.batch = batch if vectorized else 1
        self.files = existing(files or [])
        self._objective = self._callable("problem.target", target)
        listed = constraints if isinstance(constraints, list) else [constraints]
        self._constraints = [self._callable("problem.constraints", g) for g in listed if g]

    def identity(self) -> str:
        return own_code.digest((self._objective, *self._constraints))

    def prepare(self) -> None:
        if self.space.names is None:
            argument = numba.float64[:, ::1] if self._is_vectorized else numba.float64[::1]
            for function in filter(
                numba.extending.is_jitted, [self._objective, *self._constraints]
            ):
                with contextlib.suppress(Exception):  # the first call will report it
                    function.compile((argument,))

    def evaluate(self, genomes: Floats) -> Floats:
        return np.asarray(self._call(self._objective, genomes), dtype=np.float64)

    def score(self, genomes: Floats) -> Scores:
        scores = super().score(genomes)
        for constraint in self._constraints:
            _add_violations(scores, np.asarray(self._call(constraint, genomes), dtype=np.float64))
        return scores

    def assess(self, genomes: Floats) -> tuple[Scores, Notes]:
        if not self._is_vectorized:
            return self._assess_each(genomes)
        if self.batch is None or len(genomes) <= self.batch:
            return super().assess(genomes)
        starts = range(0, len(genomes), self.batch)
        return joined([self.assess(genomes[start : start + self.batch]) for start in starts])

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
        if self.space.names is None:
            return map(function, self.space.rows(genomes))
        return map(lambda point: function(**point), self.space.solutions(genomes))  # noqa: C417

    def _call(self, function: Callable[..., Any], genomes: Floats) -> Any:
        if not self._is_vectorized:
            return list(self._calls(function, genomes))
        if self.space.names is None:
            return function(self.space.rows(genomes))
        return function(**dict(zip(self.space.names, self.space.columns(genomes), strict=True)))

    def _assess_each(self, genomes: Floats) -> tuple[Scores, Notes]:
        """No point is evaluated twice because another one failed."""
        notes: Notes = {}
        returned = _collect(self._calls(self._objective, genomes), len(genomes), notes)
        try:
            values = np.fromiter(map(float, returned), np.float64, len(returned))
        except (TypeError, ValueError, OverflowError):
            values = np.array(_collect(map(_one_number, returned), len(returned), notes))
        scores = to_scores(values, self.sign)
        for constraint in self._constraints:
            sums = map(_violation, self._calls(constraint, genomes))
            _add_violations(scores, np.array(_collect(sums, len(genomes), notes)))
        if notes:
            scores[list(notes)] = failed(Failure.EXCEPTION)
        return scores, notes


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


def _one_number(value: Any) -> float:
    try:
        return float(np.asarray(value).item())
    except (TypeError, ValueError):
        raise TypeError(f"The objective returned {value!r:.100}, not one number.") from None


def _violation(limits: Any) -> float:
    return float(np.maximum(np.asarray(limits, dtype=np.float64), 0).sum())


def _add_violations(scores: Scores, limits: Floats) -> None:
    """`limits` has a value or a row for each point, which is feasible where all are <= 0."""
    if limits.shape[:1] != (len(scores),):
        raise ValueError(f"The constraints gave the shape {limits.shape} for {len(scores)} points.")
    scores[:, VIOLATION] += np.maximum(limits.reshape(len(scores), -1), 0).sum(axis=1)
    scores[~np.isfinite(scores[:, VIOLATION])] = failed(Failure.NOT_FINITE)
