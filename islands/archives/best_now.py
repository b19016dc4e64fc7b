"""The best of the latest generation, for problems whose values change."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from islands.algorithms.algorithm import Algorithm, Method
from islands.algorithms.state import State
from islands.archives.archive import NOTHING, Archive
from islands.archives.report import BEST_VALUE, BEST_VIOLATION, GENERATION, Report
from islands.core.evaluations import Evaluations
from islands.core.ordering import ranked
from islands.core.population import Population
from islands.core.rng import Rng
from islands.core.types import Columns, Genomes, Indices, Score
from islands.errors import BadInput

if TYPE_CHECKING:
    from islands.archipelago.migration import Migration
    from islands.archipelago.spec import RunSpec


@dataclass
class BestNow(Archive):
    forgets, counts_migrants = True, False
    peak: Score = NOTHING
    peak_generation: int = 0

    @classmethod
    def check_algorithm(cls, method: Method, population: int, name: str, problem: str) -> None:
        super().check_algorithm(method, population, name, problem)
        if method.survivors(population) is None:
            raise BadInput(
                f"{name} works on values that stay as they are, but those of {problem} change. "
                "Use algorithm=generational."
            )

    @classmethod
    def check_run(cls, spec: "RunSpec") -> None:
        if spec.migration.replace != "worst" or spec.migration.has_own_places:
            rule = (
                "places" if spec.migration.has_own_places else f"replace={spec.migration.replace}"
            )
            raise BadInput(
                f"migration.{rule} is not used where values change: migrants take the places of "
                "offspring."
            )

    @classmethod
    def adapted(cls, algorithm: Algorithm) -> Algorithm:
        return _Reevaluating(algorithm)

    @classmethod
    def batch_size(cls, method: Method, population: int) -> int:
        return method.batch_size(population) + (method.survivors(population) or 0)

    def merge(self, reports: list[Report]) -> list[Report]:
        columns = [BEST_VIOLATION, BEST_VALUE, GENERATION]
        rows = [row for report in reports for row in report.rows[:, columns].tolist()]
        violation, value, generation = min(rows, default=(math.inf, 0, 0))
        if violation < math.inf and (violation, value) < self.peak:
            self.peak, self.peak_generation = (violation, value), int(generation)
        leader = min(reports, key=lambda report: (-report.generation, report.best))
        if leader.best[0] < math.inf:
            self.best, self.best_generation = leader.best, leader.generation
            self.best_genome = leader.best_genome
        return reports

    def achievement(self) -> tuple[Score, int]:
        return self.peak, self.peak_generation

    def improvements(self, gains: Columns, history: Columns, sign: float) -> Columns:
        """The best of each generation, whether or not it beats the one before."""
        generation, violation = history["generation"], history["violation"]
        order = np.lexsort((sign * history["best_value"], violation, generation))
        firsts = np.flatnonzero(np.diff(generation[order], prepend=-1))
        ends = np.maximum.reduceat(history["run_evaluations"][order], firsts)
        is_found = violation[order[firsts]] < math.inf
        rows = order[firsts][is_found]
        table = {name: history[name][rows] for name in ("generation", "island", "violation")}
        return table | {"evaluations": ends[is_found], "value": history["best_value"][rows]}


@dataclass(frozen=True)
class _Reevaluating(Algorithm):
    """Survivors are evaluated again with the offspring, some of whose places go to migrants."""

    search: Algorithm

    def first(self, state: State[Any]) -> Genomes:
        return self.search.first(state)

    def tell_first(self, state: State[Any], batch: Evaluations) -> None:
        self.search.tell_first(state, batch)

    def begin(self, state: State[Any]) -> None:
        self.search.begin(state)

    def ask(self, state: State[Any]) -> Genomes:
        survivors, offspring = state.genomes[self._survivors(state)], self.search.ask(state)
        if (migrants := state.memory.pop("migrants", None)) is not None:
            offspring[: len(migrants)] = migrants
        return np.concatenate([survivors, offspring])

    def tell(self, state: State[Any], batch: Evaluations) -> None:
        rows = self._survivors(state)
        state.scores[:] = math.inf
        state.scores[rows] = batch.scores[: len(rows)]
        self.search.tell(state, batch.take(np.arange(len(rows), len(batch))))

    def emigrants(self, state: State[Any]) -> Population:
        return self.search.emigrants(state)

    def places(
        self, state: State[Any], migrants: Population, policy: "Migration", rng: Rng
    ) -> Indices:
        chosen = migrants.ranking(self.search.batch_size(len(state.scores)))
        places = np.full(len(migrants), -1)
        places[chosen] = np.arange(len(chosen))
        return places

    def admit(self, state: State[Any], migrants: Population, rows: Indices) -> None:
        state.memory["migrants"] = migrants.genomes[np.argsort(rows)]

    def metrics(self, state: State[Any]) -> dict[str, float]:
        return self.search.metrics(state)

    def _survivors(self, state: State[Any]) -> Indices:
        return np.sort(ranked(state.scores, self.search.survivors(len(state.scores)) or 0, False))
