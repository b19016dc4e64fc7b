"""Islands on Ray actors: spread over several, or gathered with their planner in one."""

import functools
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from islands.archipelago.archipelago import Archipelago, Ending, Progress
from islands.archipelago.crew import InlineEvaluator, LocalCrew
from islands.archipelago.messages import Closing, Order, Report, Standing
from islands.archipelago.model import Model
from islands.core.types import Plain
from islands.runtime.actors import Actor, Call, answers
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
        if now >= self._next_standings:
            standings, self._next_standings = self.standings(), now + SHIFT_SECONDS / 2
        return _Shift(reports, self.idle, standings, time.thread_time() - cpu)


class SpreadCrew:
    """Island i is on actor i modulo the count. Only orders and reports cross the wire."""

    def __init__(
        self, model: Model, actors: list[Actor], state: Plain | None, surroundings: Surroundings
    ) -> None:
        self._actors, self._surroundings = actors, surroundings
        self._calls: list[deque[Call]] = [deque() for _ in actors]
        self._has_work = [False] * len(actors)
        self.cpu_seconds, self.rounds = 0.0, 0
        count, stride = len(model.islands), len(actors)
        factories = [
            functools.partial(
                _ActorCrew,
                model,
                range(k, count, stride),
                state["islands"][k::stride] if state else None,
            )
            for k in range(stride)
        ]
        load(actors, factories, surroundings)
        self._count = count
        self._standings: list[Standing] = self._ask_all("standings")

    @property
    def idle(self) -> bool:
        return not any(self._calls) and not any(self._has_work)

    def work(self, orders: list[Order], deadline: float) -> list[Report]:
        stride = len(self._actors)
        own: list[list[Order]] = [[] for _ in self._actors]
        for order in orders:
            own[order.island % stride].append(order)
        for k, actor in enumerate(self._actors):
            if own[k] or (self._has_work[k] and not self._calls[k]):
                self._calls[k].append(actor.call("shift", own[k]))
        shifts = answers(self._oldest_calls(), max(deadline - time.monotonic(), SHIFT_SECONDS))
        return [] if shifts is None else self._collect(shifts)

    def settle(self) -> list[Report]:
        reports = []
        while any(self._calls):
            reports += self._collect(wait(self._oldest_calls(), self._surroundings))
        return reports

    def standings(self) -> list[Standing]:
        return list(self._standings)

    def processes(self) -> list[str]:
        return self._ask_all("processes")

    def states(self) -> list[Plain]:
        return self._ask_all("states")

    def close(self) -> list[Closing]:
        return self._ask_all("close")

    def _oldest_calls(self) -> list[Call]:
        return [calls[0] for calls in self._calls if calls]

    def _collect(self, shifts: list[_Shift]) -> list[Report]:
        reports = []
        busy = [k for k, calls in enumerate(self._calls) if calls]
        for k, shift in zip(busy, shifts, strict=True):
            self._calls[k].popleft()
            self._has_work[k] = not shift.idle
            self.cpu_seconds += shift.cpu_seconds
            if shift.standings is not None:
                self._standings[k :: len(self._actors)] = shift.standings
            reports += shift.reports
        self.rounds += 1
        return reports

    def _ask_all(self, method: str) -> list[Any]:
        by_island: list[Any] = [None] * self._count
        calls = [actor.call(method) for actor in self._actors]
        for k, found in enumerate(wait(calls, self._surroundings)):
            by_island[k :: len(self._actors)] = found
        return by_island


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
