"""The run's record: the islands' reports, merged in the order epoch, generation, island."""

import copy
import functools

import numpy as np

from islands.archipelago.points import points_table
from islands.archipelago.progress import Callback, Progress
from islands.archipelago.spec import RunSpec
from islands.archives import report as log
from islands.archives.archive import NOTHING
from islands.archives.report import Report
from islands.core.columns import joined_columns
from islands.core.evaluations import Evaluations
from islands.core.ordering import VALUE
from islands.core.thinning import is_kept
from islands.core.types import Columns, Genomes, Indices, Plain, Score

MILESTONE_BITS = 3
_SAVED = ("target", "reached", "milestones", "evaluations", "drained_best", "stopped_at")


def meets(score: Score, target: float | None, sign: float) -> bool:
    return target is not None and score <= (0.0, sign * target)


class RunHistory:
    def __init__(self, spec: RunSpec, saved: Plain | None, callback: Callback | None) -> None:
        self._spec, self._callback = spec, callback
        self.archive, self.sign, self.target = spec.archive.new(spec), spec.sign, spec.stop.target
        self.reached: tuple[int, int] | None = None
        """The generation and the evaluation that first met the target."""
        self.milestones: list[tuple[int, Genomes, float]] = []
        self.evaluations, self.drained_best = 0, NOTHING
        self.stopped_at: int | None = None
        """The epoch after which the callback asked to stop."""
        self._reports: list[Report] = []
        self._undrained = 0
        self._own_tables: dict[str, list[Columns]] = {}
        """Rows that come from the archive and the callback, and not from the reports."""
        if saved is not None:
            saved = copy.deepcopy(saved)
            self.archive = spec.archive(**saved.pop("archive"))
            vars(self).update(saved)
            if self.target != spec.stop.target:
                self.target, self.reached = spec.stop.target, None

    def save(self) -> Plain:
        assert not self._reports, "drain first"
        saved = {name: getattr(self, name) for name in _SAVED}
        return copy.deepcopy(saved | {"archive": vars(self.archive)})

    def enter(self, reports: list[Report]) -> None:
        """Add an epoch. The work on its rows waits for `drain`, which does many at once."""
        reports = self.archive.merge(reports)
        self._reports += reports
        if reports and is_kept(reports[0].epoch, MILESTONE_BITS):
            self.mark_milestone()
        if self._callback is not None and self.stopped_at is None and reports:
            self._call_back(self._callback, reports)

    def mark_milestone(self) -> None:
        genome, value = self.archive.best_genome, self.sign * self.archive.best[VALUE]
        if genome is None:
            return
        if not any(v == value and np.array_equal(g, genome) for _, g, v in self.milestones[-1:]):
            self.milestones.append((self.archive.best_generation, genome, value))
        for name, rows in self.archive.snapshot().items():
            self._own_tables.setdefault(name, []).append(rows)

    def drain(self) -> dict[str, Columns]:
        """The rows of the epochs entered since the last call, in the user's sign."""
        own_tables = {
            name: joined_columns(parts, [len(part["generation"]) for part in parts])
            for name, parts in self._own_tables.items()
        }
        reports = [report for report in self._reports if len(report.rows)]
        self._reports, self._own_tables, self._undrained = [], {}, 0
        if not reports:
            return own_tables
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
        gains = self._gains(reports, np.cumsum(counts) - counts, history, total - batch)
        tables = {
            "history": {name: column[order] for name, column in history.items()},
            "improvements": self.archive.improvements(gains, history, self.sign),
            "migrations": self._migrations(reports),
            "adaptation": _adaptation(reports),
        }
        if points := self._points(reports, history, gains):
            own_tables["points"] = points
        return own_tables | {name: own for name, own in tables.items() if len(own["generation"])}

    def _call_back(self, callback: Callback, reports: list[Report]) -> None:
        new = sum(int(report.rows[:, log.BATCH].sum()) for report in reports)
        self._undrained += new
        (violation, value), genome = self.archive.best, self.archive.best_genome
        if not new or genome is None:
            return
        epoch, generation = reports[0].epoch, max(report.generation for report in reports)
        evaluations = self.evaluations + self._undrained
        decode = functools.partial(self._spec.problem.space.decode, genome)
        progress = Progress(generation, evaluations, self.sign * value, violation == 0, decode)
        if callback(progress):
            self.stopped_at = epoch
        if logged := progress.logged:
            place = {"epoch": epoch, "generation": generation, "evaluations": evaluations}
            rows: Columns = {name: np.full(len(logged), own) for name, own in place.items()}
            rows |= {"name": list(logged), "value": np.array(list(logged.values()))}
            self._own_tables.setdefault("logged", []).append(rows)

    def _points(self, reports: list[Report], history: Columns, gains: Columns) -> Columns | None:
        """The evaluations that are kept, numbered as in the run's history."""
        sent = [(report.island, *report.points) for report in reports if report.points]
        if not sent:
            return None
        senders, firsts, sizes = [], [], []
        for sender, own_firsts, own_sizes, _ in sent:
            senders += [sender] * len(own_sizes)
            firsts += own_firsts
            sizes += own_sizes
        island = np.repeat(senders, sizes)
        place = np.repeat(firsts - np.cumsum(sizes) + sizes, sizes) + np.arange(len(island))
        # Within a row of the history, an island's numbers and the run's differ by a constant.
        ends = history["island"] << 48 | history["evaluations"]
        order = np.argsort(ends)
        offsets = (history["run_evaluations"] - history["evaluations"] + 1)[order]
        number = place + offsets[np.searchsorted(ends[order], island << 48 | place, side="right")]
        wanted = number <= self._spec.kept_points
        if not wanted.all():
            wanted |= np.isin(number, gains["evaluations"])
        rows = np.flatnonzero(wanted)
        if not len(rows):
            return None
        rows = rows[np.argsort(number[rows], kind="stable")]
        batch = Evaluations.joined([Evaluations(**saved) for *_, saved in sent]).take(rows)
        return points_table(self._spec.problem, batch, island[rows], number[rows])

    def _gains(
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
        arrived = [(r, *r.arrivals) for r in reports if r.arrivals is not None]
        if not arrived:
            return {"generation": []}
        hosts, scores, sources, places = zip(*arrived, strict=True)
        counts = list(map(len, sources))
        return {
            "generation": np.repeat([int(r.rows[0, log.GENERATION]) - 1 for r in hosts], counts),
            "source": np.array([source for own in sources for source in own], np.int64),
            "destination": np.repeat([report.island for report in hosts], counts),
            "value": self.sign * np.concatenate(scores)[:, VALUE],
            "admitted": np.concatenate(places) >= 0,
        }


def _adaptation(reports: list[Report]) -> Columns:
    readings = [(r, *metric) for r in reports if r.metrics for metric in r.metrics.items()]
    return {
        "epoch": np.array([report.epoch for report, _, _ in readings]),
        "generation": np.array([report.generation for report, _, _ in readings]),
        "island": np.array([report.island for report, _, _ in readings]),
        "name": [name for _, name, _ in readings],
        "value": np.array([value for _, _, value in readings], np.float64),
    }
