"""A run that advances only when its caller supplies results."""

import contextlib
import math
import time
import uuid
from collections.abc import Iterator

import threadpoolctl

from islands.api.callback import GuardedCallback
from islands.api.description import describe
from islands.api.execution import record_result, stored_result, tables_of
from islands.api.life_cycle import LifeCycle, recording_faults
from islands.api.result import Result
from islands.api.runs import NoticesOnly
from islands.api.stored import InFolder
from islands.api.unfinished import note_so_far
from islands.archipelago.archipelago import Archipelago
from islands.archipelago.progress import Callback
from islands.archipelago.requests import Request, Requests
from islands.config.run_config import RunConfig
from islands.core.evaluations import Evaluations
from islands.core.types import Genomes
from islands.errors import BadInput, RunFailed
from islands.runtime.run_loop import Completion, resumed_state
from islands.runtime.warm_up import warm_up
from islands.storage.folder import KILLED, RUNNING, Folder
from islands.storage.recorder import Recorder
from islands.storage.told import ToldLog

CLOSING_SECONDS = 15
"""How long closing waits for MLflow."""


class RunByHand:
    """It holds its folder only during a call, so that another process can take it over."""

    def __init__(self, config: RunConfig, folder: Folder | None, callback: Callback | None) -> None:
        self.spec, self._every = config.spec, config.checkpoint.every
        self._callback = None if callback is None else GuardedCallback(callback)
        self._life = life = LifeCycle([config], NoticesOnly(), folder, by_hand=True)
        self.folder = life.folder
        self.pending: dict[int, tuple[Request, int]] = {}
        """By the id of each trial that waits for its result: its request and its row there."""
        self._final = stored_result(self.folder, config, life)
        self._failure: Exception | None = None
        self._is_finished = self._is_closed = self._final is not None
        if self._is_finished:
            return
        warm_up(self.spec, life.watcher.notice)
        self._threads = threadpoolctl.ThreadpoolController()
        self._recorder = Recorder(self.folder, describe(config), life.submit, keep=life.is_tracked)
        self._clock_zero: float = time.monotonic() - self._recorder.saved["seconds"]
        self._log, self._owner = ToldLog(self.folder), {"token": uuid.uuid4().hex}
        with recording_faults(self.folder, self._recorder.report):
            state = resumed_state(self._recorder)
            self._requests = Requests(self.spec.problem, state and state["journal"])
            self._archipelago = Archipelago.in_one_process(
                self.spec, state, self._requests, self._callback
            )
            self._advance()
            for id, result in self._log.read():
                if id in self.pending:
                    self._fill(id, result)
            self._checkpoint()
            self.folder.write("owner", self._owner)
            self._next_checkpoint = 0.0  # a process may tell one result and exit
            if self._is_finished:
                self._finish()

    @property
    def is_done(self) -> bool:
        return self._is_finished or self._seconds() >= (self.spec.stop.seconds or math.inf)

    @property
    def is_uploaded(self) -> bool:
        """Whether nothing is left to do for it. An untracked run's folder goes when it ends."""
        return not self.folder.path.exists() or self.folder.is_delivered()

    def genome_of(self, id: int) -> Genomes:
        """The genome of a waiting trial, as a batch of one row."""
        if id not in self.pending:
            state = "the run has ended" if self._is_finished else "it was told, or never asked for"
            raise BadInput(f"The trial {id!r} is not waiting for a result: {state}.")
        request, row = self.pending[id]
        return request.genomes[row : row + 1]

    def tell(self, id: int, result: Evaluations) -> None:
        self.spec.problem.hide_secrets(result)
        with self._owning():
            self._log.append(id, result)
            self._fill(id, result)
            if self._is_finished:
                self._finish()
            elif time.monotonic() >= self._next_checkpoint:
                self._checkpoint()
        if self._callback is not None and self._is_finished:
            self._callback.raise_error(None)

    def result(self) -> Result:
        if self._final is None and self._failure is None:
            if not self._is_closed:
                with self._owning():
                    self._finish() if self.is_done else self._checkpoint()
            if not self._is_finished:
                return InFolder(self.folder).result()
        self._life.wait_for_upload(None)
        if self._final is None:
            raise self._failure or RunFailed()
        return Result.from_dict({"id": self._life.id} | self._final[0], self._final[1])

    def close(self) -> None:
        if not (self._is_closed or self._is_finished):
            with contextlib.suppress(BadInput, OSError), self._owning():  # each result is saved
                self._checkpoint(KILLED)
        self._is_closed = True
        if not self.is_uploaded:
            self._life.wait_for_upload(CLOSING_SECONDS)

    @contextlib.contextmanager
    def _owning(self) -> Iterator[None]:
        again = f"islands.Optimizer.resume({self.folder.key[:8]!r})"
        if self._is_closed:
            raise BadInput(f"This Optimizer is closed. Go on with {again}.")
        self.folder.claim()
        try:
            if self.folder.read("owner") != self._owner:
                raise BadInput(f"This run has been resumed elsewhere. Take it back with {again}.")
            yield
        finally:
            self.folder.release()

    def _seconds(self) -> float:
        return time.monotonic() - self._clock_zero

    def _fill(self, id: int, result: Evaluations) -> None:
        request, row = self.pending.pop(id)
        self._requests.fill(request, [row], result)
        if request.is_complete:
            try:
                self._advance()
            except BaseException:  # the search stopped halfway, but the log has every result
                self._is_closed = True
                raise

    def _advance(self) -> None:
        """Go on until every island waits for results."""
        requests = self._requests
        with self._threads.limit(limits=1):  # as in any run, so that the roundings are the same
            while not (step := self._archipelago.step()).is_finished:
                if not (step.has_moved or any(own.is_complete for own in requests.open.values())):
                    break
        self._is_finished = step.is_finished
        requests.queue.clear()
        for island, request in requests.open.items():
            while request.unsent:
                row = request.unsent.popleft()
                id = (island.evaluations + row) * len(self.spec.islands) + island.index
                self.pending[id] = request, row

    def _checkpoint(self, status: str = RUNNING) -> None:
        self._save()
        note_so_far(self.spec, self._recorder)
        self._recorder.report(status)
        self._next_checkpoint = time.monotonic() + self._every

    def _save(self) -> None:
        news = self._archipelago.advance(0, with_state=True)
        self._recorder.add(news.records)
        self._recorder.checkpoint(news.state or {}, self._seconds())

    def _finish(self) -> None:
        recorder = self._recorder
        self._save()
        completion = Completion(self._archipelago.close(), self._is_finished, self._seconds(), 0)
        recorder.add(completion.ending.records)
        self._is_finished, self.pending = True, {}
        self._log.remove()
        try:
            with recording_faults(self.folder, recorder.report):
                watcher = self._life.watcher
                summary = record_result(self.spec, completion, recorder, self._clock_zero, watcher)
            self._final = summary, tables_of(recorder)
        except (RunFailed, BadInput) as error:  # nothing gave a value, which `result` will say
            self._failure = error
