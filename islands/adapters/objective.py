"""The problem as a library sees it."""

import contextlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from islands.adapters.library_thread import Evaluate
from islands.adapters.results import FIRST_CONSTRAINT, Counts
from islands.core.ordering import VALUE, VIOLATION
from islands.core.types import Floats
from islands.spaces.box import FAR, Box

MOST_IDLE_CALLS = 1000
"""Calls in a row for known points, beyond one for each, after which a library counts as stuck."""
OPEN_REACH = 3
"""Without a bound, `finite_bounds` reaches this many times the start's magnitude from it."""


class _Stuck(BaseException):
    """The library asks for NaN, or for nothing new."""


class _BecameFeasible(BaseException):
    """A search for a feasible point has found one."""


def free_variables(space: Box) -> NDArray[np.bool_]:
    return space.low < space.high


class Objective:
    """The functions that a library minimises, over the variables that are not fixed.

    Points are clipped to the bounds. The start, the best and the recent points are remembered, so
    a value and the constraints at one point cost one evaluation.

    A library that takes constraints uses `value`, `constraints` and `equalities`. Any other uses
    `merit`, or `merits` for a batch.
    """

    def __init__(
        self, space: Box, start: Floats, result: Floats, counts: Counts, evaluate: Evaluate
    ) -> None:
        """`start` is a genome whose evaluation did not fail, and `result` is its row."""
        self._space, self._genome, self._evaluate = space, start, evaluate
        self._free = free_variables(space)
        self._low, self._high = space.low[self._free], space.high[self._free]
        self.low: Floats = np.where(self._low > -FAR, self._low, -math.inf)
        self.high: Floats = np.where(self._high < FAR, self._high, math.inf)
        self.constraint_count, self.equality_count = counts
        self._recent: OrderedDict[bytes, list[float]] = OrderedDict()
        # Enough for central differences of the value, and then of the constraints.
        self._capacity = 4 * len(self.low) + 16
        self._idle_calls = 0
        self._start_at(start[self._free].tobytes(), result.tolist())

    def run(self, search: Callable[["Objective"], None]) -> None:
        """Call `search`, and once more if its `merit` leads it from infeasible to feasible."""
        try:
            try:
                search(self)
            except _BecameFeasible:
                self._start_at(self._best_key, self._best)
                search(self)
        except _Stuck:
            pass

    @property
    def has_constraints(self) -> bool:
        """Whether `constraints` or `equalities` gives any. Only if the adapter takes them."""
        return self.constraint_count + self.equality_count > 0

    def finite_bounds(self) -> tuple[Floats, Floats]:
        """A box that holds the start, for a method that samples between the bounds."""
        low, high = self._space.start_low[self._free], self._space.start_high[self._free]
        reach = OPEN_REACH * np.where(self.start == 0, 1.0, abs(self.start))
        low = np.where(low > -FAR, np.minimum(low, self.start), self.start - reach)
        high = np.where(high < FAR, np.maximum(high, self.start), self.start + reach)
        return np.maximum(low, self._low), np.minimum(high, self._high)

    @contextlib.contextmanager
    def releasing(self, lock: threading.Lock) -> Iterator[None]:
        """Release a lock that the library holds whenever it waits for an evaluation."""
        evaluate = self._evaluate

        def evaluate_unlocked(genomes: Floats) -> Floats:
            lock.release()
            try:
                return evaluate(genomes)
            finally:
                lock.acquire()

        self._evaluate = evaluate_unlocked
        try:
            yield
        finally:
            self._evaluate = evaluate

    def merit(self, point: ArrayLike) -> float:
        """One finite number to minimise, which prefers feasible points.

        From a feasible start it is the value, and an infeasible point gets the worst feasible
        value so far plus its violation. From an infeasible start it is the violation.
        """
        return self._merit(self._results(point)[0])

    def merits(self, points: ArrayLike) -> Floats:
        """The same for a row per point, as one batch."""
        return np.array([self._merit(result) for result in self._results(points)])

    def value(self, point: ArrayLike) -> float:
        """The value, feasible or not. A failure gets a finite one, worse than any so far."""
        result = self._results(point)[0]
        return self._values.beyond() if result[VIOLATION] == math.inf else result[VALUE]

    def constraints(self, point: ArrayLike) -> Floats:
        """Numbers that are <= 0 where they are met."""
        return np.array(self._limits(point)[: self.constraint_count])

    def equalities(self, point: ArrayLike) -> Floats:
        return np.array(self._limits(point)[self.constraint_count :])

    def scores(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """The true violations and values of a batch. Both are inf for a failure."""
        results = self._results(points)
        violations = np.array([result[VIOLATION] for result in results])
        values = np.array([result[VALUE] for result in results])
        return violations, np.where(violations == math.inf, math.inf, values)

    def _start_at(self, key: bytes, result: list[float]) -> None:
        self.start: Floats = np.frombuffer(key).copy()
        self._start_key = self._best_key = key
        self._start_result = self._best = result
        self._seeks_feasible = result[VIOLATION] > 0
        self._values, self._feasible_values = _Range(result[VALUE]), _Range(result[VALUE])
        self._merits = _Range(result[VIOLATION] or result[VALUE])

    def _merit(self, result: list[float]) -> float:
        violation = result[VIOLATION]
        if violation == math.inf:
            return self._merits.beyond()
        if self._seeks_feasible:
            if violation == 0:
                raise _BecameFeasible
            merit = violation
        elif violation == 0:
            merit = result[VALUE]
        else:
            merit = math.nextafter(self._feasible_values.most + violation, math.inf)
        self._merits.add(merit)
        return merit

    def _limits(self, point: ArrayLike) -> list[float]:
        result = self._results(point)[0]
        # A failure has none, and NaN would spread through the library's model.
        return (self._start_result if result[VIOLATION] == math.inf else result)[FIRST_CONSTRAINT:]

    def _results(self, points: ArrayLike) -> list[list[float]]:
        """The row of results for one point, or for each of several."""
        rows = np.asarray(points, np.float64).reshape(-1, len(self._low))
        rows = np.minimum(np.maximum(rows, self._low), self._high)
        keys, recent = [row.tobytes() for row in rows], self._recent
        recent[self._start_key], recent[self._best_key] = self._start_result, self._best
        unknown = {key: place for place, key in enumerate(keys) if key not in recent}
        if unknown:
            self._idle_calls = 0
            is_whole = len(unknown) == len(keys)
            self._learn(list(unknown), rows if is_whole else rows[list(unknown.values())])
        else:
            self._idle_calls += 1
            if self._idle_calls > MOST_IDLE_CALLS + 3 * self._capacity:
                raise _Stuck
        for key in keys:
            recent.move_to_end(key)
        results = [recent[key] for key in keys]
        # A method with a population may come back to it after a generation of trials.
        self._capacity = max(self._capacity, 3 * len(keys))
        while len(recent) > self._capacity:
            recent.popitem(last=False)
        return results

    def _learn(self, keys: list[bytes], points: Floats) -> None:
        if math.isnan(points.sum()):
            raise _Stuck
        genomes = points
        if len(self._low) < len(self._genome):
            genomes = np.tile(self._genome, (len(points), 1))
            genomes[:, self._free] = points
        results = self._evaluate(np.ascontiguousarray(genomes)).tolist()
        for key, result in zip(keys, results, strict=True):
            self._recent[key] = result
            if result[VIOLATION] < math.inf:
                self._values.add(result[VALUE])
            if result[VIOLATION] == 0:
                self._feasible_values.add(result[VALUE])
            if result[:FIRST_CONSTRAINT] < self._best[:FIRST_CONSTRAINT]:
                self._best_key, self._best = key, result


class _Range:
    """The least and the most of some numbers."""

    def __init__(self, first: float) -> None:
        self.least = self.most = first

    def add(self, number: float) -> None:
        if number > self.most:
            self.most = number
        elif number < self.least:
            self.least = number

    def beyond(self) -> float:
        """Clearly more than all, but on their scale, so that a line search can step back."""
        return self.most + (self.most - self.least or abs(self.most) or 1.0)
