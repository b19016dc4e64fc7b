"""What an objective returns, and how that becomes the arrays of a batch."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, final

import numpy as np

from islands.core.builtin import builtin
from islands.core.evaluations import Evaluations
from islands.core.ordering import VIOLATION, Failure
from islands.core.tagging import first_unstorable
from islands.core.types import Floats
from islands.errors import BadInput

_SCALARS = {type(None), bool, int, float, str}


@final
@dataclass(slots=True)
class Outcome:
    """All that one call of an objective gives. A plain number is the same as `Outcome(number)`.

    From a vectorised objective, or a problem's `evaluate`, each field has a row for each point.

    Args:
        value: the number to optimise, or one for each of several objectives.
        constraints: numbers that are <= 0 where the point is feasible.
        equalities: numbers that are 0, within `problem.tolerance`, where it is feasible.
        extras: further outputs by name. They become columns of `result.points`.

    Example:
        >>> def simulate(width, height):
        ...     stress = 600 / (width * height**2)
        ...     return Outcome(width * height, constraints=[stress - 8], extras={"stress": stress})
    """

    value: Any
    constraints: Any = ()
    equalities: Any = ()
    extras: Mapping[str, Any] | None = None

    def as_plain(self) -> dict[str, Any]:
        return {"value": self.value, "constraints": self.constraints, "equalities": self.equalities}


class Layouts:
    """Learns whether a vectorised function gives a row per point or an array per column."""

    def __init__(self) -> None:
        self.repeats = 0
        self._gives_columns: dict[object, bool] = {}

    def rows(self, key: object, returned: Any, count: int, for_one: Callable[[], Any]) -> Floats:
        """`for_one` gives the same for a single point. Only that can explain a square table."""
        if isinstance(returned, tuple) and any(map(np.ndim, returned)):
            return np.column_stack(returned).astype(np.float64)
        table = np.asarray(returned, np.float64)
        if table.ndim != 2 or table.size == 1:
            return table
        if table.shape != (count, count):
            self._gives_columns[key] = table.shape[0] != count
        elif key not in self._gives_columns:
            self.repeats += 1
            self._gives_columns[key] = np.shape(for_one())[0] != 1
        return np.ascontiguousarray(table.T) if self._gives_columns[key] else table

    def limits(self, key: object, returned: Any, count: int, for_one: Callable[[], Any]) -> Floats:
        """The same for constraints, as a table in which NaN has become infinity."""
        table = self.rows(key, _numeric(returned), count, for_one)
        if table.size and table.shape[:1] != (count,):
            raise ValueError(f"The constraints gave the shape {table.shape} for {count} points.")
        return np.where(np.isnan(table), math.inf, table).reshape(count, table.size // count)


def limits_of_point(returned: Any) -> list[float]:
    """One point's constraints as a flat list, in which NaN has become infinity."""
    numbers = np.asarray(_numeric(returned), np.float64).ravel().tolist()
    return [math.inf if math.isnan(number) else number for number in numbers]


def padded(rows: Sequence[list[float]]) -> Floats:
    """Points may have different numbers of constraints, and one that failed has none."""
    width = max(map(len, rows))
    return np.array([row + [math.nan] * (width - len(row)) for row in rows])


def add_limits(batch: Evaluations, limits: Floats, tolerance: float | None = None) -> None:
    """Give a batch further constraints, or with a `tolerance` equalities. NaN is left out."""
    if not limits.size:
        return
    name = "constraints" if tolerance is None else "equalities"
    earlier = getattr(batch, name)
    setattr(batch, name, limits if earlier is None else np.hstack([earlier, limits]))
    has_failed = batch.failed
    excess = limits if tolerance is None else abs(limits) - tolerance
    batch.scores[:, VIOLATION] += np.fmax(excess, 0).sum(axis=1)
    batch.fail(batch.failed & ~has_failed, Failure.NOT_FINITE)


def extras_of_point(outcome: Outcome) -> Mapping[str, Any]:
    if not isinstance(outcome.extras, Mapping | None):
        raise BadInput(f"An Outcome's extras must be a dict by name, not {outcome.extras!r:.80}.")
    return outcome.extras or {}


def extras_of_batch(outcome: Outcome, count: int) -> dict[str, list[Any]]:
    columns = {}
    for name, column in extras_of_point(outcome).items():
        is_shared = isinstance(column, str | Mapping) or not np.iterable(column)
        values = [column] * count if is_shared else builtin(column)
        columns[str(name)] = storable(list(values))
        if len(columns[str(name)]) != count:
            raise ValueError(f"The extra {name} has {len(values)} values for {count} points.")
    return columns


def storable(values: list[Any]) -> list[Any]:
    """An object that no table can hold is kept as text, so that it does not cost the evaluation."""
    if set(map(type, values)) <= _SCALARS:
        return values
    return [str(v) if first_unstorable(v, "") else v for v in map(builtin, values)]


def _numeric(limits: Any) -> Any:
    """As numbers, True would be a violation, which is seldom what the user means."""
    if isinstance(limits, list | tuple):
        for part in limits:
            _numeric(part)
    elif not isinstance(limits, float) and (limits is None or np.asarray(limits).dtype == bool):
        raise BadInput(
            f"A constraint returned {'None' if limits is None else 'True or False'}. Return a "
            "number that is <= 0 where it is met: for x[0] >= 3, return 3 - x[0]."
        )
    return limits
