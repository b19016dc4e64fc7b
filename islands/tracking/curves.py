"""A run's records, thinned into MLflow's curves.

Which generations are kept depends on their number alone, so a run that was recovered logs the
points of one that was not.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from islands.core.thinning import is_kept
from islands.core.types import Plain

ISLAND_CURVES = ("best_value", "generation_best", "diversity")
WHOLE_RUN = -1


class Point(NamedTuple):
    name: str
    value: float
    time: float
    step: int


class Curves:
    def __init__(self, island_bits: int, run_bits: int = 6) -> None:
        self.points: dict[int, list[Point]] = defaultdict(list)
        """The points to send, for each island and for `WHOLE_RUN`."""
        self._island_bits, self._run_bits = island_bits, run_bits
        self._last: dict[int, list[Point]] = {}
        self._last_metrics: dict[tuple[int, str], Point] = {}
        self._best = math.nan

    def add(self, chunk: Plain) -> None:
        history, time = chunk["tables"].get("history"), chunk["time"]
        if logged := chunk["tables"].get("logged"):
            self._add_metrics(logged | {"island": np.full(len(logged["name"]), WHOLE_RUN)}, time)
        if history is None:
            return
        generation, island = history["generation"], history["island"]

        def points_of(row: int) -> list[Point]:
            step = int(generation[row])
            return [Point(name, float(history[name][row]), time, step) for name in ISLAND_CURVES]

        for row in np.flatnonzero(is_kept(generation, self._island_bits)).tolist():
            self.points[int(island[row])] += points_of(row)
        last_rows = np.full(island.max() + 1, -1)
        np.maximum.at(last_rows, island, np.arange(len(island)))
        self._last |= {i: points_of(row) for i, row in enumerate(last_rows.tolist()) if row >= 0}

        if readings := chunk["tables"].get("adaptation"):
            self._add_metrics(readings, time)

        gains = chunk["tables"].get("improvements", {"generation": [], "value": []})
        values = np.concatenate([[self._best], gains["value"]])
        steps = np.append(
            np.unique(generation[is_kept(generation, self._run_bits)]), generation.max()
        )
        bests = values[np.searchsorted(gains["generation"], steps, side="right")]
        *kept, last = (
            Point("best_value", best, time, step)
            for best, step in zip(bests.tolist(), steps.tolist(), strict=True)
        )
        self.points[WHOLE_RUN] += kept
        self._last[WHOLE_RUN], self._best = [last], values[-1]

    def _add_metrics(self, readings: Plain, time: float) -> None:
        columns = (readings[name].tolist() for name in ("island", "value", "generation"))
        kept = is_kept(readings["epoch"], self._island_bits).tolist()
        for name, island, value, step, keep in zip(readings["name"], *columns, kept, strict=True):
            self._last_metrics[island, name] = point = Point(name, value, time, step)
            if keep:
                self.points[island].append(point)

    def end(self) -> None:
        """Add each curve's last point."""
        for owner, points in self._last.items():
            self.points[owner] += points
        for (island, _), point in self._last_metrics.items():
            self.points[island].append(point)
