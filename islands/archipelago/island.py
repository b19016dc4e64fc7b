"""One subpopulation. It asks for evaluations and is told their results; it never evaluates."""

import copy
import hashlib
import math
from collections import deque
from typing import Any, Literal

import numpy as np

from islands.algorithms.checked import Checked, Unchanging, own_parts
from islands.algorithms.state import State
from islands.archipelago.fused_loop import FusedLoop
from islands.archipelago.island_history import IslandHistory
from islands.archipelago.known import KnownPoints
from islands.archipelago.messages import EpochPlan, IslandResult
from islands.archipelago.migration import CheckedMigration
from islands.archipelago.spec import RunSpec
from islands.archives.archive import NOTHING
from islands.archives.report import IslandStatus, Migrants, Report
from islands.core.calls import Call
from islands.core.evaluations import Evaluations
from islands.core.ordering import VIOLATION, Failure
from islands.core.own_code import is_built_in
from islands.core.population import Population
from islands.core.rng import Rng
from islands.core.streams import spawn
from islands.core.types import Genomes, Indices, Plain, Scores
from islands.problems.problem import Occasion

MOST_KNOWN_BATCHES = 200
"""After so many batches with no new point, known ones are evaluated, so that the run ends."""
_ISLAND_STREAMS = 0
_SAVED = ("epoch", "epoch_begun", "generation", "evaluations", "retries", "batch", "arrivals")
_SAVED_REQUEST = ("asked", "with_known", "purpose", "logged")
_SAVED_STATE = ("genomes", "scores", "memory", "horizon")


class Island:
    def __init__(self, spec: RunSpec, index: int, saved: Plain | None = None) -> None:
        self.index = index
        self.plans: deque[EpochPlan] = deque()
        self.reports: list[Report] = []
        self._spec, self._problem, self._archive = spec, spec.problem, spec.archive
        own, space = spec.islands[index], spec.problem.space
        example, no_scores = space.sample(1, spawn(0)), np.empty((0, spec.problem.score_columns))
        self._migration, self._known = spec.migration, own.known
        algorithm = spec.algorithm_on(index)
        if parts := own_parts(algorithm):
            algorithm = Checked(algorithm, example)
        if not is_built_in(type(spec.migration)):
            self._migration = CheckedMigration.of(spec.migration)
            parts.append(spec.migration)
        self._unchanging = list(map(Unchanging, parts))
        self._algorithm = spec.archive.adapted(algorithm)
        self._allowed = 0
        self._fused_loop: FusedLoop | None = None
        # The fused loop has one size of batch, keeps no points, and looks none up.
        self._may_fuse = not (spec.allocator or spec.kept_points or own.known)

        # Migration has its own generator, so that it changes the search only by who arrives.
        branch = [own.known.checksum] if own.known else []
        rng, self._migration_rng = (
            Rng(spec.seed, _ISLAND_STREAMS, index, n, *branch) for n in (0, 1)
        )
        self.state: State[Any] = State(
            space,
            own.population,
            spec.horizon,
            rng,
            rng.stream,
            own.initial,
            example[:0],
            no_scores,
        )
        self.history = IslandHistory(example)
        if own.known is not None:
            given = example[:0] if own.initial is None else own.initial
            starts = own.known.starting_points(own.population - len(given), rng.stream)
            self.state.initial = np.concatenate([given, starts]) if len(starts) else own.initial
            self.history.note_known(own.known.batch)
        self.epoch, self.epoch_begun, self.generation = 0, False, -1
        self.evaluations = self.retries = 0
        self.batch = spec.batch_of(own)
        self.arrivals: tuple[Scores, list[int], Indices] | None = None
        self.asked: Genomes | None = None
        self.with_known: Genomes | None = None
        """What the algorithm asked for, if that included known points."""
        self.purpose: Literal["first", "sample", "search"] = "first"
        """Why `asked` is wanted. A sample is drawn while no evaluation has given a value."""
        self.scored: Evaluations | None = None
        """The first rows of `asked`, if the end of an epoch or of the budget cut it short."""
        self.logged = 0
        """How many of those are in the history."""
        if saved is not None:
            self._restore(copy.deepcopy(saved))

    def save(self) -> Plain:
        """A copy of all that changes. Plans are left out: the coordinator can repeat them."""
        for part in self._unchanging:
            part.check()
        saved = {name: getattr(self, name) for name in (*_SAVED, *_SAVED_REQUEST)} | {
            "scored": None if self.scored is None else self.scored.save(),
            "state": {name: getattr(self.state, name) for name in _SAVED_STATE},
            "rngs": [self.state.rng.save(), self._migration_rng.save()],
            "history": self.history.save(),
        }
        return copy.deepcopy(saved)

    def request(self) -> Genomes | None:
        """The genomes to evaluate next, or None until there is a new plan."""
        if self.evaluations >= self._allowed and not self._follow_plans():
            return None
        if self.asked is None:
            self.asked = self._ask() if self._known is None else self._ask_unknown(self._known)
        done = 0 if self.scored is None else len(self.scored)
        return self.asked[done : done + self._allowed - self.evaluations]

    def occasion(self) -> Occasion | None:
        """The island and generation of the pending evaluations, or None for a static problem."""
        if not self._problem.changes:
            return None
        company = self.asked if self._problem.batch is None else None
        first = 0 if self.scored is None else len(self.scored)
        return Occasion(self._spec.seed, self.index, self.generation + 1, company, first)

    def run_fused(self, evaluate: Call) -> bool:
        """Do generations in one compiled loop, if that is possible now. True if it was."""
        if self._fused_loop is None:
            if not self._may_fuse or self.asked is not None or self._has_no_value():
                return False
            self._fused_loop = FusedLoop.of(self._algorithm, evaluate, self._problem, self.state)
            if self._fused_loop is None:
                self._may_fuse = False
                return False
        if self.evaluations >= self._allowed and not self._follow_plans():
            return False
        most = (self._allowed - self.evaluations) // self.batch
        if self.asked is not None or most == 0:
            return False
        done = self._fused_loop.run(
            self.history, self.generation, self.evaluations, self.batch, most
        )
        self.generation += done
        self.evaluations += done * self.batch
        return True

    def receive(self, batch: Evaluations) -> None:
        """Take the evaluations of the last request."""
        batch = self._with_earlier_rows(batch)
        if self.asked is not None and len(batch.scores) < len(self.asked):
            self.scored = batch
            return
        whole = batch
        if self._known is not None and self.with_known is not None:
            whole = self._known.completed(self.with_known, batch)
        self.asked = self.with_known = self.scored = None
        self._tell(whole, batch)
        self.logged = 0

    def receive_last(self, batch: Evaluations) -> None:
        """The run is ending: take any rows of the request, which the algorithm is never told."""
        self.scored = self._with_earlier_rows(batch)

    def status(self) -> IslandStatus:
        history, generation = self.history, max(self.generation, 0)
        genome, failures = history.best_genome[0].copy(), history.failure_counts.tolist()
        return IslandStatus(
            generation, self.evaluations, history.best, genome, failures, self.retries
        )

    def close(self) -> IslandResult:
        """End the island's life. A generation that was cut short counts as far as it got."""
        self._record_unfinished_request()
        history, population = self.history, self._population()
        if history.end_row(self.generation + 1, self.evaluations, population):
            self.generation += 1
        report = self._report()
        digest = hashlib.sha256(history.checksum.to_bytes(4))
        digest.update(population.genomes.tobytes() + population.scores.tobytes())
        return IslandResult(
            self.status(),
            report,
            Population(population.genomes, population.scores),
            digest.digest(),
            history.failures,
            history.best_note,
        )

    def _restore(self, saved: Plain) -> None:
        vars(self).update(
            {name: saved[name] for name in (*_SAVED, *_SAVED_REQUEST) if name in saved}
        )
        self.scored = saved["scored"] and Evaluations(**saved["scored"])
        for name, value in saved["state"].items():
            setattr(self.state, name, value)
        for rng, own in zip((self.state.rng, self._migration_rng), saved["rngs"], strict=True):
            rng.restore(own)
        self.history = IslandHistory.restore(saved["history"])

    def _ask(self) -> Genomes:
        if not len(self.state.scores):
            self.purpose = "first"
            return self._algorithm.first(self.state)
        if self._has_no_value():  # no search has anything to go by, and a sample covers the most
            self.purpose = "sample"
            return self.state.sample(self.state.size)
        self.purpose = "search"
        return self._algorithm.ask(self.state)

    def _ask_unknown(self, known: KnownPoints) -> Genomes:
        for _ in range(MOST_KNOWN_BATCHES):
            genomes = self._ask()
            is_new = known.rows_of(genomes) < 0
            if is_new.any():
                self.with_known = None if is_new.all() else genomes
                return genomes[is_new]
            self._tell(known.completed(genomes, None), None)
        return self._ask()

    def _tell(self, batch: Evaluations, new: Evaluations | None) -> None:
        """`new` are the rows that were evaluated, and not known before."""
        begins = self.purpose == "first" or (self.purpose == "sample" and not batch.failed.all())
        if self.purpose == "search":
            self._algorithm.tell(self.state, batch)
        elif begins:
            self._algorithm.tell_first(self.state, batch)
        if new is not None:
            self._record(new)
        if begins:
            self._algorithm.begin(self.state)

    def _has_no_value(self) -> bool:
        if self._problem.changes or self.history.best_score[0, VIOLATION] < math.inf:
            return False
        return bool(self.state.population.failed.all())

    def _population(self) -> Population:
        """Until the first request is complete, the part of it that is."""
        state = self.state
        if self.scored is not None and not len(state.scores):
            return self.scored
        return Population(state.genomes, state.scores)

    def _at_hand(self) -> Population:
        """The population, with what is evaluated or known and has not reached it."""
        population = self.state.population
        if self.scored is not None:
            population += self.scored
        return population + self._known.batch if self._known and self.epoch == 0 else population

    def _with_earlier_rows(self, batch: Evaluations) -> Evaluations:
        self.evaluations += len(batch.scores)
        self.retries += batch.repeats
        return batch if self.scored is None else Evaluations.joined([self.scored, batch])

    def _follow_plans(self) -> bool:
        """Report the epochs that are complete. True if there is one to work on."""
        while self.plans:
            plan = self.plans[0]
            if plan.epoch == self.epoch and self.evaluations < plan.until:
                self._allowed = plan.allowed
                has_room = self.evaluations < plan.allowed
                if has_room and not self.epoch_begun:
                    self._begin_epoch(plan)
                return has_room
            # An earlier epoch's plan is a repeat after a restore.
            if self.plans.popleft().epoch == self.epoch:
                self._end_epoch()
        return False

    def _begin_epoch(self, plan: EpochPlan) -> None:
        self.epoch_begun, self.batch = True, plan.batch
        if self.epoch > 0:  # it may have rested
            self.generation = (self.epoch - 1) * self._spec.migration.every
        if plan.settings is not None:
            self.state.memory.update(plan.settings)
        if plan.migrants is not None and len(self.state.scores):
            self._admit(*plan.migrants)

    def _admit(self, genomes: Genomes, scores: Scores, sources: list[int]) -> None:
        state, migrants = self.state, Population(genomes, scores)
        places = self._algorithm.places(state, migrants, self._migration, self._migration_rng)
        self.arrivals = scores, sources, places
        if -1 in places.tolist():
            migrants, places = migrants[places >= 0], places[places >= 0]
        if len(places):
            self._algorithm.admit(state, migrants, places)
        if self._archive.counts_migrants:
            self.history.note_best(self.generation, state.genomes, state.scores)

    def _end_epoch(self) -> None:
        self._record_unfinished_request()
        state, algorithm = self.state, self._algorithm
        if len(state.scores):
            metrics = algorithm.metrics(state) | self._problem.metrics(state.genomes, state.scores)
            self.reports.append(self._report(self._emigrants(), algorithm.priority(state), metrics))
        else:
            self.reports.append(self._report())
        self.epoch, self.epoch_begun, self.arrivals = self.epoch + 1, False, None

    def _emigrants(self) -> Migrants | None:
        migration = self._migration
        if self.epoch == 0 or migration.size == 0:
            return None
        candidates = self._algorithm.emigrants(self.state)
        if migration.leave == "record":
            candidates = Population(self.history.best_genome, self.history.best_score) + candidates
        rows = migration.emigrants(candidates, self._migration_rng)
        genomes, scores = candidates.genomes.take(rows, 0), candidates.scores.take(rows, 0)
        return genomes, scores, [self.index] * len(rows)

    def _record_unfinished_request(self) -> None:
        if self.scored is not None and self.logged < len(self.scored):
            self._record(self.scored)
            self.logged = len(self.scored)

    def _record(self, batch: Evaluations) -> None:
        if self.logged:
            batch = batch.take(range(self.logged, len(batch.scores)))
        history, before = self.history, self.evaluations - len(batch.scores)
        if self._archive.forgets and not history.filled:
            history.best_score[0] = NOTHING
        self.generation, failed = history.record(
            self.generation, before, self.batch, batch, self._population(), self._spec.kept_points
        )
        if failed:
            history.record_failures(before, batch, self._problem.space)

    def _report(
        self,
        emigrants: Migrants | None = None,
        priority: float = 1.0,
        metrics: dict[str, float] | None = None,
    ) -> Report:
        history = self.history
        rows, gains = history.take_rows()
        failures = history.failure_counts.tolist()
        return Report(
            self.index,
            self.epoch,
            self.generation,
            history.best,
            history.best_generation,
            history.best_genome[0].copy(),
            rows,
            gains,
            self.arrivals,
            emigrants,
            priority,
            metrics,
            self._archive.elites(self._at_hand, self.epoch),
            failures[Failure.EXCEPTION] + failures[Failure.CRASH] == self.evaluations,
            history.take_points(),
        )
