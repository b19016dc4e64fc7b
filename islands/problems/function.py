"""`problem=function`: the user's Python function."""

import contextlib
import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba

from islands.core import own_code
from islands.core.evaluations import Evaluations
from islands.core.streams import spawn
from islands.core.types import Count, Floats, Name, NonNegative
from islands.errors import BadInput
from islands.problems.outcome import add_limits
from islands.problems.problem import TOLERANCE
from islands.problems.users_problem import Notes, Objectives, UsersProblem, collect, existing
from islands.spaces.described import space_from
from islands.spaces.variables import Variables

Code = Name | Callable[..., Any]


@dataclass(frozen=True)
class Arguments:
    """Further arguments that are passed on as they are, and that the records cannot hold."""

    values: tuple[Any, ...]


def by_hand(*_: Any, **__: Any) -> float:
    """Stands for the objective of an `Optimizer`. Stored runs name it."""
    raise BadInput("The values of this run come from Optimizer.tell.")


class Function(UsersProblem):
    """Named variables are passed by keyword, and others as one array, followed by `args`.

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
        equalities: Code | list[Code] | None = None,
        tolerance: NonNegative = TOLERANCE,
        args: Any = None,
        files: list[Path] | None = None,
        objectives: Objectives = 1,
        reference: list[float] | None = None,
    ) -> None:
        if batch is not None and not vectorized:
            raise BadInput("problem.batch is used only with problem.vectorized=true.")
        self.space, self._is_vectorized, self.tolerance = space_from(space), vectorized, tolerance
        self.set_objectives(objectives, maximize, reference)
        self.batch = batch if vectorized else 1
        self.files = existing(files or [])
        self._args = self._arguments(args)
        self._objective = self._callable("problem.target", target)
        self.is_by_hand = self._objective[0] is by_hand
        self._limits = [
            (self._callable(f"problem.{key}", code), own_tolerance)
            for key, given, own_tolerance in (
                ("constraints", constraints, None),
                ("equalities", equalities, tolerance),
            )
            for code in (given if isinstance(given, list) else [given])
            if code is not None
        ]
        self.has_constraints = bool(self._limits)

    def own_functions(self) -> Sequence[Any]:
        calls = self._objective, *(call for call, _ in self._limits)
        functions = (functools.partial(f, *args) if args else f for f, args in calls)
        return *functions, *self.space.own_code

    def prepare(self) -> None:
        for function, args in (self._objective, *(call for call, _ in self._limits)):
            if numba.extending.is_jitted(function) and self.space.names is None:
                rows = self.space.rows(self.space.sample(1, spawn(0)))
                with contextlib.suppress(Exception):  # the first call will report it
                    arguments = rows if self._is_vectorized else rows[0], *args
                    function.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]

    def evaluate(self, genomes: Floats) -> Any:
        if self._is_vectorized:
            return self._call(self._objective, genomes)
        return list(self._calls(self._objective, genomes))

    def score(self, genomes: Floats) -> Evaluations:
        if not self._is_vectorized:
            notes: Notes = {}
            returned = collect(self._calls(self._objective, genomes), len(genomes), notes)
            return self.from_calls(genomes, returned, notes)
        batch = super().score(genomes)
        for place, (call, tolerance) in enumerate(self._limits):
            for_one = functools.partial(self._call, call, genomes[:1])
            limits = self.layouts.limits(place, self._call(call, genomes), len(genomes), for_one)
            add_limits(batch, limits, tolerance)
        return batch

    def assess(self, genomes: Floats) -> Evaluations:
        if not self._is_vectorized or self.batch is None or len(genomes) <= self.batch:
            return super().assess(genomes)
        starts = range(0, len(genomes), self.batch)
        return Evaluations.joined([self.assess(genomes[row : row + self.batch]) for row in starts])

    def from_calls(self, genomes: Floats, returned: list[Any], notes: Notes) -> Evaluations:
        batch = super().from_calls(genomes, returned, notes)
        for call, tolerance in self._limits:
            self.add_limits(batch, self._calls(call, genomes), tolerance)
        return batch

    def _arguments(self, args: Any) -> tuple[Any, ...]:
        if args is None:
            return ()
        if not isinstance(args, Arguments | list | tuple):
            raise BadInput("problem.args must be a list. If it held data, give it again.")
        if self.space.names:
            raise BadInput(
                "args follow x, so they need a list of variables. With named variables, use "
                "functools.partial(f, data=data)."
            )
        return args.values if isinstance(args, Arguments) else tuple(args)

    def _callable(self, key: str, code: Code) -> "_Call":
        function: Callable[..., Any] = own_code.load(key, code) if isinstance(code, str) else code
        if not callable(function):
            raise BadInput(f"{key}={code} is not a function.")
        if isinstance(code, str) and (source := code.rpartition(":")[0]).endswith(".py"):
            self.files = [*self.files, Path(source)]
        try:
            signature = inspect.signature(function, follow_wrapped=False)
        except (TypeError, ValueError):  # some built-in functions have none
            return function, self._args
        names = self.space.names
        # A constraint gets the further arguments only if it requires them.
        for args in [self._args] if key == "problem.target" else [(), self._args]:
            try:
                signature.bind(**dict.fromkeys(names)) if names else signature.bind(None, *args)
                return function, args
            except TypeError as error:
                reason = error
        call = ", ".join(f"{name}=..." for name in names) if names else "x" + ", ..." * len(args)
        raise BadInput(f"{key} will be called as f({call}), but: {reason}.")

    def _calls(self, call: "_Call", genomes: Floats) -> Iterable[Any]:
        """A call for each point. After an exception, iterating goes on with the next."""
        function, args = call
        if not (self.space.names and isinstance(self.space, Variables)):
            return map(function, self.space.rows(genomes), *map(itertools.repeat, args))
        return map(lambda point: function(**point), self.space.solutions(genomes))  # noqa: C417

    def _call(self, call: "_Call", genomes: Floats) -> Any:
        function, args = call
        if not (self.space.names and isinstance(self.space, Variables)):
            return function(self.space.rows(genomes), *args)
        return function(**dict(zip(self.space.names, self.space.columns(genomes), strict=True)))


_Call = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function, with the arguments that follow the point."""
