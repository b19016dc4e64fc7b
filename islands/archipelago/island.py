"""One subpopulation. It asks for evaluations and is told their scores; it never evaluates."""

import copy
import hashlib
import math
from collections import deque

import numpy as np

from islands.algorithms.algorithm import Population
from islands.archipelago.fused_loop import LEAST_GENERATIONS, MOST_GENES, FusedLoop
from islands.archipelago.island_history import IslandHistory
from islands.archipelago.messages import EpochPlan, Front, IslandResult, IslandStatus, Report
from islands.archipelago.migration import Migrants
from islands.archipelago.spec import RunSpec
from islands.core.calls import Call
from islands.core.ordering import VIOLATION, Failure
from islands.core.streams import spawn
from islands.core.types import Floats, Genomes, Plain, Scores
from islands.problems.problem import Notes, Occasion

_ISLAND_STREAMS = 0
_NOT_STATE = {"index", "orders", "reports"}


class Island:
    def __init__(self, spec: RunSpec, index: int, state: Plain | None = None) -> None:
        self.index = index
        self.orders: deque[EpochPlan] = deque()
        self.reports: list[Report] = []
        self._settings = spec.islands[index]
        self._space = spec.problem.space
        self._algorithm = spec.algorithm_on(index)
        self._migration = spec.migration
        self._allowed = 0
        self._problem, self._seed = spec.problem, spec.seed
        self._sprint: FusedLoop | None = None
        self._may_sprint = spec.allocator is None  # allocator changes the batch

        # Migration draws from its own stream, so that it changes the search only by who arrives.
        self.stream = spawn(spec.seed, _ISLAND_STREAMS, index, 0)
        self.migration_stream = spawn(spec.seed, _ISLAND_STREAMS, index, 1)
        self.epoch = 0
        self.epoch_begun = False
        self.generation = -1
        self.evaluations = 0
        self.retries = 0
        self.is_sampling = False
        """Whether `asked` is another first population, because nothing has had a value yet."""
        self.horizon = spec.horizon
        self.batch = spec.batch_of(self._settings)
        self.arrivals: Floats | None = None
        first = self._first_genomes()
        self.asked: Genomes | None = first
        self.scored: Scores | None = None
        """The scores so far of a request that an allowance cut short, and their notes."""
        self.notes: list[tuple[int, str]] = []
        self.logged = 0
        """How many of those were logged at the end of an epoch."""
        self.population = Population(first[:0], np.empty((0, spec.problem.score_columns)))
        self.logbook = IslandHistory(first[:1].copy())
        if state is not None:
            state = copy.deepcopy(state)
            vars(self).update(state)
            self.population = Population(**state["population"])
            self.logbook = IslandHistory(**state["logbook"])

    def state(self) -> Plain:
        """A copy of all that changes. Orders are left out: the planner can repeat them."""
        state = {
            name: value
            for name, value in vars(self).items()
            if not name.startswith("_") and name not in _NOT_STATE
        }
        parts = {"population": vars(self.population), "logbook": self.logbook.state()}
        return copy.deepcopy(state | parts)

    def request(self) -> Genomes | None:
        """The genomes to evaluate next, or None until there are new orders."""
        if self.evaluations >= self._allowed and not self._follow_orders():
            return None
        if self.asked is None:
            self.is_sampling = self._has_no_value()
            sample, count = self._space.sample, self._settings.population
            self.asked = sample(count, self.stream) if self.is_sampling else self._ask()
        done = 0 if self.scored is None else len(self.scored)
        return self.asked[done : done + self._allowed - self.evaluations]

    def occasion(self) -> Occasion | None:
        """That of the last request, if the values depend on it."""
        return None

    def sprint(self, evaluate: Call) -> bool:
        """Do generations in one compiled loop, if that is possible now. True if it was."""
        if self._sprint is None:
            if not self._may_sprint or self.asked is not None or self._has_no_value():
                return False
            population = self.population
            steps = self._algorithm.compiled(population, self._space)
            self._may_sprint = population.genomes.size * LEAST_GENERATIONS <= MOST_GENES
            if steps is None or not self._may_sprint:
                self._may_sprint = False
                return False
            ask, tell = steps
            self._sprint = FusedLoop(ask, evaluate, tell, self._problem, population, self.stream)
        if self.evaluations >= self._allowed and not self._follow_orders():
            return False
        most = (self._allowed - self.evaluations) // self.batch
        if self.asked is not None or most == 0:
            return False
        done = self._sprint.run(self.logbook, self.generation, self.evaluations, self.batch, most)
        self.generation += done
        self.evaluations += done * self.batch
        return True

    def receive(self, scores: Scores, notes: Notes, retries: int = 0) -> None:
        """Take the scores of the last request, and the count of evaluations that were repeated."""
        genomes = self.asked
        assert genomes is not None
        self.evaluations += len(scores)
        self.retries += retries
        if self.scored is not None:
            notes = dict(self.notes) | {len(self.scored) + row: n for row, n in notes.items()}
            scores = np.concatenate([self.scored, scores])
            self.scored, self.notes = None, []
        if len(scores) < len(genomes):
            self.scored, self.notes = scores, list(notes.items())
            return
        self.asked = None
        if self.is_sampling and scores[:, VIOLATION].min() == math.inf:
            self._record(genomes, scores, notes)
        elif self.is_sampling or self.generation < 0:
            self.population = Population(genomes.copy(), scores.copy())
            self._record(genomes, scores, notes)
            self._algorithm.begin(self.population, self._space, self.stream, self.horizon)
        else:
            self._tell(genomes, scores)
            self._record(genomes, scores, notes)
        self.logged = 0

    def status(self) -> IslandStatus:
        log = self.logbook
        genome, failures = log.best_genome[0].copy(), log.failure_counts.tolist()
        generation = max(self.generation, 0)
        return IslandStatus(generation, self.evaluations, log.best, genome, failures, self.retries)

    def close(self) -> IslandResult:
        """End the island's life. A generation that was cut short counts as far as it got."""
        if self.generation < 0 and self.asked is not None and self.scored is not None:
            self.population = Population(self.asked[: len(self.scored)], self.scored)
        self._record_unfinished_request()
        if self.logbook.end_row(self.generation + 1, self.evaluations, self.population):
            self.generation += 1
        report = self._report(None)
        digest = hashlib.sha256(self.logbook.checksum.to_bytes(4))
        digest.update(self.population.genomes.tobytes() + self.population.scores.tobytes())
        log = self.logbook
        return IslandResult(self.status(), report, digest.digest(), log.failures, log.best_note)

    def _has_no_value(self) -> bool:
        """No search has anything to go by then, and a fresh sample covers the most ground."""
        if self._problem.changes or self.logbook.best_score[0, VIOLATION] < math.inf:
            return False
        return bool(np.all(self.population.scores[:, VIOLATION] == math.inf))

    def _ask(self) -> Genomes:
        return self._algorithm.ask(self.population, self._space, self.stream)

    def _tell(self, genomes: Genomes, scores: Scores) -> None:
        self._algorithm.tell(self.population, genomes, scores)

    def _admit(self, migrants: Migrants) -> Floats:
        population = self.population
        papers = self._migration.admit(population, migrants, self.migration_stream)
        self.logbook.welcome(self.generation, population.genomes, population.scores)
        return papers

    def _may_leave(self) -> Population:
        return self.population

    def _front(self) -> Front | None:
        return None

    def _first_genomes(self) -> Genomes:
        genomes = self._space.sample(self._settings.population, self.stream)
        if self._settings.initial is not None:
            genomes[: len(self._settings.initial)] = self._settings.initial
        return genomes

    def _follow_orders(self) -> bool:
        """Report the epochs that are complete. True if there is one to work on."""
        while self.orders:
            order = self.orders[0]
            if order.epoch == self.epoch and self.evaluations < order.until:
                self._allowed = order.allowed
                has_room = self.evaluations < order.allowed
                if has_room and not self.epoch_begun:
                    self._begin_epoch(order)
                return has_room
            # An earlier epoch's order is a repeat after a restore.
            if self.orders.popleft().epoch == self.epoch:
                self._end_epoch()
        return False

    def _begin_epoch(self, order: EpochPlan) -> None:
        self.epoch_begun, self.batch, population = True, order.batch, self.population
        if self.epoch > 0:  # it may have rested
            self.generation = (self.epoch - 1) * self._migration.every
        if order.settings is not None:
            population.memory.update(order.settings)
        if order.migrants is not None:
            self.arrivals = self._admit(order.migrants)

    def _end_epoch(self) -> None:
        self._record_unfinished_request()
        emigrants, population, log = None, self.population, self.logbook
        if self.epoch > 0 and self._migration.size > 0:
            record = Population(log.best_genome, log.best_score)
            emigrants = self._migration.emigrants(
                self._may_leave(), record, self.index, self.migration_stream
            )
        priority, metrics = (
            self._algorithm.priority(population),
            self._algorithm.metrics(population),
        )
        metrics = metrics | self._problem.metrics(population.genomes, population.scores)
        self.reports.append(self._report(emigrants, priority, metrics))
        self.epoch, self.epoch_begun, self.arrivals = self.epoch + 1, False, None

    def _record_unfinished_request(self) -> None:
        if self.asked is not None and self.scored is not None and self.logged < len(self.scored):
            self._record(self.asked[: len(self.scored)], self.scored, dict(self.notes))
            self.logged = len(self.scored)

    def _record(self, genomes: Genomes, scores: Scores, notes: Notes) -> None:
        if logged := self.logged:
            genomes, scores = genomes[logged:], scores[logged:]
            notes = {row - logged: note for row, note in notes.items() if row >= logged}
        log, before = self.logbook, self.evaluations - len(scores)
        self.generation, failed = log.record(
            self.generation, before, self.batch, genomes, scores, notes, self.population
        )
        if failed:
            log.record_failures(before, genomes, scores, notes, self._space)

    def _report(
        self,
        emigrants: Migrants | None,
        priority: float = 1.0,
        metrics: dict[str, float] | None = None,
    ) -> Report:
        log = self.logbook
        rows, gains = log.turn_page()
        errors = log.failure_counts[Failure.EXCEPTION] + log.failure_counts[Failure.CRASH]
        return Report(
            self.index,
            self.epoch,
            self.generation,
            log.best,
            log.best_generation,
            log.best_genome[0].copy(),
            rows,
            gains,
            self.arrivals,
            emigrants,
            priority,
            metrics,
            self._front(),
            bool(errors == self.evaluations),
        )
