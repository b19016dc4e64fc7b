"""A whole run, advanced a slice of time at once. Where the slices fall never changes the result."""

import hashlib
import math
import time
from typing import NamedTuple

from islands.archipelago.crew import Crew, Evaluator, InlineEvaluator, LocalCrew
from islands.archipelago.kinds import kinds_for
from islands.archipelago.ledger import Table
from islands.archipelago.messages import Activity, Front, Standing
from islands.archipelago.model import Model
from islands.archipelago.planner import Planner
from islands.core.types import Floats, Plain
from islands.problems.problem import Milestone


class Progress(NamedTuple):
    records: dict[str, Table]
    """New rows of the run's tables."""
    standings: list[Standing]
    activity: Activity
    finished: bool
    state: Plain | None
    """The state after these records, if it was asked for or the run has finished."""


class Ending(NamedTuple):
    records: dict[str, Table]
    standings: list[Standing]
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
    def __init__(self, model: Model, crew: Crew, state: Plain | None = None) -> None:
        self._crew = crew
        (_, kind), target = kinds_for(model.problem), model.stop.target
        self._ledger = kind.restore(state["ledger"], target) if state else kind.new(model)
        self._planner = Planner(model, self._ledger, state["planner"] if state else None)

    @classmethod
    def in_one_process(
        cls, model: Model, state: Plain | None = None, evaluator: Evaluator | None = None
    ) -> "Archipelago":
        evaluator = evaluator or InlineEvaluator(model.problem)
        states = state["islands"] if state else None
        return cls(model, LocalCrew(model, range(len(model.islands)), states, evaluator), state)

    def advance(self, seconds: float = math.inf, with_state: bool = False) -> Progress:
        crew, planner = self._crew, self._planner
        deadline = time.monotonic() + seconds
        finished = False
        while not finished and time.monotonic() < deadline:
            orders = planner.new_orders()
            finished = crew.idle and not orders
            if not finished:
                planner.take(crew.work(orders, deadline))
        if not (with_state or finished):
            return Progress(self._ledger.drain(), self._standings(), crew.activity(), False, None)
        planner.take(crew.settle())
        records = self._ledger.drain()
        state = {
            "islands": crew.states(),
            "journal": crew.journal(),
            "planner": planner.state(),
            "ledger": self._ledger.state(),
        }
        return Progress(records, self._standings(), crew.activity(), finished, state)

    def _standings(self) -> list[Standing]:
        return self._ledger.standings(self._crew.standings())

    def close(self) -> Ending:
        """End the run where it stands, and account for its unfinished epoch."""
        self._planner.take(self._crew.settle())
        reason = self._planner.stop_reason()
        closings, ledger = self._crew.close(), self._ledger
        self._planner.close([closing.report for closing in closings])
        ledger.mark_milestone()
        records = ledger.drain()
        notes = [closing.best_note for closing in closings if closing.best_note]
        return Ending(
            records,
            ledger.standings([closing.standing for closing in closings]),
            self._crew.processes(),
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
