"""The Pareto front, for several objectives. Its value is its hypervolume after each epoch."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from islands.algorithms.algorithm import Method
from islands.archives.archive import NOTHING, Archive
from islands.archives.report import (
    BATCH,
    BEST_VALUE,
    BEST_VIOLATION,
    GENERATION_BEST,
    IslandStatus,
    Report,
)
from islands.core.fronts import OBJECTIVES, front_of
from islands.core.hypervolume import compromise, hypervolume, reference_beyond
from islands.core.ordering import VIOLATION
from islands.core.population import Population
from islands.core.types import Columns, Floats, Genomes, Plain, Score, Scores
from islands.errors import BadInput
from islands.problems.problem import NewFigure, Problem

if TYPE_CHECKING:
    from islands.archipelago.spec import RunSpec


@dataclass
class Front(Archive):
    measure, counts_migrants = "hypervolume", False
    size: int = 0
    signs: Floats = field(default_factory=lambda: np.empty(0))
    reference: Floats | None = None
    members: tuple[Genomes, Scores] | None = None
    """The merged front. It gives way only to one of at least its hypervolume."""
    islands: dict[int, tuple[Score, Score, Genomes]] = field(default_factory=dict)
    """Each island's best measure so far, its latest, and its compromise."""
    evaluations: int = 0
    generation: int = 0

    @classmethod
    def new(cls, spec: "RunSpec") -> Self:
        problem, size = spec.problem, sum(island.population for island in spec.islands)
        reference = None if problem.reference is None else problem.signs * problem.reference
        return cls(size=size, signs=problem.signs, reference=reference)

    @classmethod
    def sign(cls, problem: Problem) -> float:
        return -1.0

    @classmethod
    def check_algorithm(cls, method: Method, population: int, name: str, problem: str) -> None:
        if not method.several_objectives:
            raise BadInput(
                f"{name} works on one objective, but {problem} has several. Use algorithm=nsga2."
            )

    @classmethod
    def check_run(cls, spec: "RunSpec") -> None:
        if spec.problem.changes:
            raise BadInput("The problem's values change, so it can have only one objective.")
        if spec.migration.replace != "worst":
            raise BadInput(
                f"migration.replace={spec.migration.replace} is not used with several objectives: "
                "migrants compete by rank and crowding."
            )
        if spec.migration.leave == "record" or spec.topology.needs_single_best:
            raise BadInput(
                "migration.leave=record and topology=broadcast need a single best genome, which "
                "several objectives do not have."
            )
        if spec.stop.target is not None and spec.problem.reference is None:
            raise BadInput("stop.target is a hypervolume here, so it needs a problem.reference.")

    @classmethod
    def elites(
        cls, population: Callable[[], Population], epoch: int
    ) -> tuple[Genomes, Scores] | None:
        # The whole first population is reported, since it sets the reference point.
        whole = population()
        chosen = whole[front_of(whole.scores) if epoch else ~whole.failed]
        return (chosen.genomes, chosen.scores) if len(chosen) else None

    def merge(self, reports: list[Report]) -> list[Report]:
        worked = [report for report in reports if len(report.rows)]
        if not worked:
            return []
        fronts = [report.elites for report in worked if report.elites]
        if fronts and self.reference is None:
            firsts = np.concatenate([scores for _, scores in fronts])
            self.reference = reference_beyond(firsts[:, OBJECTIVES:])
        self.evaluations += sum(int(report.rows[:, BATCH].sum()) for report in worked)
        last = max(worked, key=lambda report: (report.generation, report.island))
        self.generation = last.generation
        if fronts:
            self._merge(fronts)
        gain = np.array([[len(last.rows) - 1, last.rows[-1, BATCH] - 1, *self.best]])
        return [self._measured(report, gain if report is last else gain[:0]) for report in worked]

    def snapshot(self) -> dict[str, Columns]:
        if self.members is None:
            return {}
        scores = self.members[1]
        values = self.signs * scores[:, OBJECTIVES:]
        point, objective = np.indices(values.shape).reshape(2, -1)
        rows = {
            "generation": np.full(values.size, self.generation),
            "evaluations": np.full(values.size, self.evaluations),
            "point": point,
            "objective": objective + 1,
            "value": values.ravel(),
            "violation": scores[point, VIOLATION],
        }
        return {"fronts": rows}

    def statuses(self, own: list[IslandStatus]) -> list[IslandStatus]:
        return [
            status._replace(best=known[0], best_genome=known[2])
            if (known := self.islands.get(index))
            else status._replace(best=NOTHING)
            for index, status in enumerate(own)
        ]

    def describe(self, problem: Problem) -> Plain:
        assert self.members is not None and self.reference is not None
        genomes, scores = self.members
        values = (self.signs * scores[:, OBJECTIVES:]).tolist()
        rows = [
            _variables(problem.space.decode(genomes[row]))
            | {f"f{number}": value for number, value in enumerate(values[row], 1)}
            for row in sorted(range(len(values)), key=values.__getitem__)
        ]
        reference, maximized = self.signs * self.reference, self.signs < 0
        return {"front": rows, "reference": reference.tolist(), "maximized": maximized.tolist()}

    def draw(self, new_figure: NewFigure) -> None:
        assert self.members is not None
        points = self.members[1][:, OBJECTIVES:]
        figure, middle, values = new_figure("front"), compromise(points), self.signs * points
        names = [f"f{n} ({'max' if sign < 0 else 'min'})" for n, sign in enumerate(self.signs, 1)]
        axes: Any = figure.add_subplot(
            **{"projection": "3d", "azim": 45} if len(names) == 3 else {}
        )
        if len(names) > 3:
            spans = np.ptp(values, axis=0)
            scaled = (values - values.min(axis=0)) / np.where(spans > 0, spans, 1)
            axes.plot(names, scaled.T, color="C0", lw=0.6, alpha=0.5)
            axes.plot(names, scaled[middle], color="C1", lw=2, label="the compromise")
            axes.set(ylabel="from the least to the greatest")
        else:
            axes.scatter(*values.T, c=values[:, -1], s=16)
            axes.plot(*values[[middle]].T, "o", c="C3", ms=9, zorder=9, label="the compromise")
            axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
        axes.set_title(f"The front: {len(values):,} points")
        axes.legend()

    def _merge(self, fronts: list[tuple[Genomes, Scores]]) -> None:
        fronts = [self.members, *fronts] if self.members else fronts
        both = Population(*map(np.concatenate, zip(*fronts, strict=True)))
        merged = both[front_of(both.scores)].best(self.size)
        measure, middle = self._measure(merged.genomes, merged.scores)
        if measure < self.best:
            self.best, self.best_generation = measure, self.generation
        if measure == self.best:
            self.members, self.best_genome = (merged.genomes, merged.scores), middle

    def _measure(self, genomes: Genomes, scores: Scores) -> tuple[Score, Genomes]:
        """The violation with the negated hypervolume, and the compromise."""
        assert self.reference is not None
        violation = float(scores[:, VIOLATION].min())
        least = scores[:, VIOLATION] == violation
        points = scores[least, OBJECTIVES:]
        volume = 0.0 if violation else hypervolume(points, self.reference)
        return (violation, -volume), genomes[least][compromise(points)]

    def _measured(self, report: Report, gains: Floats) -> Report:
        """The report with hypervolumes as its values. They change in an epoch's last row."""
        island, rows, arrivals = report.island, report.rows.copy(), report.arrivals

        def fill(part: Floats) -> None:
            best, latest, _ = self.islands.get(island, [(math.inf, math.nan)] * 3)
            part[:, [BEST_VIOLATION, BEST_VALUE, GENERATION_BEST]] = *best, latest[1]

        fill(rows)
        if report.elites:
            latest, middle = self._measure(*report.elites)
            before = self.islands[island][0] if island in self.islands else latest
            self.islands[island] = min(before, latest), latest, middle
            fill(rows[-1:])
        if arrivals is not None:  # a migrant has no single value
            arrivals = np.full((len(arrivals[0]), 2), math.nan), *arrivals[1:]
        return report._replace(rows=rows, gains=gains, arrivals=arrivals)


def _variables(solution: Any) -> Plain:
    if isinstance(solution, list):
        return {f"x{number}": value for number, value in enumerate(solution, 1)}
    return solution if isinstance(solution, dict) else {"x": solution}
