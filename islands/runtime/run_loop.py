"""Driving one run to its end: saving it, moving it between executors, and recovering it."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from islands.archipelago.archipelago import RunResult
from islands.archipelago.spec import RunSpec
from islands.core.types import Plain
from islands.errors import RunFailed
from islands.runtime.executor import Controls, Executor
from islands.runtime.faults import MOST_LOSSES_IN_A_ROW, WorkerLost
from islands.runtime.placement import Placement
from islands.runtime.settings import Checkpoints
from islands.storage.folder import RUNNING
from islands.storage.recorder import Recorder

FIRST_SLICE_SECONDS, SLICE_SECONDS = 0.02, 0.2
MOST_CHECKPOINT_SHARE = 0.015
"""A large state is saved less often, so that saving takes no more than this share of the time."""


class Completion(NamedTuple):
    ending: RunResult
    finished: bool
    """False if the time ran out first."""
    seconds_evolving: float
    recoveries: int


def resumed_state(recorder: Recorder) -> Plain | None:
    """The state in the newest checkpoint, less any request of a callback to stop."""
    state: Plain | None = recorder.saved.get("state")
    if state is not None:
        state["history"]["stopped_at"] = None
    return state


class RunLoop:
    def __init__(
        self,
        spec: RunSpec,
        placement: Placement,
        recorder: Recorder,
        checkpoints: Checkpoints,
        controls: Controls,
        on_checkpoint: Callable[[], None],
    ) -> None:
        """`on_checkpoint` is called after each checkpoint but the last."""
        self._on_checkpoint = on_checkpoint
        self._placement, self._recorder, self._controls = placement, recorder, controls
        self._time_limit = spec.stop.seconds or math.inf
        self._every = checkpoints.every
        self._state: Plain | None = resumed_state(recorder)
        self._clock_zero: float | None = None
        self._next_checkpoint = 0.0
        self._losses_in_a_row = self._recoveries = 0

    def run(self) -> Completion:
        """Raises `KeyboardInterrupt`, after a checkpoint, when the run is interrupted."""
        after_loss = False
        while True:
            executor, reusable = None, False
            try:
                executor = self._placement.executor(self._state, after_loss)
                after_loss = False
                completion = self._run_on(executor)
                reusable = True
            except WorkerLost as loss:
                self._go_back(loss)
                completion, after_loss = None, True
            finally:
                if executor is not None:
                    executor.leave(reusable)
            if completion is not None:
                return completion

    def _seconds(self) -> float:
        """The time spent evolving. It starts with the first generation, and runs through moves."""
        if self._clock_zero is None:
            self._clock_zero = time.monotonic() - self._recorder.saved["seconds"]
            self._next_checkpoint = self._recorder.saved["seconds"] + self._every
        return time.monotonic() - self._clock_zero

    def _run_on(self, executor: Executor) -> Completion | None:
        """Run on an executor to the end, or return None with the state in hand to move on."""
        recorder, length = self._recorder, FIRST_SLICE_SECONDS
        moves = is_due = False
        while True:
            seconds = self._seconds()
            interrupted = self._controls.interrupted.is_set()
            out_of_time = self._state is not None and seconds >= self._time_limit
            halts = interrupted or out_of_time or moves
            if moves and not interrupted:
                executor.before_move()
            is_due = seconds >= self._next_checkpoint and not is_due  # work between two saves
            if self._time_limit > seconds:
                length = min(length, self._time_limit - seconds)
            wants_state = halts or is_due or seconds + length >= self._time_limit
            progress = executor.archipelago.advance(0 if halts or is_due else length, wants_state)
            seconds, length = self._seconds(), min(4 * length, SLICE_SECONDS)
            recorder.add(progress.records)
            self._controls.watcher.progress(progress, seconds)
            moves = moves or executor.should_move() or self._placement.should_move(progress)
            if progress.state is None:
                continue
            self._state = progress.state
            ends = progress.finished or out_of_time
            if interrupted or (recorder.is_kept if ends else is_due):
                self._save(progress.state, seconds, ends)
            if ends:
                ending = executor.archipelago.close()
                recorder.add(ending.records)
                return Completion(ending, progress.finished, seconds, self._recoveries)
            if interrupted:
                raise KeyboardInterrupt
            if is_due:
                recorder.report(RUNNING)
            if halts:
                return None

    def _save(self, state: Plain, seconds: float, is_last: bool) -> None:
        started = time.thread_time()
        self._recorder.checkpoint(state, seconds)
        if not is_last:
            self._on_checkpoint()
        # Gathering the state costs about as much again. Waiting for the disk is not counted.
        least_gap = 2 * (time.thread_time() - started) / MOST_CHECKPOINT_SHARE
        self._losses_in_a_row = 0
        is_large = least_gap > 1
        gap = max(self._every, least_gap) if is_large else self._every
        self._next_checkpoint = self._seconds() + gap

    def _go_back(self, loss: WorkerLost) -> None:
        if self._controls.interrupted.is_set():
            raise KeyboardInterrupt
        self._losses_in_a_row += 1
        self._recoveries += 1
        if self._losses_in_a_row >= MOST_LOSSES_IN_A_ROW:
            raise RunFailed(f"An actor died {self._losses_in_a_row} times in a row: {loss}")
        self._controls.watcher.notice("An actor was lost. Going on from the last checkpoint.")
        self._recorder.rewind()
        self._state = self._recorder.saved.get("state")
