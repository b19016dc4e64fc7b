"""The rules of a run: from the seed and the reports due, each island's next plans.

Epoch 0 is the first population. Each later epoch is `migration.every` generations. The plans for
epoch e rest on the reports of epoch e - 1 - lag and on nothing later, so the order in which
reports arrive cannot change the result.
"""

import math
from typing import NamedTuple

from islands.algorithms.allocation import IslandStats
from islands.archipelago.messages import EpochPlan
from islands.archipelago.run_history import RunHistory, meets
from islands.archipelago.schedule import Schedule
from islands.archipelago.spec import RunSpec
from islands.archives.report import BATCH, Migrants, Report
from islands.core.types import Plain, Score


class _Due(NamedTuple):
    """What the coordinator keeps of a complete epoch."""

    best: Score
    stalled_generations: int
    emigrants: list[Migrants | None]
    stats: list[IslandStats]


class Coordinator:
    def __init__(self, spec: RunSpec, history: RunHistory, state: Plain | None = None) -> None:
        self._spec = spec
        self._history = history
        self._schedule = Schedule(spec, state and state["schedule"])
        self._sources = spec.topology.sources(len(spec.islands), spec.seed, 0)
        self._complete = 0
        self._waiting: dict[int, list[Report]] = {}
        self._due: dict[int, _Due] = {}
        self._only_errors = True
        if state is not None:
            self._only_errors, self._complete = state["only_errors"], state["complete"]
            for report in (Report(*fields) for fields in state["waiting"]):
                self._waiting.setdefault(report.epoch, []).append(report)
            for epoch, (*head, stats) in state["due"].items():
                self._due[epoch] = _Due._make([*head, list(map(IslandStats._make, stats))])
        self._planned = self._complete

    def save(self) -> Plain:
        return {
            "complete": self._complete,
            "only_errors": self._only_errors,
            "waiting": [report for reports in self._waiting.values() for report in reports],
            "due": dict(self._due),
            "schedule": self._schedule.save(),
        }

    def take(self, reports: list[Report]) -> None:
        for report in reports:
            self._waiting.setdefault(report.epoch, []).append(report)
        while len(self._waiting.get(self._complete, ())) == len(self._sources):
            complete = sorted(self._waiting.pop(self._complete))
            self._history.enter(complete)
            self._only_errors = all(report.only_errors for report in complete)
            best, since = self._history.archive.achievement()
            stalled = max(report.generation for report in complete) - since
            emigrants = [report.emigrants for report in complete]
            stats = list(map(_stats, complete)) if self._spec.allocator else []
            self._due[self._complete] = _Due(best, stalled, emigrants, stats)
            self._schedule.forget(self._complete)
            self._due.pop(self._complete - 1 - self._spec.migration.lag, None)
            self._complete += 1

    def close(self, unfinished: list[Report]) -> None:
        """Enter the epochs that not every island completed."""
        for report in unfinished:
            self._waiting.setdefault(report.epoch, []).append(report)
        for epoch in sorted(self._waiting):
            self._history.enter(sorted(self._waiting.pop(epoch)))

    def new_plans(self) -> list[EpochPlan]:
        """The plans that have become possible since the last call."""
        plans = []
        while self._planned == 0 or (self._basis(self._planned) and not self.stop_reason()):
            plans += self._plans(self._planned)
            self._planned += 1
        return plans

    def stop_reason(self) -> str | None:
        """Why the next epoch is not planned. The budgets are not among these reasons."""
        due, stop = self._basis(self._planned), self._spec.stop
        if due is None:
            return None
        # Values that are not finite, and time-outs, may only mark where not to look.
        if due.best[0] == math.inf and self._only_errors:
            return "failed"
        if meets(due.best, stop.target, self._spec.sign):
            return "target"
        if stop.stagnation is not None and due.stalled_generations >= stop.stagnation:
            return "stagnation"
        stopped_at = self._history.stopped_at
        if stopped_at is not None and self._basis_epoch(self._planned) >= stopped_at:
            return "callback"
        return None

    def _basis(self, epoch: int) -> _Due | None:
        return self._due.get(self._basis_epoch(epoch))

    def _basis_epoch(self, epoch: int) -> int:
        return max(epoch - 1 - self._spec.migration.lag, 0)

    def _plans(self, epoch: int) -> list[EpochPlan]:
        spec, due = self._spec, self._basis(epoch)
        if spec.topology.changes:
            self._sources = spec.topology.sources(len(self._sources), spec.seed, epoch)
        arrivals: list[Migrants | None] = [None] * len(self._sources)
        if due is not None:
            arrivals = spec.topology.deliver(due.emigrants, self._sources)
        terms = self._schedule.terms(epoch, due.stats if due else [])
        return [
            EpochPlan(island, epoch, *own, arrivals[island]) for island, own in enumerate(terms)
        ]


def _stats(report: Report) -> IslandStats:
    evaluations = int(report.rows[:, BATCH].sum())
    return IslandStats(report.best, evaluations, report.priority, report.metrics or {})
