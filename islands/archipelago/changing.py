"""Runs on problems whose values change. No score outlives its generation, and best is best now."""

import math
from dataclasses import dataclass

import numpy as np

from islands.archipelago import island_history as log
from islands.archipelago.island import Island
from islands.archipelago.messages import Report
from islands.archipelago.migration import ADMITTED, Migrants
from islands.archipelago.run_history import Columns, RunHistory
from islands.core.ordering import ranked
from islands.core.types import Floats, Genomes, Indices, Score, Scores
from islands.problems.problem import Notes, Occasion


class ChangingIsland(Island):
    """Survivors are evaluated again with the offspring, some of whose places go to migrants."""

    newcomers: Genomes | None = None

    def occasion(self) -> Occasion:
        company = self.asked if self._problem.batch is None else None
        first = 0 if self.scored is None else len(self.scored)
        return Occasion(self._seed, self.index, self.generation + 1, company, first)

    def _survivors(self) -> Indices:
        scores = self.population.scores
        return np.sort(ranked(scores, self._algorithm.survivors(len(scores)) or 0, False))

    def _ask(self) -> Genomes:
        survivors, offspring = self.population.genomes[self._survivors()], super()._ask()
        if self.newcomers is not None:
            offspring[: len(self.newcomers)], self.newcomers = self.newcomers, None
        return np.concatenate([survivors, offspring])

    def _tell(self, genomes: Genomes, scores: Scores) -> None:
        rows = self._survivors()
        self.population.scores[:] = math.inf
        self.population.scores[rows] = scores[: len(rows)]
        super()._tell(genomes[len(rows) :], scores[len(rows) :])

    def _admit(self, migrants: Migrants) -> Floats:
        papers = migrants.papers.copy()
        rows = ranked(papers, self._algorithm.batch_size(len(self.population.scores)), False)
        self.newcomers, papers[rows, ADMITTED] = migrants.genomes[rows], 1.0
        return papers

    def _record(self, genomes: Genomes, scores: Scores, notes: Notes) -> None:
        if not self.logbook.filled:
            self.logbook.best_score[0] = math.inf, -math.inf
        super()._record(genomes, scores, notes)


@dataclass
class CurrentLedger(RunHistory):
    peak: Score = (math.inf, -math.inf)
    peak_generation: int = 0

    def achievement(self) -> tuple[Score, int]:
        return (self.peak[0], self.peak[1]), self.peak_generation

    def enter(self, reports: list[Report]) -> None:
        columns = [log.BEST_VIOLATION, log.BEST_VALUE, log.GENERATION]
        rows = [row for report in reports for row in report.rows[:, columns].tolist()]
        violation, value, generation = min(rows, default=(math.inf, 0, 0))
        if violation < math.inf and (violation, value) < self.achievement()[0]:
            self.peak, self.peak_generation = (violation, value), int(generation)
        super().enter(reports)

    def _follow(self, reports: list[Report]) -> None:
        leader = min(reports, key=lambda report: (-report.generation, report.best))
        if leader.best[0] < math.inf:
            self.best, self.best_generation = leader.best, leader.generation
            self.best_genome = leader.best_genome

    def _improvements(
        self, reports: list[Report], first_rows: Indices, history: Columns, before: Indices
    ) -> Columns:
        """The best of each generation, whether or not it beats the one before."""
        super()._improvements(reports, first_rows, history, before)  # notes when a target is met
        generation, violation = history["generation"], history["violation"]
        order = np.lexsort((self.sign * history["best_value"], violation, generation))
        firsts = np.flatnonzero(np.diff(generation[order], prepend=-1))
        ends = np.maximum.reduceat(history["run_evaluations"][order], firsts)
        is_found = violation[order[firsts]] < math.inf
        rows = order[firsts][is_found]
        table = {name: history[name][rows] for name in ("generation", "island", "violation")}
        return table | {"evaluations": ends[is_found], "value": history["best_value"][rows]}
