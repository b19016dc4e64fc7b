"""Islands on Ray actors: spread over several, or gathered with their planner in one."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import threadpoolctl

from islands.archipelago.archipelago import Archipelago, Ending, Progress
from islands.archipelago.crew import InlineEvaluator, LocalCrew
from islands.archipelago.messages import Activity, Closing, Order, Report, Standing
from islands.archipelago.model import Model
from islands.core.types import Plain
from islands.runtime.actors import Actor, Call, answers
from islands.runtime.faults import WorkerLost
from islands.runtime.stage import Lines
from islands.runtime.warm_up import warm_up

SHIFT_SECONDS = 0.1
"""An actor answers at least this often, if its generations allow."""


def wait(calls: Sequence[Call], meanwhile: Callable[[float], None] | None = None) -> list[Any]:
    """The answers to calls, however long they take. `meanwhile` is told the seconds so far."""
    started = time.monotonic()
    while (found := answers(calls, timeout=0.5)) is None:
        if meanwhile is not None:
            meanwhile(time.monotonic() - started)
    return found


class _Shift(NamedTuple):
    reports: list[Report]
    idle: bool
    news: tuple[list[Standing], Activity] | None
    cpu_seconds: float


class ActorCrew(LocalCrew):
    def __init__(self, model: Model, members: range, states: list[Plain] | None) -> None:
        _get_ready(model)
        super().__init__(model, members, states, InlineEvaluator(model.problem))
        self._next_standings = 0.0

    def shift(self, orders: list[Order]) -> _Shift:
        now, cpu = time.monotonic(), time.thread_time()
        reports = self.work(orders, now + SHIFT_SECONDS)
        news = None
        if now >= self._next_standings or not reports:
            news = self.standings(), self.activity()
            self._next_standings = now + SHIFT_SECONDS / 2
        return _Shift(reports, self.idle, news, time.thread_time() - cpu)


class SpreadCrew:
    """Island i is on actor i modulo their count. Only orders and reports cross the wire."""

    def __init__(self, islands: int, actors: int, lines: Lines) -> None:
        self._count, self._stride, self._lines = islands, actors, lines
        self._busy: set[int] = set()
        self._unsent: dict[int, list[Order]] = {}
        """An actor that has work left is listed here even if it has no new orders."""
        self.cpu_seconds, self.shifts = 0.0, 0
        self._activity = Activity()
        self._standings: list[Standing] = self._ask_all("standings")

    @property
    def idle(self) -> bool:
        return not self._busy and not self._unsent

    def work(self, orders: list[Order], deadline: float) -> list[Report]:
        for order in orders:
            self._unsent.setdefault(order.island % self._stride, []).append(order)
        for actor in self._unsent.keys() - self._busy:
            self._lines.send(actor, "shift", self._unsent.pop(actor))
            self._busy.add(actor)
        return self._collect(min(max(deadline - time.monotonic(), 0), 1))

    def settle(self) -> list[Report]:
        reports = []
        while self._busy:
            reports += self._collect(1)
        return reports

    def standings(self) -> list[Standing]:
        return list(self._standings)

    def activity(self) -> Activity:
        return self._activity

    def journal(self) -> Plain:
        return {}

    def processes(self) -> list[str]:
        return self._ask_all("processes")

    def states(self) -> list[Plain]:
        return self._ask_all("states")

    def close(self) -> list[Closing]:
        return self._ask_all("close")

    def _receive(self, timeout: float) -> dict[int, Any]:
        found = self._lines.receive(timeout)
        for answer in found.values():
            if isinstance(answer, WorkerLost):
                raise answer
        return found

    def _collect(self, timeout: float) -> list[Report]:
        reports = []
        for actor, shift in self._receive(timeout).items():
            self._busy.remove(actor)
            if not shift.idle:
                self._unsent.setdefault(actor, [])
            if shift.news is not None:
                self._standings[actor :: self._stride], self._activity = shift.news
            self.cpu_seconds += shift.cpu_seconds
            self.shifts += 1
            reports += shift.reports
        return reports

    def _ask_all(self, method: str) -> list[Any]:
        for actor in range(self._stride):
            self._lines.send(actor, method)
        found: dict[int, list[Any]] = {}
        while len(found) < self._stride:
            found |= self._receive(1)
        return [found[i % self._stride][i // self._stride] for i in range(self._count)]


class Gathered:
    """A whole run in one actor, which does many epochs for each call."""

    def __init__(self, actor: Actor) -> None:
        self._actor = actor

    def advance(self, seconds: float, with_state: bool) -> Progress:
        progress: Progress = wait([self._actor.call("advance", seconds, with_state)])[0]
        return progress

    def close(self) -> Ending:
        ending: Ending = wait([self._actor.call("close")])[0]
        return ending


def whole_run(model: Model, state: Plain | None) -> Archipelago:
    _get_ready(model)
    return Archipelago.in_one_process(model, state)


def _get_ready(model: Model) -> None:
    warm_up(model)
    if model.problem.foreign:
        model.problem.prepare()
        threadpoolctl.threadpool_limits(1)
