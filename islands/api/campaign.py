"""Many runs under one MLflow run, side by side on one runtime."""

import contextlib
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from islands.analysis.trial import Trial, label
from islands.api.description import describe, describe_sweep
from islands.api.execution import evolve, stored_result
from islands.api.fronts import on_one_reference
from islands.api.life_cycle import LifeCycle, recording_faults
from islands.api.trials import trial_in
from islands.config.plan import Entry
from islands.config.request import Request
from islands.config.run_config import Composer, RunConfig
from islands.core.types import Plain
from islands.runtime.executor import Watcher
from islands.runtime.runtimes import Runtime, open_runtime
from islands.storage.folder import FAILED, RUNNING, Folder
from islands.storage.recorder import Recorder
from islands.storage.tables import read_table
from islands.tracking import layout

if TYPE_CHECKING:
    import pandas as pd

POLL_SECONDS = 0.1


class Job(NamedTuple):
    point: Plain
    config: RunConfig


def jobs_of(composer: Composer, entries: Sequence[Entry], seeds: Sequence[int]) -> list[Job]:
    """Seed by seed, so that a sweep which is cut short has about as many runs of each setting."""
    return [Job(e.point, composer.reseed(e.config, seed)) for seed in seeds for e in entries]


class _Quiet(Watcher):
    """A single run's progress is not shown, but its notices are."""

    def __init__(self, watcher: Watcher) -> None:
        self.notice = watcher.notice  # type: ignore[method-assign]


class Campaign(LifeCycle):
    def __init__(
        self,
        request: Request,
        entries: Sequence[Entry],
        watcher: Watcher,
        folder: Folder | None,
        further: Sequence[Entry] = (),
    ) -> None:
        """`folder` is that of an earlier attempt. The runs that it finished are not done again."""
        super().__init__([entry.config for entry in entries], watcher, folder)
        self._runtime_settings = entries[0].config.runtime
        self.folder.open(describe_sweep(request, entries, further))
        self._undelivered: deque[Folder] = deque()
        self._folders: list[Folder] = []
        self._threads: list[threading.Thread] = []
        self._done = self.expected_runs = 0

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        self.report(RUNNING)
        with self.uploading(), recording_faults(self.folder, self.report):
            yield
        if not self.is_tracked:
            for folder in [*self._folders, self.folder]:
                folder.remove()

    @contextlib.contextmanager
    def running(self) -> Iterator[Callable[[Sequence[Job]], list[Trial]]]:
        """Gives the function that does a batch of runs. Ray starts once for all batches."""
        try:
            with open_runtime(self._runtime_settings, self.works, _Quiet(self.watcher)) as runtime:
                yield lambda jobs: self._run_all(jobs, runtime)
        finally:
            for thread in self._threads:
                thread.join(0.5)  # their actors are gone, so each marks its run and ends

    def report(self, state: str, **details: object) -> None:
        self.folder.set_status(state, **details)
        self.submit(self.folder)

    def comparable(self, trials: Sequence[Trial]) -> list[Trial]:
        def fronts_of(trial: Trial) -> "pd.DataFrame":
            folder = self.folder.sibling(trial.row["id"])
            return read_table(folder.records, folder.read("status"), "fronts")

        return on_one_reference(trials, fronts_of)

    def await_ids(self, trials: Sequence[Trial]) -> None:
        """Wait until MLflow holds the runs, and give each trial its id there."""

        def show_backlog() -> None:
            while self._undelivered and self._undelivered[0].is_delivered():
                self._undelivered.popleft()
            self.watcher.tally(
                "runs are in MLflow", self._done - len(self._undelivered), self._done
            )

        if self.uploader is not None:
            self.uploader.flush(None, show_backlog)
        for trial in trials:
            folder = self.folder.sibling(trial.row["id"])
            trial.row["id"] = folder.public_id() if self.is_tracked else None

    def _run_all(self, jobs: Sequence[Job], runtime: Runtime) -> list[Trial]:
        waiting = deque(enumerate(jobs))
        results: queue.Queue[tuple[int, Trial] | BaseException] = queue.Queue()

        def run_next() -> None:
            try:
                place, job = waiting.popleft()
            except IndexError:  # another slot took the last
                return
            share = max(1, slots // len(jobs))
            results.put((place, self._run(job, runtime, share)))

        def fill_slot(number: int) -> None:
            try:
                while waiting and number < slots and not runtime.controls.interrupted.is_set():
                    run_next()
            except BaseException as error:
                results.put(error)

        trials: dict[int, Trial] = {}
        threads: dict[int, threading.Thread] = {}
        next_count = 0.0
        try:
            while len(trials) < len(jobs):
                if time.monotonic() >= next_count:  # nodes may have joined or left
                    slots, next_count = runtime.slots(), time.monotonic() + 2
                if not runtime.is_remote:
                    run_next()
                elif not runtime.controls.interrupted.is_set():
                    for number in range(min(slots, len(waiting))):
                        if number not in threads or not threads[number].is_alive():
                            threads[number] = threading.Thread(
                                target=fill_slot, args=(number,), daemon=True
                            )
                            threads[number].start()
                with contextlib.suppress(queue.Empty):
                    if isinstance(result := results.get(timeout=POLL_SECONDS), BaseException):
                        raise result
                    trials[result[0]] = result[1]
                    self._done += 1
                self.watcher.tally("runs done", self._done, max(self.expected_runs, len(jobs)))
                if runtime.controls.interrupted.is_set():
                    raise KeyboardInterrupt
        except BaseException:
            runtime.controls.interrupted.set()
            self._threads = list(threads.values())
            deadline = time.monotonic() + 0.7
            for thread in self._threads:
                thread.join(max(deadline - time.monotonic(), 0))
            raise
        return [trials[place] for place in range(len(jobs))]

    def _run(self, job: Job, runtime: Runtime, share: int) -> Trial:
        config, seed = job.config, job.config.spec.seed
        folder = self.folder.run_at(job.point, seed)
        self._folders.append(folder)
        description = describe(config, f"{label(job.point, short=True)} seed={seed}")
        description |= {"sweep": self.folder.key, "tags": {layout.SETTING: label(job.point)}}
        if not stored_result(folder, config, self):
            recorder = Recorder(folder, description, self.submit, keep=True)
            try:
                with recording_faults(folder, recorder.report):
                    evolve(config, runtime, recorder, time.monotonic(), share)
            except Exception as error:
                # A full disk would fail every run. Any other fault is in the run's status.
                if isinstance(error, OSError) or folder.read("status")["state"] != FAILED:
                    raise
        if self.is_tracked:
            self._undelivered.append(folder)
        return trial_in(folder, description["recipe"], job.point)
