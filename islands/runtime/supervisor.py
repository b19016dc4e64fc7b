"""A process that evaluates in a forked child, and survives whatever the child does.

It is started clean, because forking a process that has Ray's threads is not safe. When its parent
goes, for any reason, it kills the child and all that the child started.
"""

import contextlib
import faulthandler
import math
import os
import pickle
import shutil
import signal
import sys
import tempfile
import time
from collections import deque
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
import psutil

from islands.core.evaluations import Evaluations
from islands.core.ordering import Failure, to_scores
from islands.core.types import Genomes
from islands.problems.problem import Occasion, timed_evaluations, users_part, users_traceback
from islands.runtime.settings import Evaluation
from islands.runtime.shipping import Workspace
from islands.runtime.signals import handling


class Setup(NamedTuple):
    problem: bytes
    batch: int | None
    score_columns: int
    evaluation: Evaluation
    workspace: Workspace


class Batch(NamedTuple):
    genomes: Genomes
    occasion: Occasion | None


class _Lost(Exception):
    def __init__(self, kind: Failure, note: str) -> None:
        self.kind, self.note = kind, note


class _Child:
    def __init__(self, setup: Setup, parent: Connection) -> None:
        self._parent = parent
        self._scratch = Path(tempfile.mkdtemp(prefix="islands-"))
        self.connection, theirs = Pipe()
        self._pid = os.fork()
        if self._pid == 0:
            parent.close()
            self.connection.close()
            _evaluate_forever(setup, theirs, self._scratch)
        theirs.close()
        with contextlib.suppress(OSError):
            os.setpgid(self._pid, self._pid)

    def receive(self, timeout: float | None) -> Any:
        deadline = time.monotonic() + (timeout or math.inf)
        # On a busy machine an answer may come just as the time is up, or just before a crash.
        while (left := deadline - time.monotonic()) > 0 or self.connection.poll():
            ready = wait([self.connection, self._parent], min(max(left, 0), 0.5))
            if self._parent in ready:  # it never speaks out of turn, so it is leaving
                raise SystemExit
            if ready:
                with contextlib.suppress(EOFError, OSError):
                    return self.connection.recv()
            options = os.WEXITED | os.WNOWAIT | (0 if ready else os.WNOHANG)
            if ended := os.waitid(os.P_PID, self._pid, options):
                if not ready and self.connection.poll():
                    continue
                code, trace = ended.si_status, (self._scratch / "fault").read_text()
                trace = users_part(trace.partition("Extension modules:")[0])
                is_exit = ended.si_code == os.CLD_EXITED
                how = f"exited with {code}" if is_exit else f"died: {signal.strsignal(code)}"
                raise _Lost(Failure.CRASH, f"The evaluation's process {how}.\n{trace}")
        outputs = [
            path.read_bytes()[-4000:] for path in sorted(self._scratch.glob("*/[oe][ur][tr]"))
        ]
        printed = b"\n".join(outputs).decode(errors="replace")
        raise _Lost(Failure.TIMEOUT, f"The evaluation took more than {timeout:g} s.\n{printed}")

    def kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            for process in psutil.Process(self._pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()  # it may have left the group
        with contextlib.suppress(OSError):
            os.killpg(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self.connection.close()
        shutil.rmtree(self._scratch, ignore_errors=True)


def _evaluate_forever(setup: Setup, connection: Connection, scratch: Path) -> NoReturn:
    try:
        os.setpgid(0, 0)
        faulthandler.enable((scratch / "fault").open("w"))
        setup.workspace.enter()
        tempfile.tempdir = str(scratch)
        try:
            problem = pickle.loads(setup.problem)
            problem.prepare()
        except Exception as error:
            connection.send(users_traceback(error))
            raise
        connection.send(None)
        while True:
            batches, occasion = connection.recv()
            for genomes in batches:
                batch = timed_evaluations(problem, genomes, occasion)
                batch.genomes = genomes[:, :0]  # the driver has them
                connection.send(batch)
    finally:
        os._exit(1)


class _Supervisor:
    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._child: _Child | None = None

    def serve(self) -> None:
        while (message := self._parent.recv()) is not None:
            if not isinstance(message, Batch):
                self.stop_child()
                self._setup: Setup = message
            try:
                self._ready_child()
                self._parent.send(
                    self._with_retries(message) if message is not self._setup else None
                )
            except ImportError as error:
                self._parent.send(error)

    def stop_child(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.kill()

    def _ready_child(self) -> _Child:
        if self._child is None:
            self._child = _Child(self._setup, self._parent)
            try:
                trouble = self._child.receive(None)
            except _Lost as loss:
                trouble = loss.note
            if trouble:
                self.stop_child()
                raise ImportError(f"The objective could not be loaded by a worker:\n{trouble}")
        return self._child

    def _with_retries(self, request: Batch) -> Evaluations:
        genomes, self._occasion = request
        batch = self._assess(genomes, self._setup.batch or len(genomes))
        for _ in range(self._setup.evaluation.retries):
            if not len(failed := np.flatnonzero(batch.failed)):
                break
            both = Evaluations.joined([batch, self._assess(genomes[failed], 1)])
            rows = np.arange(len(batch))
            rows[failed] = np.arange(len(batch), len(both))
            batch = both.take(rows)
            batch.repeats = both.repeats + len(failed)
        return batch

    def _assess(self, genomes: Genomes, size: int) -> Evaluations:
        waiting = deque(genomes[start : start + size] for start in range(0, len(genomes), size))
        parts, repeats, setup = [], 0, self._setup
        while waiting:
            child = self._ready_child()
            with contextlib.suppress(OSError):  # if it has died, `receive` says how
                child.connection.send((list(waiting), self._occasion))
            try:
                while waiting:
                    started = time.perf_counter()
                    parts.append(child.receive(setup.evaluation.timeout))
                    waiting.popleft()
            except _Lost as loss:
                seconds, rows = time.perf_counter() - started, waiting.popleft()
                self.stop_child()
                if len(rows) == 1:
                    note = loss.note.rstrip()
                    parts.append(
                        Evaluations.failure(rows[:, :0], loss.kind, setup.score_columns, note)
                    )
                    parts[-1].seconds = np.array([seconds])
                else:  # find the rows that are to blame
                    repeats += len(rows)
                    waiting.extendleft(row[None] for row in rows[::-1])
        batch = Evaluations.joined(parts)
        batch.repeats += repeats
        return batch


def main(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    to_scores(np.zeros(1), 1.0)  # loaded once here, and not in each child
    supervisor = _Supervisor(Connection(descriptor))
    try:
        with (
            handling({signal.SIGTERM: lambda *_: sys.exit()}),
            contextlib.suppress(EOFError, OSError),
        ):
            supervisor.serve()
    finally:
        supervisor.stop_child()
