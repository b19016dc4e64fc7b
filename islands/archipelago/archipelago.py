"""A whole run, advanced a slice of time at once. Where the slices fall never changes the result."""

import hashlib
import math
import time
from typing import NamedTuple

from islands.archipelago.coordinator import Coordinator
from islands.archipelago.group import Evaluator, InlineEvaluator, IslandGroup, LocalGroup
from islands.archipelago.kinds import kinds_for
from islands.archipelago.messages import Activity, Front, IslandStatus
from islands.archipelago.run_history import Columns
from islands.archipelago.spec import RunSpec
from islands.core.types import Floats, Plain
from islands.problems.problem import Milestone


class Progress(NamedTuple):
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
    """The last is the best. There are none if every evaluation failed."""
    violation: float
    failures: list[Plain]
    best_note: str | None
    fingerprint: str
    front: tuple[Front, Floats] | None
    """With several objectives: the merged front, and the reference point."""


class Archipelago:
    def __init__(self, spec: RunSpec, group: IslandGroup, state: Plain | None = None) -> None:
        self._group = group
        (_, kind), target = kinds_for(spec.problem), spec.stop.target
        self._ledger = kind.restore(state["ledger"], target) if state else kind.new(spec)
        self._planner = Coordinator(spec, self._ledger, state["planner"] if state else None)

    @classmethod
    def in_one_process(
        cls, spec: RunSpec, state: Plain | None = None, evaluator: Evaluator | None = None
    ) -> "Archipelago":
        evaluator = evaluator or InlineEvaluator(spec.problem)
        states = state["islands"] if state else None
        return cls(spec, LocalGroup(spec, range(len(spec.islands)), states, evaluator), state)

    def advance(self, seconds: float = math.inf, with_state: bool = False) -> Progress:
        group, planner = self._group, self._planner
        deadline = time.monotonic() + seconds
        finished = False
        while not finished and time.monotonic() < deadline:
            orders = planner.new_orders()
            finished = group.idle and not orders
            if not finished:
                planner.take(group.work(orders, deadline))
        if not (with_state or finished):
            return Progress(self._ledger.drain(), self._statuses(), group.activity(), False, None)
        planner.take(group.settle())
        records = self._ledger.drain()
        state = {
            "islands": group.states(),
            "journal": group.journal(),
            "planner": planner.state(),
            "ledger": self._ledger.state(),
        }
        return Progress(records, self._statuses(), group.activity(), finished, state)

    def _statuses(self) -> list[IslandStatus]:
        return self._ledger.statuses(self._group.statuses())

    def close(self) -> RunResult:
        """End the run where it stands, and account for its unfinished epoch."""
        self._planner.take(self._group.settle())
        reason = self._planner.stop_reason()
        closings, ledger = self._group.close(), self._ledger
        self._planner.close([closing.report for closing in closings])
        ledger.mark_milestone()
        records = ledger.drain()
        notes = [closing.best_note for closing in closings if closing.best_note]
        return RunResult(
            records,
            ledger.statuses([closing.status for closing in closings]),
            self._group.processes(),
            reason,
            ledger.reached,
            [Milestone(*milestone) for milestone in ledger.milestones],
            ledger.best[0],
            [
                {"island": island} | failure
                for island, closing in enumerate(closings)
                for failure in closing.failures
            ],
            next((note[2] for note in notes if (note[0], note[1]) == ledger.best), None),
            hashlib.sha256(b"".join(closing.digest for closing in closings)).hexdigest()[:32],
            ledger.front(),
        )
