"""Runs with several objectives. Their value is the hypervolume, measured after each epoch."""

import math
from dataclasses import dataclass, field

import numpy as np

from islands.algorithms.algorithm import Population
from islands.algorithms.nsga2 import absorb
from islands.archipelago import island_history as log
from islands.archipelago.island import Island
from islands.archipelago.messages import Front, IslandStatus, Report
from islands.archipelago.migration import ADMITTED, Migrants
from islands.archipelago.run_history import Columns, RunHistory
from islands.archipelago.spec import RunSpec
from islands.core.fronts import OBJECTIVES, front_of, survivors
from islands.core.hypervolume import compromise, hypervolume, reference_beyond
from islands.core.ordering import VALUE, VIOLATION
from islands.core.types import Floats, Genomes, Score, Scores

_NOTHING = math.inf, -math.inf


class FrontIsland(Island):
    def _admit(self, migrants: Migrants) -> Floats:
        papers = migrants.papers.copy()
        kept = absorb(self.population, migrants.genomes, papers[:, :-2])
        papers[kept[kept < len(papers)], ADMITTED] = 1.0
        return papers

    def _may_leave(self) -> Population:
        return Population(*self._front())

    def _front(self) -> Front:
        genomes, scores = self.population.genomes, self.population.scores
        if self.asked is not None and self.scored is not None:  # the run ends in this generation
            genomes = np.concatenate([genomes, self.asked[: len(self.scored)]])
            scores = np.concatenate([scores, self.scored])
        # The whole first population is reported, since it sets the reference point.
        rows = front_of(scores) if self.epoch else np.flatnonzero(scores[:, VIOLATION] < math.inf)
        return Front(genomes[rows], scores[rows])


@dataclass
class FrontLedger(RunHistory):
    size: int = 0
    signs: Floats = field(default_factory=lambda: np.empty(0))
    reference: Floats | None = None
    genomes: Genomes | None = None
    scores: Scores | None = None
    """The merged front. It gives way only to one of at least its hypervolume."""
    islands: dict[str, tuple[Score, Score, Genomes]] = field(default_factory=dict)
    """Each island's best measure so far, its latest, and its compromise."""
    entered: int = 0
    generation: int = 0
    snapshots: list[Columns] = field(default_factory=list)

    @classmethod
    def new(cls, spec: RunSpec) -> "FrontLedger":
        problem, size = spec.problem, sum(island.population for island in spec.islands)
        reference = None if problem.reference is None else problem.signs * problem.reference
        return cls(-1.0, spec.stop.target, size=size, signs=problem.signs, reference=reference)

    def enter(self, reports: list[Report]) -> None:
        worked = [report for report in reports if len(report.rows)]
        fronts = [r.front for r in worked if r.front is not None and len(r.front.scores)]
        if fronts and self.reference is None:
            firsts = np.concatenate([front.scores for front in fronts])
            self.reference = reference_beyond(firsts[:, OBJECTIVES:])
        if not worked:
            return
        best = self._merge(fronts) if fronts else self.best
        self.entered += sum(int(report.rows[:, log.BATCH].sum()) for report in worked)
        last = max(worked, key=lambda report: (report.generation, report.island))
        self.generation = last.generation
        gain = np.array([[len(last.rows) - 1, last.rows[-1, log.BATCH] - 1, *best]])
        super().enter(
            [
                self._measured(report)._replace(
                    best=best,
                    best_generation=last.generation,
                    best_genome=report.best_genome
                    if self.best_genome is None
                    else self.best_genome,
                    gains=gain if report is last else gain[:0],
                )
                for report in worked
            ]
        )

    def mark_milestone(self) -> None:
        super().mark_milestone()
        if self.scores is None:
            return
        values = self.signs * self.scores[:, OBJECTIVES:]
        point, objective = np.indices(values.shape).reshape(2, -1)
        self.snapshots.append(
            {
                "generation": np.full(values.size, self.generation),
                "evaluations": np.full(values.size, self.entered),
                "point": point,
                "objective": objective + 1,
                "value": values.ravel(),
                "violation": self.scores[point, VIOLATION],
            }
        )

    def drain(self) -> dict[str, Columns]:
        tables, (snapshots, self.snapshots) = super().drain(), (self.snapshots, [])
        if snapshots:
            tables["fronts"] = {n: np.concatenate([s[n] for s in snapshots]) for n in snapshots[0]}
        return tables

    def statuses(self, own: list[IslandStatus]) -> list[IslandStatus]:
        return [
            status._replace(best=_score(known[0]), best_genome=known[2])
            if (known := self.islands.get(str(index)))
            else status._replace(best=_NOTHING)
            for index, status in enumerate(own)
        ]

    def front(self) -> tuple[Front, Floats] | None:
        if self.genomes is None or self.scores is None or self.reference is None:
            return None
        return Front(self.genomes, self.scores), self.reference

    def _merge(self, fronts: list[Front]) -> Score:
        if self.genomes is not None and self.scores is not None:
            fronts = [Front(self.genomes, self.scores), *fronts]
        genomes, scores = map(np.concatenate, zip(*fronts, strict=True))
        rows = front_of(scores)
        rows = rows[survivors(scores[rows], self.size)[0]]
        measure, middle = self._measure(Front(genomes[rows], scores[rows]))
        if measure <= self.best:
            self.genomes, self.scores, self.best_genome = genomes[rows], scores[rows], middle
        return min(measure, self.best)

    def _measure(self, front: Front) -> tuple[Score, Genomes]:
        """The violation with the negated hypervolume, and the compromise."""
        assert self.reference is not None
        violation = float(front.scores[:, VIOLATION].min())
        least = front.scores[:, VIOLATION] == violation
        points = front.scores[least, OBJECTIVES:]
        volume = 0.0 if violation else hypervolume(points, self.reference)
        return (violation, -volume), front.genomes[least][compromise(points)]

    def _measured(self, report: Report) -> Report:
        """The report with hypervolumes as its values. They change in an epoch's last row."""
        key, rows, arrivals = str(report.island), report.rows.copy(), report.arrivals

        def fill(part: Floats) -> None:
            best, latest, _ = self.islands.get(key, [(math.inf, math.nan)] * 3)
            part[:, [log.BEST_VIOLATION, log.BEST_VALUE, log.GENERATION_BEST]] = *best, latest[1]

        fill(rows)
        if report.front is not None and len(report.front.scores):
            latest, middle = self._measure(report.front)
            before = _score(self.islands[key][0]) if key in self.islands else latest
            self.islands[key] = min(before, latest), latest, middle
            fill(rows[-1:])
        if arrivals is not None:
            arrivals = arrivals[:, [VIOLATION, VALUE, -2, -1]]
            arrivals[:, VALUE] = math.nan
        return report._replace(rows=rows, arrivals=arrivals)


def _score(restored: Score) -> Score:
    return restored[0], restored[1]
