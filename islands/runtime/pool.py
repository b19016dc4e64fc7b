"""Evaluations spread over workers, whatever island they belong to."""

import math
import statistics
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from islands.archipelago.island import Island
from islands.archipelago.messages import Activity
from islands.archipelago.requests import Request, Requests
from islands.core.evaluations import Evaluations
from islands.core.types import Genomes, Plain
from islands.errors import RunFailed
from islands.problems.problem import Problem
from islands.runtime.executor import Transport
from islands.runtime.faults import MOST_LOSSES_IN_A_ROW, WorkerLost
from islands.runtime.supervisor import Batch

TASK_SECONDS = 0.01
"""Quick evaluations are sent together, up to about this much work."""


class _Task(NamedTuple):
    request: Request
    rows: list[int]
    started: float


class Pool(Requests):
    def __init__(self, problem: Problem, transport: Transport, journal: Plain | None) -> None:
        super().__init__(problem, journal)
        self._transport = transport
        self._idle: list[int] = []
        self._running: dict[int, _Task] = {}
        self._recent: deque[float] = deque(maxlen=31)
        self._losses_in_a_row = 0
        self.lost: list[int] = []
        """Workers that have died, for whoever added them to replace."""

    def add_worker(self, worker: int) -> None:
        self._idle.append(worker)

    def busy_workers(self) -> set[int]:
        return {*self._running, *self.lost}

    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        while not super().serve(islands, deadline):
            self._dispatch()
            has_news = self.hand_over()
            left = deadline - time.monotonic()
            # A report may let the coordinator give the next plans.
            if left <= 0 or any(island.reports for island in islands):
                return False
            if not has_news:
                self._collect(min(left, 1))
                self._dispatch()
        return True

    def evaluate(self, genomes: Genomes, meanwhile: Callable[[], object]) -> Evaluations:
        """Evaluate genomes that belong to no island, whatever the cache holds."""
        self.queue.append(request := Request(genomes, unsent=deque(range(len(genomes)))))
        while not request.is_complete:
            self._dispatch()
            self._collect(0.2)
            meanwhile()
        return request.evaluations()

    def drain(self) -> None:
        """Finish the open requests, so that leaving the pool repeats no evaluation."""
        self._dispatch()
        while self._running:
            self._collect(1)
            self._dispatch()
        self.hand_over()

    def activity(self) -> Activity:
        now = time.monotonic()
        longest = max((now - task.started for task in self._running.values()), default=0)
        return Activity(self._seconds_each(), longest)

    def _seconds_each(self) -> float | None:
        # Not from the first call alone, which may pay for imports.
        return statistics.median(self._recent) if len(self._recent) >= 3 else None

    def _dispatch(self) -> None:
        while self._idle and self.queue:
            request = self.queue[0]
            count = min(self._task_rows(), len(request.unsent))
            rows = [request.unsent.popleft() for _ in range(count)]
            if not request.unsent:
                self.queue.popleft()
            worker = self._idle.pop()
            self._running[worker] = _Task(request, rows, time.monotonic())
            self._transport.send(worker, "assess", Batch(request.genomes[rows], request.occasion))

    def _task_rows(self) -> int:
        """The rows in a task. A vectorised objective's batches stay whole, whatever the timing."""
        batch = self._problem.batch or len(self.queue[0].genomes)
        quick = TASK_SECONDS / max(self._seconds_each() or TASK_SECONDS, 1e-9)
        fair = len(self.queue[0].unsent) * len(self.queue) / len(self._idle)
        return batch * max(1, math.ceil(min(quick - 1, fair) / batch))

    def _collect(self, timeout: float) -> None:
        if not self._running:  # every worker is lost, and others are on their way
            time.sleep(timeout)
            return
        for worker, answer in self._transport.receive(timeout).items():
            task = self._running.pop(worker, None)
            if isinstance(answer, WorkerLost):
                self._lose(worker, task, answer)
            elif task is not None:
                self._idle.append(worker)
                self._accept(task, answer)

    def _accept(self, task: _Task, batch: Evaluations) -> None:
        self._losses_in_a_row = 0
        if batch.seconds is not None:
            self._recent.append(float(batch.seconds.sum()) / len(batch))
        self.fill(task.request, task.rows, batch)

    def _lose(self, worker: int, task: _Task | None, loss: WorkerLost) -> None:
        """A lost worker is not the objective's failure: its task goes to another."""
        self.lost.append(worker)
        if task is None:
            self._idle.remove(worker)
            return
        self._losses_in_a_row += 1
        if self._losses_in_a_row >= MOST_LOSSES_IN_A_ROW + len(self._idle) + len(self._running) * 2:
            raise RunFailed(f"Workers died {self._losses_in_a_row} times in a row: {loss}")
        if not task.request.unsent:
            self.queue.appendleft(task.request)
        task.request.unsent.extendleft(reversed(task.rows))
