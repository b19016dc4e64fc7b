"""A group of islands and their evaluator. The runtime has other kinds of both."""

import os
import socket
import time
from collections.abc import Iterable, Sequence
from typing import Protocol

from islands.archipelago.island import Island
from islands.archipelago.messages import Activity, EpochPlan, IslandResult
from islands.archipelago.spec import RunSpec
from islands.archives.report import IslandStatus, Report
from islands.core.types import Plain
from islands.problems.problem import Problem, timed_evaluations


class Evaluator(Protocol):
    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        """Answer the islands' requests, for a while. True if none has a request left."""

    def activity(self) -> Activity: ...

    def save(self) -> Plain:
        """The finished evaluations that no island has received yet, and any cache."""

    def conclude(self, islands: Sequence[Island]) -> None:
        """The run is ending: give the islands what has been evaluated of their requests."""


class IslandGroup(Protocol):
    @property
    def idle(self) -> bool:
        """Whether every island has done all that its plans allow."""

    def work(self, plans: list[EpochPlan], deadline: float) -> list[Report]:
        """Pass on plans, and work until there are reports or the deadline has passed."""

    def settle(self) -> list[Report]:
        """Wait for the work under way, so that the islands' states can be saved together."""

    def statuses(self) -> list[IslandStatus]: ...

    def activity(self) -> Activity: ...

    def journal(self) -> Plain:
        """The evaluator's state."""

    def processes(self) -> list[str]:
        """Each island's host and process id."""

    def states(self) -> list[Plain]: ...

    def close(self) -> list[IslandResult]: ...


class InlineEvaluator:
    """Evaluates in this process, a generation of each island in turn."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._call = problem, problem.compiled()
        self._seconds, self._evaluations = 0.0, 0

    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        problem, clock = self._problem, time.monotonic
        while True:
            now = None
            for island in islands:
                if self._call and island.run_fused(self._call):
                    now = clock()
                elif (genomes := island.request()) is not None:
                    batch = timed_evaluations(problem, genomes, island.occasion())
                    assert batch.seconds is not None
                    self._seconds += batch.seconds.item(0) * len(genomes)
                    self._evaluations += len(genomes)
                    if batch.notes or batch.extras:
                        problem.hide_secrets(batch)
                    island.receive(batch)
                    now = clock()
            if now is None or now >= deadline:
                return now is None

    def activity(self) -> Activity:
        seconds, evaluations = self._seconds, self._evaluations
        self._seconds, self._evaluations = 0.0, 0
        return Activity(seconds / evaluations if evaluations else None)

    def save(self) -> Plain:
        return {}

    def conclude(self, islands: Sequence[Island]) -> None:
        pass


class LocalGroup:
    """Some of a run's islands, or all of them, in this process."""

    def __init__(
        self,
        spec: RunSpec,
        members: Iterable[int],
        states: Sequence[Plain] | None,
        evaluator: Evaluator,
    ) -> None:
        self._by_index = {
            index: Island(spec, index, states[place] if states else None)
            for place, index in enumerate(members)
        }
        self._islands = list(self._by_index.values())
        self._evaluator = evaluator
        self.idle = True

    def work(self, plans: list[EpochPlan], deadline: float) -> list[Report]:
        for plan in plans:
            self._by_index[plan.island].plans.append(plan)
        self.idle = self._evaluator.serve(self._islands, deadline)
        return self.settle()

    def settle(self) -> list[Report]:
        reports = []
        for island in self._islands:
            reports += island.reports
            island.reports.clear()
        return reports

    def statuses(self) -> list[IslandStatus]:
        return [island.status() for island in self._islands]

    def activity(self) -> Activity:
        return self._evaluator.activity()

    def journal(self) -> Plain:
        return self._evaluator.save()

    def processes(self) -> list[str]:
        return [f"{socket.gethostname()}:{os.getpid()}"] * len(self._islands)

    def states(self) -> list[Plain]:
        return [island.save() for island in self._islands]

    def close(self) -> list[IslandResult]:
        self._evaluator.conclude(self._islands)
        return [island.close() for island in self._islands]
