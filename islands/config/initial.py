"""Reading `initial`: points to start from, and points whose values are known."""

import contextlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from islands.archipelago.known import KnownPoints
from islands.archipelago.points import column_for, value_names
from islands.core.evaluations import Evaluations
from islands.core.ordering import VIOLATION
from islands.core.streams import spawn
from islands.core.types import Genomes, Plain
from islands.errors import BadInput
from islands.problems.outcome import Outcome, add_limits, limits_of_point, padded
from islands.problems.problem import Problem
from islands.spaces.variables import Choice, Variables

MOST_KNOWN = 200_000
_LIMITS = ("constraints", "equalities", "violation")


class Initial(NamedTuple):
    genomes: Genomes | None
    """Those that are still to be evaluated."""
    known: KnownPoints | None
    entries: list[Any]
    """The same in the shortest form that can be stored and read again."""


def read_initial(given: list[Any] | Path, problem: Problem) -> Initial:
    """An entry is a point, a pair of a point and its value or `Outcome`, or a row of a table."""
    if not given:
        return Initial(None, None, [])
    reader = _Reader(problem)
    entries = reader.rows_in(given) if isinstance(given, Path) else given
    if not entries:
        raise BadInput(f"{given} has no rows.")
    if len(entries) > MOST_KNOWN:
        raise BadInput(f"It holds {len(entries):,} points; the limit is {MOST_KNOWN:,}.")
    read = []
    for number, entry in enumerate(entries, 1):
        try:
            read.append(reader.read(entry))
        except BadInput as error:
            raise BadInput(
                f"{error} That is point {number:,}." if len(entries) > 1 else str(error)
            ) from None
    unknown = [genome for genome, _, result in read if result is None]
    known = [(genome, result) for genome, _, result in read if result is not None]
    if known and problem.changes:
        raise BadInput("This problem's values change, so none can be known in advance.")
    return Initial(
        np.array(unknown) if unknown else None,
        KnownPoints(problem.space, _evaluations(problem, known)) if known else None,
        [point if result is None else [point, result] for _, point, result in read],
    )


class _Reader:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._space = problem, problem.space
        example = problem.space.sample(1, spawn(0))
        self._example = problem.space.decode(example[0])
        columns = problem.space.table(example)
        self._variables = {column_for(name): own for name, own in columns.items()}
        self._values = value_names(problem)

    def read(self, entry: Any) -> tuple[Genomes, Any, Plain | None]:
        """The genome, the point, and its `value` and any of `_LIMITS` if they are known."""
        try:
            return self._space.encode(entry), entry, None
        except BadInput:
            if isinstance(entry, Mapping) and (self._values[0] in entry or "x1" in entry):
                point, result = self._from_row(entry)
            elif isinstance(entry, list | tuple) and len(entry) == 2 and not _is_number(entry[0]):
                point, result = entry[0], self._result(entry[1])
            else:
                raise
        return self._space.encode(point), point, result

    def rows_in(self, path: Path) -> list[Plain]:
        from islands.problems.tables.table import Table

        names = [*self._variables, *self._values, *_LIMITS, "status"]
        table = Table(path, names)
        places = table.places_of(names)
        for name in [name for name in self._variables if name not in places]:
            raise BadInput(f"{path} has no column {name}.")
        numeric = [
            n for n, own in self._variables.items() if np.ndim(own) == 1 and hasattr(own, "dtype")
        ]
        numeric += [name for name in (*self._values, "violation") if name in places]
        numbers: Any = table.numbers([places[name] for name in numeric], None)[1] if numeric else []
        columns = {name: own.tolist() for name, own in zip(numeric, numbers, strict=True)}
        for name in places.keys() - columns.keys():
            columns[name] = table.texts(places[name])
            if name in _LIMITS or np.ndim(self._variables.get(name, 0)) == 2:
                columns[name] = [_list_in(text, name) for text in columns[name]]
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return [dict.fromkeys(self._values, math.nan) | row for row in rows]

    def _from_row(self, row: Mapping[str, Any]) -> tuple[Any, Plain | None]:
        for name in [name for name in self._variables if name not in row]:
            raise BadInput(f"A row has no {name}.")
        cells = [row[name] for name in self._variables]
        if isinstance(self._space, Variables) and len(cells) == self._space.length:
            cells = list(map(_as_choice, self._space.variables, cells))
        elif isinstance(self._example, list) and isinstance(self._example[0], int):
            cells = [
                int(cell) if isinstance(cell, float) and not cell % 1 else cell for cell in cells
            ]
        if isinstance(self._example, dict):
            point: Any = dict(zip(self._example, cells, strict=True))
        else:
            point = cells[0] if list(self._variables) == ["x"] else cells
        result = {name: row[name] for name in _LIMITS if name in row}
        result = self._result(result | {"value": [row.get(name) for name in self._values]})
        has_failed = row.get("status") not in (None, "", "ok")
        return point, result if has_failed or np.isfinite(result["value"]).all() else None

    def _result(self, given: Any) -> Plain:
        if isinstance(given, Outcome):
            given = given.as_plain()
        fields = given if isinstance(given, Mapping) else {"value": given}
        count = len(self._values)
        try:
            result: Plain = {"value": np.array(fields["value"], np.float64).reshape(count).tolist()}
            for name in fields.keys() & _LIMITS:
                limits_of_point(fields[name])  # refuses True and False
                numbers = np.array(fields[name], np.float64).ravel()
                result[name] = numbers[~np.isnan(numbers)].tolist()
        except (KeyError, TypeError, ValueError):
            wanted = "a number" if count == 1 else f"{count} numbers"
            raise BadInput(f"{given!r:.100} is not {wanted}, or an Outcome.") from None
        return {name: result[name] for name in ("value", *_LIMITS) if result.get(name)}


def _evaluations(problem: Problem, known: list[tuple[Genomes, Plain]]) -> Evaluations:
    genomes, results = zip(*known, strict=True)
    values = np.array([own["value"] for own in results]).reshape(problem.value_shape(len(known)))
    batch = Evaluations(np.array(genomes), problem.scores_of(values))
    lacks_limits = np.array([own.keys() == {"value"} for own in results]) & ~batch.failed
    if problem.has_constraints and lacks_limits.any():
        raise BadInput(
            "The problem has constraints, so a known value needs them too. Give "
            "islands.Outcome(value, constraints=[...]), or a column `violation`."
        )
    for name, tolerance in (("constraints", None), ("equalities", problem.tolerance)):
        add_limits(batch, padded([own.get(name, []) for own in results]), tolerance)
    stated = np.array([own.get("violation", [0])[0] for own in results])
    batch.scores[:, VIOLATION] = np.maximum(batch.violations, stated)
    return batch


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number)


def _list_in(text: str, name: str) -> Any:
    try:
        return json.loads(text.replace("nan", "NaN").replace("inf", "Infinity") or "[]")
    except (ValueError, RecursionError):
        raise BadInput(
            f"The column {name} holds {text:.60}, not a list such as [0.5, -1]."
        ) from None


def _as_choice(variable: Any, cell: Any) -> Any:
    """A table may have turned a choice into text, an integer into a float, or None into NaN."""
    if not isinstance(variable, Choice):
        return cell
    forms = [cell, None] if cell in ("", "nan") or cell != cell else [cell]
    if isinstance(cell, str):
        forms.append(cell.removeprefix("'"))  # as it is written for a spreadsheet
        with contextlib.suppress(ValueError):
            forms.append(float(cell.replace(",", ".")))
    same = (own for form in forms for own in variable.choices if form in (own, str(own)))
    return next(same, cell)
