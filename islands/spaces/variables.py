"""Floats, integers and choices, searched as one vector of reals.

A log-scaled variable's gene is its logarithm. An integer or a choice owns the genes that round to
it. So every algorithm for real numbers respects them.
"""

import contextlib
import functools
import json
import math
import operator
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from islands.core.builtin import builtin
from islands.core.tagging import tagged, untagged
from islands.core.types import Columns, Floats
from islands.errors import BadInput, did_you_mean
from islands.secrets import with_texts_redacted
from islands.spaces.box import FAR, Box
from islands.spaces.space import Points, numbered

MOST_CHOICES = 1_000_000


@dataclass(frozen=True)
class Float:
    """A real number from `low` to `high`. With `log`, each factor of ten gets equal attention."""

    low: float
    high: float
    log: bool = False

    def gene_bounds(self) -> tuple[float, float]:
        return self._scaled(self.low), self._scaled(self.high)

    def values(self, genes: Floats) -> NDArray[Any]:
        return np.clip(np.exp(genes) if self.log else genes, self.low, self.high)

    def gene(self, value: Any) -> float:
        if not (_is_number(value) and self.low <= value <= self.high):
            raise BadInput(f"{value!r} is not a number from {self.low} to {self.high}.")
        return self._scaled(value)

    def check(self) -> None:
        if not (_is_number(self.low) and _is_number(self.high) and self.low <= self.high):
            raise BadInput(
                f"needs two finite numbers, low <= high, not {self.low} and {self.high}."
            )
        if self.log and self.low <= 0:
            raise BadInput(f"is on a log scale, so it must start above 0, not at {self.low}.")

    def as_plain(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high} | ({"log": True} if self.log else {})

    def _scaled(self, value: float) -> float:
        return math.log(value) if self.log else float(value)


@dataclass(frozen=True)
class Int(Float):
    """An integer from `low` to `high`, both included."""

    def gene_bounds(self) -> tuple[float, float]:
        return self._scaled(self.low - 0.5), self._scaled(self.high + 0.5)

    def values(self, genes: Floats) -> NDArray[Any]:
        return np.array(np.rint(super().values(genes)), np.int64)

    def gene(self, value: Any) -> float:
        if _is_number(value) and value % 1:
            raise BadInput(f"{value!r} is not an integer.")
        return super().gene(value)

    def check(self) -> None:
        super().check()
        if self.low % 1 or self.high % 1 or max(-self.low, self.high) > 2**51:
            raise BadInput(f"needs integers within 2^51, not {self.low} and {self.high}.")

    def as_plain(self) -> dict[str, Any]:
        return super().as_plain() | {"integer": True}


@dataclass(frozen=True)
class Choice:
    """One of `choices`: numbers, texts, None, or tuples, lists and dicts of those."""

    choices: Sequence[Any]

    def __post_init__(self) -> None:
        given: Any = self.choices
        if isinstance(given, Iterable) and not isinstance(given, str | Mapping | set | frozenset):
            object.__setattr__(self, "choices", builtin(list(islice(given, MOST_CHOICES + 1))))

    def gene_bounds(self) -> tuple[float, float]:
        return -0.5, len(self.choices) - 0.5

    def values(self, genes: Floats) -> NDArray[Any]:
        return np.asarray(self._objects[Int(0, len(self.choices) - 1).values(genes)])

    def shown(self, genes: Floats) -> list[Any]:
        """The values as they may be stored."""
        used, places = np.unique(Int(0, len(self.choices) - 1).values(genes), return_inverse=True)
        choices = [with_texts_redacted(self.choices[place]) for place in used.tolist()]
        return [choices[place] for place in places.tolist()]

    def gene(self, value: Any) -> float:
        # A known point may have been through JSON, or be a result in which a password is masked.
        for form in (repr, lambda v: json.dumps(with_texts_redacted(v), default=repr)):
            with contextlib.suppress(ValueError):
                return float(operator.indexOf(map(form, self.choices), form(builtin(value))))
        raise BadInput(f"{value!r} is not one of {reprlib.repr(self.choices)}.")

    def check(self) -> None:
        if not isinstance(self.choices, list) or not self.choices:
            raise BadInput(f"needs a list of one or more choices, not {self.choices!r}.")
        if len(self.choices) > MOST_CHOICES:
            raise BadInput(
                f"has more than {MOST_CHOICES:,} choices. For a range of integers, use Int."
            )
        try:
            json.dumps(self.choices, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise BadInput(
                f"has a choice that cannot be recorded ({error}). Choose among names, and look "
                "the object up in the objective."
            ) from None

    def as_plain(self) -> dict[str, Any]:
        return {"choices": tagged(self.choices)}

    @functools.cached_property
    def _objects(self) -> NDArray[Any]:
        return np.fromiter(self.choices, object, len(self.choices))


Variable = Float | Choice


class Variables(Box, Points):
    """Solutions are dicts if the variables have names, and otherwise lists."""

    def __init__(self, description: Any) -> None:
        is_named = isinstance(description, Mapping)
        if not isinstance(description, Mapping | list | tuple | np.ndarray) or not len(description):
            raise BadInput("The space must be a list of variables, or a mapping from their names.")
        entries = dict(description) if is_named else dict(enumerate(description))
        self.names = list(map(str, entries)) if is_named else None
        self.variables = [_variable(name, entry) for name, entry in entries.items()]
        self.is_plain = all(type(v) is Float and not v.log for v in self.variables)
        self._is_discrete = np.array([type(v) is not Float for v in self.variables])
        self._is_log_int = np.array([isinstance(v, Int) and v.log for v in self.variables])
        super().__init__(*zip(*(v.gene_bounds() for v in self.variables), strict=True))

    def grain(self, genome: Floats) -> Floats:
        grains = self._is_discrete.astype(float)
        grains[self._is_log_int] = np.log1p(np.exp(-genome[self._is_log_int]))
        return grains

    def columns(self, genomes: Floats) -> list[NDArray[Any]]:
        """Each variable's values, in new arrays."""
        return [v.values(genes) for v, genes in zip(self.variables, genomes.T.copy(), strict=True)]

    def rows(self, genomes: Floats) -> NDArray[Any]:
        """The points, in a new array: of floats, unless there are choices."""
        if self.is_plain:
            return genomes.copy()
        has_choices = any(isinstance(variable, Choice) for variable in self.variables)
        return np.stack(self.columns(genomes), axis=1, dtype=object if has_choices else float)

    def solutions(self, genomes: Floats) -> list[Any]:
        """The points, in Python's own types."""
        rows = zip(*(column.tolist() for column in self.columns(genomes)), strict=True)
        if self.names is None:
            return list(map(list, rows))
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def decode(self, genome: Floats) -> Any:
        return with_texts_redacted(self.solutions(genome[None])[0])

    def table(self, genomes: Floats) -> Columns:
        if self.is_plain and self.names is None:
            return numbered(genomes)
        names = self.names or [f"x{number + 1}" for number in range(self.length)]
        return {
            name: variable.shown(genes) if isinstance(variable, Choice) else variable.values(genes)
            for name, variable, genes in zip(names, self.variables, genomes.T.copy(), strict=True)
        }

    def encode(self, solution: Any) -> Floats:
        values = in_order(solution, self.names) if self.names else solution
        if not isinstance(values, list | tuple | np.ndarray) or len(values) != self.length:
            raise BadInput(f"{solution!r} is not a list of {self.length} values.")
        return np.array([v.gene(value) for v, value in zip(self.variables, values, strict=True)])


def in_order(solution: Any, names: Sequence[str]) -> list[Any]:
    if not isinstance(solution, Mapping) or set(solution) != set(names):
        raise BadInput(f"{solution!r} must give a value to each of {', '.join(names)}.")
    return [solution[name] for name in names]


def _is_number(value: Any) -> bool:
    is_real = isinstance(value, int | float | np.integer | np.floating)
    return is_real and not isinstance(value, bool) and abs(value) <= FAR


def _variable(name: object, entry: Any) -> Variable:
    try:
        variable = _read(entry)
        variable.check()
    except BadInput as error:
        raise BadInput(f"The variable {name} {error}") from None
    return variable


def _read(entry: Any) -> Variable:
    if isinstance(entry, Float | Choice):
        return entry
    if isinstance(entry, list | tuple | np.ndarray) and len(entry) == 2:
        return Float(*entry)
    if isinstance(entry, Mapping):
        keys = {"choices"} if "choices" in entry else {"low", "high", "log", "integer"}
        for key in entry.keys() - keys:
            raise BadInput(f"has the unknown key {key}. {did_you_mean(str(key), keys)}")
        if "choices" in entry:
            return Choice(untagged(entry["choices"]))
        flags = entry.get("integer", False), entry.get("log", False)
        if entry.keys() >= {"low", "high"} and all(isinstance(flag, bool) for flag in flags):
            return (Int if flags[0] else Float)(entry["low"], entry["high"], flags[1])
    raise BadInput(
        "must be [low, high], {low: .., high: ..} with optional `log: true` or `integer: true`, "
        f"or {{choices: [..]}}, not {entry!r}."
    )
