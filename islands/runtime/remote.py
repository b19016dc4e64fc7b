"""Islands on Ray actors: spread over several, or gathered with their coordinator in one."""

import functools
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import threadpoolctl

from islands.archipelago.archipelago import Archipelago, RunResult, Slice
from islands.archipelago.group import InlineEvaluator, LocalGroup
from islands.archipelago.messages import Activity, EpochPlan, IslandResult
from islands.archipelago.spec import RunSpec
from islands.archives.report import IslandStatus, Report
from islands.core.types import Plain
from islands.runtime.actors import Actor, ObjectRef, answers
from islands.runtime.executor import Transport
from islands.runtime.faults import WorkerLost
from islands.runtime.warm_up import warm_up

STEP_SECONDS = 0.1
"""An actor answers at least this often, if its generations allow."""


def wait(calls: Sequence[ObjectRef], meanwhile: Callable[[float], None] | None = None) -> list[Any]:
    """The answers to calls, however long they take. `meanwhile` is told the seconds so far."""
    started = time.monotonic()
    while (found := answers(calls, timeout=0.5)) is None:
        if meanwhile is not None:
            meanwhile(time.monotonic() - started)
    return found


class _Step(NamedTuple):
    reports: list[Report]
    idle: bool
    news: tuple[list[IslandStatus], Activity] | None
    cpu_seconds: float


class ActorGroup(LocalGroup):
    def __init__(self, spec: RunSpec, members: range, states: list[Plain] | None) -> None:
        _get_ready(spec)
        super().__init__(spec, members, states, InlineEvaluator(spec.problem))
        self._next_statuses = 0.0

    def step(self, plans: list[EpochPlan]) -> _Step:
        now, cpu = time.monotonic(), time.thread_time()
        reports = self.work(plans, now + STEP_SECONDS)
        news = None
        if now >= self._next_statuses or not reports:
            news = self.statuses(), self.activity()
            self._next_statuses = now + STEP_SECONDS / 2
        return _Step(reports, self.idle, news, time.thread_time() - cpu)


class SpreadGroup:
    """Island i is on actor i modulo their count. Only plans and reports cross the wire."""

    def __init__(self, islands: int, actors: int, transport: Transport) -> None:
        self._count, self._stride, self._transport = islands, actors, transport
        self._busy: set[int] = set()
        self._unsent: dict[int, list[EpochPlan]] = {}
        """An actor that has work left is listed here even if it has no new plans."""
        self.cpu_seconds, self.steps = 0.0, 0
        self._activity = Activity()
        self._statuses: list[IslandStatus] = self._ask_all("statuses")

    @property
    def idle(self) -> bool:
        return not self._busy and not self._unsent

    def work(self, plans: list[EpochPlan], deadline: float) -> list[Report]:
        for plan in plans:
            self._unsent.setdefault(plan.island % self._stride, []).append(plan)
        for actor in self._unsent.keys() - self._busy:
            self._transport.send(actor, "step", self._unsent.pop(actor))
            self._busy.add(actor)
        return self._collect(min(max(deadline - time.monotonic(), 0), 1))

    def settle(self) -> list[Report]:
        reports = []
        while self._busy:
            reports += self._collect(1)
        return reports

    def statuses(self) -> list[IslandStatus]:
        return list(self._statuses)

    def activity(self) -> Activity:
        return self._activity

    def journal(self) -> Plain:
        return {}

    def processes(self) -> list[str]:
        return self._ask_all("processes")

    def states(self) -> list[Plain]:
        return self._ask_all("states")

    def close(self) -> list[IslandResult]:
        return self._ask_all("close")

    def _receive(self, timeout: float) -> dict[int, Any]:
        found = self._transport.receive(timeout)
        for answer in found.values():
            if isinstance(answer, WorkerLost):
                raise answer
        return found

    def _collect(self, timeout: float) -> list[Report]:
        reports = []
        for actor, step in self._receive(timeout).items():
            self._busy.remove(actor)
            if not step.idle:
                self._unsent.setdefault(actor, [])
            if step.news is not None:
                self._statuses[actor :: self._stride], self._activity = step.news
            self.cpu_seconds += step.cpu_seconds
            self.steps += 1
            reports += step.reports
        return reports

    def _ask_all(self, method: str) -> list[Any]:
        for actor in range(self._stride):
            self._transport.send(actor, method)
        found: dict[int, list[Any]] = {}
        while len(found) < self._stride:
            found |= self._receive(1)
        return [found[i % self._stride][i // self._stride] for i in range(self._count)]


class Gathered:
    """A whole run in one actor, which does many epochs for each call."""

    def __init__(self, actor: Actor) -> None:
        self._actor = actor

    def advance(self, seconds: float, with_state: bool) -> Slice:
        progress: Slice = wait([self._actor.call("advance", seconds, with_state)])[0]
        return progress

    def close(self) -> RunResult:
        ending: RunResult = wait([self._actor.call("close")])[0]
        return ending


def whole_run(spec: RunSpec, state: Plain | None) -> Archipelago:
    _get_ready(spec)
    return Archipelago.in_one_process(spec, state)


def _get_ready(spec: RunSpec) -> None:
    warm_up(spec)
    if spec.problem.is_user_code:
        spec.problem.prepare()
    _limit_threads(len(sys.modules))


@functools.cache
def _limit_threads(modules: int) -> None:
    """Threads change roundings. Finding the libraries is slow, so only an import repeats it."""
    threadpoolctl.threadpool_limits(1)
