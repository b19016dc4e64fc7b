"""Islands on Ray actors: spread over several, or gathered with their planner in one."""

import functools
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from islands.archipelago.archipelago import Archipelago, Ending, Progress
from islands.archipelago.crew import InlineEvaluator, LocalCrew
from islands.archipelago.messages import Closing, Order, Report, Standing
from islands.archipelago.model import Model
from islands.core.types import Plain
from islands.runtime.actors import Actor, Call, answers
from islands.runtime.lines import Lines
from islands.runtime.stage import Surroundings
from islands.runtime.warm_up import warm_up

SHIFT_SECONDS = 0.1
"""An actor answers at least this often, if its generations allow."""
SLOW_START_SECONDS = 20


def wait(calls: Sequence[Call], surroundings: Surroundings, if_slow: str = "") -> list[Any]:
    """The answers to calls, however long they take."""
    started = time.monotonic()
    while (found := answers(calls, timeout=0.5)) is None:
        if if_slow and time.monotonic() - started > SLOW_START_SECONDS:
            surroundings.watcher.notice(if_slow)
            if_slow = ""
    return found


def load(
    actors: Sequence[Actor], factories: Sequence[Callable[[], object]], surroundings: Surroundings
) -> None:
    calls = [actor.load(factory) for actor, factory in zip(actors, factories, strict=True)]
    wait(calls, surroundings, "Waiting for Ray to find free resources for the actors.")


class _Shift(NamedTuple):
    reports: list[Report]
    idle: bool
    standings: list[Standing] | None
    cpu_seconds: float


class _ActorCrew(LocalCrew):
    def __init__(self, model: Model, members: range, states: list[Plain] | None) -> None:
        warm_up(model)
        super().__init__(model, members, states, InlineEvaluator(model.problem))
        self._next_standings = 0.0

    def shift(self, orders: list[Order]) -> _Shift:
        now, cpu = time.monotonic(), time.thread_time()
        reports = self.work(orders, now + SHIFT_SECONDS)
        standings = None
        if now >= self._next_standings or not reports:
            standings, self._next_standings = self.standings(), now + SHIFT_SECONDS / 2
        return _Shift(reports, self.idle, standings, time.thread_time() - cpu)


def spread(
    model: Model, actors: list[Actor], state: Plain | None, surroundings: Surroundings
) -> None:
    """Put island i on actor i modulo the count."""
    count, stride = len(model.islands), len(actors)
    states = [state["islands"][k::stride] if state else None for k in range(stride)]
    factories = [
        functools.partial(_ActorCrew, model, range(k, count, stride), states[k])
        for k in range(stride)
    ]
    load(actors, factories, surroundings)


class SpreadCrew:
    """The islands that `spread` placed. Only orders and reports cross the wire."""

    def __init__(self, islands: int, actors: int, lines: Lines) -> None:
        self._count, self._stride, self._lines = islands, actors, lines
        self._busy: set[int] = set()
        self._unsent: dict[int, list[Order]] = {}
        """An actor that has work left is listed here even if it has no new orders."""
        self.cpu_seconds, self.shifts = 0.0, 0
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

    def processes(self) -> list[str]:
        return self._ask_all("processes")

    def states(self) -> list[Plain]:
        return self._ask_all("states")

    def close(self) -> list[Closing]:
        return self._ask_all("close")

    def _collect(self, timeout: float) -> list[Report]:
        reports = []
        for actor, shift in self._lines.receive(timeout).items():
            self._busy.remove(actor)
            if not shift.idle:
                self._unsent.setdefault(actor, [])
            if shift.standings is not None:
                self._standings[actor :: self._stride] = shift.standings
            self.cpu_seconds += shift.cpu_seconds
            self.shifts += 1
            reports += shift.reports
        return reports

    def _ask_all(self, method: str) -> list[Any]:
        for actor in range(self._stride):
            self._lines.send(actor, method)
        found: dict[int, list[Any]] = {}
        while len(found) < self._stride:
            found |= self._lines.receive(1)
        return [found[i % self._stride][i // self._stride] for i in range(self._count)]


class Gathered:
    """A whole run in one actor, which does many epochs for each call."""

    def __init__(
        self, actor: Actor, factory: Callable[[], object], surroundings: Surroundings
    ) -> None:
        self._actor, self._surroundings = actor, surroundings
        load([actor], [factory], surroundings)

    def advance(self, seconds: float, with_state: bool) -> Progress:
        progress: Progress = self._ask("advance", seconds, with_state)
        return progress

    def close(self) -> Ending:
        ending: Ending = self._ask("close")
        return ending

    def _ask(self, method: str, *arguments: Any) -> Any:
        return wait([self._actor.call(method, *arguments)], self._surroundings)[0]


def whole_run(model: Model, state: Plain | None) -> Archipelago:
    warm_up(model)
    return Archipelago.in_one_process(model, state)
