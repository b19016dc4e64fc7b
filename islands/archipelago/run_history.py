"""The run's record: the islands' reports, merged in the order epoch, generation, island."""

import copy
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.archipelago import island_history as log
from islands.archipelago.messages import Front, IslandStatus, Report
from islands.archipelago.migration import ADMITTED, SOURCE
from islands.archipelago.spec import RunSpec
from islands.core.ordering import VALUE
from islands.core.thinning import is_kept
from islands.core.types import Floats, Genomes, Indices, Plain, Score

Columns = dict[str, Any]
"""Columns: arrays of numbers, or lists of text."""
MILESTONE_BITS = 3


def meets(score: Score, target: float | None, sign: float) -> bool:
    return target is not None and score <= (0.0, sign * target)


@dataclass
class RunHistory:
    sign: float
    target: float | None
    reached: tuple[int, int] | None = None
    """The generation and the evaluation that first met the target."""
    best: Score = (math.inf, -math.inf)
    best_generation: int = 0
    best_genome: Genomes | None = None
    milestones: list[tuple[int, Genomes, float]] = field(default_factory=list)
    evaluations: int = 0
    drained_best: Score = (math.inf, -math.inf)
    reports: list[Report] = field(default_factory=list)

    @classmethod
    def new(cls, spec: RunSpec) -> "RunHistory":
        return cls(spec.problem.sign, spec.stop.target)

    @classmethod
    def restore(cls, state: Plain, target: float | None) -> "RunHistory":
        scores: Plain = {name: tuple(state[name]) for name in ("best", "drained_best")}
        ledger = cls(**copy.deepcopy(state) | scores)
        if target != ledger.target:
            ledger.target, ledger.reached = target, None
        return ledger

    def state(self) -> Plain:
        assert not self.reports, "drain first"
        return copy.deepcopy(vars(self))

    def enter(self, reports: list[Report]) -> None:
        """Add an epoch. The work on its rows waits for `drain`, which does many at once."""
        self.reports += reports
        self._follow(reports)
        if is_kept(reports[0].epoch, MILESTONE_BITS):
            self.mark_milestone()

    def achievement(self) -> tuple[Score, int]:
        """The score and the generation by which the target and stagnation are judged."""
        return self.best, self.best_generation

    def statuses(self, own: list[IslandStatus]) -> list[IslandStatus]:
        return own

    def front(self) -> tuple[Front, Floats] | None:
        """With several objectives: the merged front, and the reference point."""
        return None

    def mark_milestone(self) -> None:
        genome, value = self.best_genome, self.sign * self.best[VALUE]
        if genome is None:
            return
        if not any(v == value and np.array_equal(g, genome) for _, g, v in self.milestones[-1:]):
            self.milestones.append((self.best_generation, genome, value))

    def drain(self) -> dict[str, Columns]:
        """The rows of the epochs entered since the last call, in the user's sign."""
        reports, self.reports = [report for report in self.reports if len(report.rows)], []
        if not reports:
            return {}
        counts = np.array([len(report.rows) for report in reports])
        rows = np.concatenate([report.rows for report in reports])
        island = np.repeat([report.island for report in reports], counts)
        generation = rows[:, log.GENERATION].astype(np.int64)
        order = np.argsort(generation, kind="stable")  # the reports come by epoch, then island
        batch = rows[:, log.BATCH].astype(np.int64)
        total = np.empty_like(batch)
        total[order] = self.evaluations + np.cumsum(batch[order])
        self.evaluations += int(batch.sum())
        history: Columns = {
            "island": island,
            "generation": generation,
            "evaluations": rows[:, log.EVALUATIONS].astype(np.int64),
            "run_evaluations": total,
            "best_value": self.sign * rows[:, log.BEST_VALUE],
            "violation": rows[:, log.BEST_VIOLATION],
            "generation_best": self.sign * rows[:, log.GENERATION_BEST],
            "diversity": rows[:, log.DIVERSITY],
        }
        first_rows = np.cumsum(counts) - counts
        tables = {
            "history": {name: column[order] for name, column in history.items()},
            "improvements": self._improvements(reports, first_rows, history, total - batch),
            "migrations": self._migrations(reports),
            "adaptation": _adaptation(reports),
        }
        return {name: table for name, table in tables.items() if len(table["generation"])}

    def _follow(self, reports: list[Report]) -> None:
        leader = min(reports, key=lambda report: (report.best, report.best_generation))
        if leader.best < self.best:
            self.best, self.best_generation = leader.best, leader.best_generation
            self.best_genome = leader.best_genome

    def _improvements(
        self, reports: list[Report], first_rows: Indices, history: Columns, before: Indices
    ) -> Columns:
        """The islands' gains that also beat the run's best, each at its exact evaluation."""
        gains = np.concatenate([report.gains for report in reports])
        row = np.repeat(first_rows, [len(report.gains) for report in reports])
        row += gains[:, log.GAIN_ROW].astype(np.int64)
        evaluations = before[row] + gains[:, log.GAIN_PLACE].astype(np.int64) + 1
        scores = gains[:, [log.GAIN_VIOLATION, log.GAIN_VALUE]].tolist()
        kept = []
        for gain in np.argsort(evaluations).tolist():
            if (score := (scores[gain][0], scores[gain][1])) < self.drained_best:
                self.drained_best = score
                kept.append(gain)
                if not self.reached and meets(score, self.target, self.sign):
                    self.reached = int(history["generation"][row[gain]]), int(evaluations[gain])
        return {
            "evaluations": evaluations[kept],
            "generation": history["generation"][row[kept]],
            "island": history["island"][row[kept]],
            "value": self.sign * gains[kept, log.GAIN_VALUE],
            "violation": gains[kept, log.GAIN_VIOLATION],
        }

    def _migrations(self, reports: list[Report]) -> Columns:
        arrived = [(r, r.arrivals) for r in reports if r.arrivals is not None]
        counts = [len(papers) for _, papers in arrived]
        papers: Floats = np.concatenate([np.empty((0, 4)), *(papers for _, papers in arrived)])
        after = [int(report.rows[0, log.GENERATION]) - 1 for report, _ in arrived]
        return {
            "generation": np.repeat(after, counts),
            "source": papers[:, SOURCE].astype(np.int64),
            "destination": np.repeat([report.island for report, _ in arrived], counts),
            "value": self.sign * papers[:, VALUE],
            "admitted": papers[:, ADMITTED].astype(bool),
        }


def _adaptation(reports: list[Report]) -> Columns:
    readings = [(r, *gauge) for r in reports if r.metrics for gauge in r.metrics.items()]
    return {
        "epoch": np.array([report.epoch for report, _, _ in readings]),
        "generation": np.array([report.generation for report, _, _ in readings]),
        "island": np.array([report.island for report, _, _ in readings]),
        "name": [name for _, name, _ in readings],
        "value": np.array([value for _, _, value in readings], np.float64),
    }
