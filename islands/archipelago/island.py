"""One subpopulation. It asks for evaluations and is told their scores; it never evaluates."""

import copy
import hashlib
from collections import deque

import numpy as np

from islands.algorithms.algorithm import Population
from islands.archipelago.logbook import Logbook
from islands.archipelago.messages import Closing, Order, Report, Standing
from islands.archipelago.migration import Migrants
from islands.archipelago.model import Model
from islands.core.streams import spawn
from islands.core.types import Floats, Genomes, Plain, Scores
from islands.problems.problem import Notes

_ISLAND_STREAMS = 0
_NOT_STATE = {"index", "orders", "reports"}


class Island:
    def __init__(self, model: Model, index: int, state: Plain | None = None) -> None:
        self.index = index
        self.orders: deque[Order] = deque()
        self.reports: list[Report] = []
        self._settings = model.islands[index]
        self._algorithm = self._settings.algorithm
        self._space = model.problem.space
        self._migration = model.migration
        self._allowed = self._most_generations = 0

        # Migration draws from its own stream, so that it changes the search only by who arrives.
        self.stream = spawn(model.seed, _ISLAND_STREAMS, index, 0)
        self.migration_stream = spawn(model.seed, _ISLAND_STREAMS, index, 1)
        self.epoch = 0
        self.epoch_begun = False
        self.generation = -1
        self.evaluations = 0
        self.arrivals: Floats | None = None
        first = self._first_genomes()
        self.asked: Genomes | None = first
        self.scored: Scores | None = None
        """The scores so far of a generation that an allowance cut short, and their notes."""
        self.notes: list[tuple[int, str]] = []
        self.population = Population(first[:0], np.empty((0, 2)))
        self.logbook = Logbook(first[:1].copy())
        if state is not None:
            state = copy.deepcopy(state)
            vars(self).update(state)
            self.population = Population(**state["population"])
            self.logbook = Logbook(**state["logbook"])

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
        if not self._has_room() and not self._follow_orders():
            return None
        if self.asked is None:
            self.asked = self._algorithm.ask(self.population, self._space, self.stream)
        done = 0 if self.scored is None else len(self.scored)
        return self.asked[done : done + self._allowed - self.evaluations]

    def receive(self, scores: Scores, notes: Notes) -> None:
        """Take the scores of the last request."""
        genomes = self.asked
        assert genomes is not None
        self.evaluations += len(scores)
        if self.scored is not None:
            notes = dict(self.notes) | {len(self.scored) + row: n for row, n in notes.items()}
            scores = np.concatenate([self.scored, scores])
            self.scored, self.notes = None, []
        if len(scores) < len(genomes):
            self.scored, self.notes = scores, list(notes.items())
            return
        self.asked = None
        if self.generation < 0:
            self.population = Population(genomes, scores)
        else:
            self._algorithm.tell(self.population, genomes, scores)
        self._record(genomes, scores, notes)

    def standing(self) -> Standing:
        log = self.logbook
        genome, failures = log.best_genome[0].copy(), log.failure_counts.tolist()
        return Standing(max(self.generation, 0), self.evaluations, log.best, genome, failures)

    def close(self) -> Closing:
        """End the island's life. A generation that was cut short counts as far as it got."""
        if self.asked is not None and self.scored is not None:
            genomes = self.asked[: len(self.scored)]
            if self.generation < 0:
                self.population = Population(genomes, self.scored)
            self._record(genomes, self.scored, dict(self.notes))
        report = self._report(None)
        digest = hashlib.sha256(self.logbook.checksum.to_bytes(4))
        digest.update(self.population.genomes.tobytes() + self.population.scores.tobytes())
        log = self.logbook
        return Closing(self.standing(), report, digest.digest(), log.failures, log.best_note)

    def _first_genomes(self) -> Genomes:
        genomes = self._space.sample(self._settings.population, self.stream)
        if self._settings.initial is not None:
            genomes[: len(self._settings.initial)] = self._settings.initial
        return genomes

    def _has_room(self) -> bool:
        return self.evaluations < self._allowed and self.generation < self._most_generations

    def _follow_orders(self) -> bool:
        """Report the epochs that are complete. True if there is one to work on."""
        while self.orders:
            order = self.orders[0]
            if order.epoch == self.epoch and self.evaluations < order.until:
                self._allowed = min(order.until, order.most_evaluations)
                self._most_generations = order.most_generations
                if self._has_room() and not self.epoch_begun:
                    self._begin_epoch(order.migrants)
                return self._has_room()
            # An earlier epoch's order is a repeat after a restore.
            if self.orders.popleft().epoch == self.epoch:
                self._end_epoch()
        return False

    def _begin_epoch(self, migrants: Migrants | None) -> None:
        self.epoch_begun = True
        if migrants is not None:
            population = self.population
            self.arrivals = self._migration.admit(population, migrants, self.migration_stream)
            self.logbook.welcome(self.generation, population.genomes, population.scores)

    def _end_epoch(self) -> None:
        emigrants = None
        if self.epoch > 0 and self._migration.size > 0:
            stream = self.migration_stream
            emigrants = self._migration.emigrants(self.population, self.index, stream)
        self.reports.append(self._report(emigrants))
        self.epoch, self.epoch_begun, self.arrivals = self.epoch + 1, False, None

    def _record(self, genomes: Genomes, scores: Scores, notes: Notes) -> None:
        self.generation += 1
        log = self.logbook
        if log.record(self.generation, self.evaluations, genomes, scores, self.population):
            log.record_failures(self.evaluations - len(scores), genomes, scores, notes, self._space)
        if notes:
            log.keep_best_note(self.generation, notes)

    def _report(self, emigrants: Migrants | None) -> Report:
        log = self.logbook
        rows, gains = log.turn_page()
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
        )
