"""Evaluations spread over workers, whatever island they belong to."""

import math
import statistics
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from islands.archipelago.island import Island
from islands.archipelago.messages import Activity
from islands.core.types import Genomes, Plain, Scores
from islands.errors import RunFailed
from islands.problems.problem import Notes, Occasion, Problem
from islands.runtime.executor import Transport
from islands.runtime.faults import MOST_LOSSES_IN_A_ROW, WorkerLost
from islands.runtime.supervisor import Assessed, Batch

TASK_SECONDS = 0.01
"""Quick evaluations are sent together, up to about this much work."""
_REPEAT = "This point had already been evaluated."


@dataclass
class _Request:
    """An island's batch. Rows that are not scored yet hold NaN."""

    occasion: Occasion | None
    genomes: Genomes
    scores: Scores
    notes: Notes
    keys: list[bytes] | None
    unsent: deque[int] = field(default_factory=deque)
    missing: int = 0
    retries: int = 0


class _Task(NamedTuple):
    request: _Request
    rows: list[int]
    started: float


class Pool:
    def __init__(self, problem: Problem, transport: Transport, journal: Plain | None) -> None:
        self._problem, self._transport = problem, transport
        self._idle: list[int] = []
        self._running: dict[int, _Task] = {}
        self._open: dict[Island, _Request] = {}
        self._queue: deque[_Request] = deque()
        self._recent: deque[float] = deque(maxlen=31)
        self._losses_in_a_row = 0
        self.lost: list[int] = []
        """Workers that have died, for whoever added them to replace."""
        self._no_scores = np.empty((0, problem.score_columns))
        journal = journal or {"requests": [], "keys": [], "scores": self._no_scores}
        self._saved = {(island, first): rest for island, first, *rest in journal["requests"]}
        self._cache = dict(
            zip(map(bytes, journal["keys"]), journal["scores"].tolist(), strict=True)
        )
        self._followers: dict[bytes, list[tuple[_Request, int]]] = {}
        """The rows that wait for an equal point's evaluation."""

    def add_worker(self, worker: int) -> None:
        self._idle.append(worker)

    def busy_workers(self) -> set[int]:
        return {*self._running, *self.lost}

    def serve(self, islands: Sequence[Island], deadline: float) -> bool:
        while True:
            for island in islands:
                if island not in self._open and (genomes := island.request()) is not None:
                    self._open_request(island, genomes)
            if not self._open:
                return True
            complete = self._hand_over()
            left = deadline - time.monotonic()
            # A report may let the planner give the next orders.
            if left <= 0 or any(island.reports for island in islands):
                return False
            if not complete:
                self._collect(min(left, 1))

    def evaluate(self, genomes: Genomes, meanwhile: Callable[[], object]) -> tuple[Scores, Notes]:
        """Score genomes that belong to no island, whatever the cache holds."""
        scores = np.full((len(genomes), self._problem.score_columns), math.nan)
        request = _Request(None, genomes, scores, {}, None, deque(range(len(scores))), len(scores))
        self._queue.append(request)
        while request.missing:
            self._dispatch()
            self._collect(0.2)
            meanwhile()
        return scores, request.notes

    def drain(self) -> None:
        """Finish the open requests, so that leaving the pool repeats no evaluation."""
        self._hand_over()
        while self._running:
            self._collect(1)
            self._hand_over()

    def conclude(self) -> None:
        for island, request in self._open.items():
            if done := int(np.argmax(np.isnan(request.scores[:, 0]))):
                notes = {row: note for row, note in request.notes.items() if row < done}
                island.receive(request.scores[:done], notes, request.retries)

    def activity(self) -> Activity:
        now = time.monotonic()
        longest = max((now - task.started for task in self._running.values()), default=0)
        return Activity(self._seconds_each(), longest)

    def state(self) -> Plain:
        requests = [
            [island.index, island.evaluations, r.scores.copy(), list(r.notes.items()), r.retries]
            for island, r in self._open.items()
        ]
        return {
            "requests": requests + [[*place, *rest] for place, rest in self._saved.items()],
            "keys": np.frombuffer(b"".join(self._cache), np.uint8).reshape(-1, 16),
            "scores": np.array(list(self._cache.values())).reshape(-1, self._problem.score_columns),
        }

    def _seconds_each(self) -> float | None:
        # Not from the first call alone, which may pay for imports.
        return statistics.median(self._recent) if len(self._recent) >= 3 else None

    def _open_request(self, island: Island, genomes: Genomes) -> None:
        place = island.index, island.evaluations
        saved, notes, *retries = self._saved.pop(place, (self._no_scores, []))
        scores = np.full((len(genomes), self._problem.score_columns), math.nan)
        scores[: len(saved)] = saved
        keys = self._problem.cache_keys(genomes)
        request = _Request(
            island.occasion(), genomes, scores, dict(notes), keys, retries=sum(retries)
        )
        rows = np.flatnonzero(np.isnan(scores[:, 0])).tolist()
        request.missing = len(rows)
        for row in rows:
            key = request.keys and request.keys[row]
            if not key:
                request.unsent.append(row)
            elif key in self._cache:
                score = self._cache[key]
                self._fill(request, row, score, _REPEAT if score[0] == math.inf else None)
            elif key in self._followers:
                self._followers[key].append((request, row))
            else:
                self._followers[key] = []
                request.unsent.append(row)
        self._open[island] = request
        if request.unsent:
            self._queue.append(request)

    def _hand_over(self) -> bool:
        """Give tasks to idle workers, and scores to islands. True if an island got some."""
        self._dispatch()
        complete = [island for island, request in self._open.items() if not request.missing]
        for island in complete:
            request = self._open.pop(island)
            island.receive(request.scores, request.notes, request.retries)
        return bool(complete)

    def _dispatch(self) -> None:
        while self._idle and self._queue:
            request = self._queue[0]
            count = min(self._task_rows(), len(request.unsent))
            rows = [request.unsent.popleft() for _ in range(count)]
            if not request.unsent:
                self._queue.popleft()
            worker = self._idle.pop()
            self._running[worker] = _Task(request, rows, time.monotonic())
            self._transport.send(worker, "assess", Batch(request.genomes[rows], request.occasion))

    def _task_rows(self) -> int:
        """Whole batches, since a vectorised objective's batches must not depend on timing."""
        batch = self._problem.batch or len(self._queue[0].genomes)
        quick = TASK_SECONDS / max(self._seconds_each() or TASK_SECONDS, 1e-9)
        fair = len(self._queue[0].unsent) * len(self._queue) / len(self._idle)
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

    def _accept(self, task: _Task, answer: Assessed) -> None:
        request, self._losses_in_a_row = task.request, 0
        self._recent.append(answer.seconds / len(task.rows))
        request.retries += answer.retries
        notes = self._problem.without_secrets(answer.notes)
        for place, (row, score) in enumerate(zip(task.rows, answer.scores.tolist(), strict=True)):
            waiting = [(request, row)]
            if request.keys:
                self._cache[request.keys[row]] = score
                waiting += self._followers.pop(request.keys[row])
            for waiter in waiting:
                self._fill(*waiter, score, notes.get(place))

    def _fill(self, request: _Request, row: int, score: list[float], note: str | None) -> None:
        request.scores[row] = score
        request.missing -= 1
        if note is not None:
            request.notes[row] = note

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
            self._queue.appendleft(task.request)
        task.request.unsent.extendleft(reversed(task.rows))
