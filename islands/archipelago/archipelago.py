"""A whole run, advanced a slice of time at once. Where the slices fall never changes the result."""

import hashlib
import math
import time
from typing import NamedTuple

from islands.archipelago.coordinator import Coordinator
from islands.archipelago.group import Evaluator, InlineEvaluator, IslandGroup, LocalGroup
from islands.archipelago.messages import Activity
from islands.archipelago.points import populations_table
from islands.archipelago.progress import Callback
from islands.archipelago.run_history import RunHistory
from islands.archipelago.spec import RunSpec
from islands.archives.archive import Archive
from islands.archives.report import IslandStatus
from islands.core.types import Columns, Plain
from islands.problems.problem import Milestone


class StepResult(NamedTuple):
    is_finished: bool
    has_moved: bool
    """False if the islands only wait for evaluations."""


class Slice(NamedTuple):
    """What happened in one slice of time."""

    records: dict[str, Columns]
    """New rows of the run's tables."""
    statuses: list[IslandStatus]
    activity: Activity
    finished: bool
    state: Plain | None
    """The state after these records, if it was asked for or the run has finished."""


class RunResult(NamedTuple):
    records: dict[str, Columns]
    statuses: list[IslandStatus]
    processes: list[str]
    stop_reason: str | None
    """None if a budget ended the run."""
    reached: tuple[int, int] | None
    milestones: list[Milestone]
    """The best at growing intervals, and at the end. Empty if every evaluation failed."""
    archive: Archive
    failures: list[Plain]
    best_note: str | None
    fingerprint: str


class Archipelago:
    def __init__(
        self,
        spec: RunSpec,
        group: IslandGroup,
        state: Plain | None = None,
        callback: Callback | None = None,
    ) -> None:
        self._group, self._problem = group, spec.problem
        self._history = RunHistory(spec, state["history"] if state else None, callback)
        self._coordinator = Coordinator(
            spec, self._history, state["coordinator"] if state else None
        )

    @classmethod
    def in_one_process(
        cls,
        spec: RunSpec,
        state: Plain | None = None,
        evaluator: Evaluator | None = None,
        callback: Callback | None = None,
    ) -> "Archipelago":
        evaluator = evaluator or InlineEvaluator(spec.problem)
        states = state["islands"] if state else None
        return cls(
            spec, LocalGroup(spec, range(len(spec.islands)), states, evaluator), state, callback
        )

    def step(self, deadline: float = math.inf) -> StepResult:
        """Give the islands their new plans, let them work, and take their reports."""
        plans = self._coordinator.new_plans()
        if self._group.idle and not plans:
            return StepResult(True, False)
        reports = self._group.work(plans, deadline)
        self._coordinator.take(reports)
        return StepResult(False, bool(plans or reports or self._group.idle))

    def advance(self, seconds: float = math.inf, with_state: bool = False) -> Slice:
        group, coordinator = self._group, self._coordinator
        deadline = time.monotonic() + seconds
        finished = False
        while not finished and time.monotonic() < deadline:
            finished = self.step(deadline).is_finished
        if not (with_state or finished):
            return Slice(self._history.drain(), self._statuses(), group.activity(), False, None)
        coordinator.take(group.settle())
        records = self._history.drain()
        state = {
            "islands": group.states(),
            "journal": group.journal(),
            "coordinator": coordinator.save(),
            "history": self._history.save(),
        }
        return Slice(records, self._statuses(), group.activity(), finished, state)

    def _statuses(self) -> list[IslandStatus]:
        return self._history.archive.statuses(self._group.statuses())

    def close(self, with_populations: bool = True) -> RunResult:
        """End the run where it stands, and account for its unfinished epoch."""
        self._coordinator.take(self._group.settle())
        reason = self._coordinator.stop_reason()
        results, history = self._group.close(), self._history
        self._coordinator.close([result.report for result in results])
        history.mark_milestone()
        records = history.drain()
        populations = [result.population for result in results]
        if with_populations and history.archive.best_genome is not None:
            records["populations"] = populations_table(self._problem, populations)
        notes = [result.best_note for result in results if result.best_note]
        return RunResult(
            records,
            history.archive.statuses([result.status for result in results]),
            self._group.processes(),
            reason,
            history.reached,
            [Milestone(*milestone) for milestone in history.milestones],
            history.archive,
            [
                {"island": island} | failure
                for island, result in enumerate(results)
                for failure in result.failures
            ],
            next((note[2] for note in notes if note[:2] == history.archive.best), None),
            hashlib.sha256(b"".join(result.digest for result in results)).hexdigest()[:32],
        )
