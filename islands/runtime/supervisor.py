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

from islands.core.ordering import VIOLATION, Failure, to_scores
from islands.core.types import Genomes, Scores
from islands.problems.problem import Notes, Occasion, failed, joined, users_part, users_traceback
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


class Assessed(NamedTuple):
    scores: Scores
    notes: Notes
    seconds: float
    retries: int = 0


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
        while (left := deadline - time.monotonic()) > 0:
            ready = wait([self.connection, self._parent], min(left, 0.5))
            if self._parent in ready:  # it never speaks out of turn, so it is leaving
                raise SystemExit
            if ready:
                with contextlib.suppress(EOFError, OSError):
                    return self.connection.recv()
            options = os.WEXITED | os.WNOWAIT | (0 if ready else os.WNOHANG)
            if ended := os.waitid(os.P_PID, self._pid, options):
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
                started = time.perf_counter()
                current = problem.on(occasion)
                scores, notes = current.assess(genomes)
                seconds = time.perf_counter() - started
                connection.send((scores.tolist(), notes, seconds, current.take_repeats()))
    finally:
        os._exit(1)


class _Supervisor:
    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._child: _Child | None = None

    def serve(self) -> None:
        while (message := self._parent.recv()) is not None:
            if not isinstance(message, Batch):
                self.release()
                self._setup: Setup = message
            try:
                self._ready_child()
                self._parent.send(
                    self._with_retries(message) if message is not self._setup else None
                )
            except ImportError as error:
                self._parent.send(error)

    def release(self) -> None:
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
                self.release()
                raise ImportError(f"The objective could not be loaded by a worker:\n{trouble}")
        return self._child

    def _with_retries(self, batch: Batch) -> Assessed:
        genomes, self._occasion = batch
        scores, notes, seconds, retries = self._assess(genomes, self._setup.batch or len(genomes))
        for _ in range(self._setup.evaluation.retries):
            for row in np.flatnonzero(scores[:, VIOLATION] == math.inf).tolist():
                again = self._assess(genomes[row : row + 1], 1)
                scores[row], retries = again.scores[0], retries + 1
                notes.pop(row, None)
                notes |= dict.fromkeys([row], again.notes[0]) if again.notes else {}
        return Assessed(scores, notes, seconds, retries)

    def _assess(self, genomes: Genomes, batch: int) -> Assessed:
        waiting = deque(genomes[start : start + batch] for start in range(0, len(genomes), batch))
        parts, seconds, retries, timeout = [], 0.0, 0, self._setup.evaluation.timeout
        while waiting:
            child = self._ready_child()
            with contextlib.suppress(OSError):  # if it has died, `receive` says how
                child.connection.send((list(waiting), self._occasion))
            try:
                while waiting:
                    scores, notes, took, repeats = child.receive(timeout)
                    parts.append((np.array(scores), notes))
                    seconds, retries = seconds + took, retries + repeats
                    waiting.popleft()
            except _Lost as loss:
                self.release()
                rows = waiting.popleft()
                if len(rows) == 1:
                    parts.append(
                        (failed(loss.kind, self._setup.score_columns), {0: loss.note.rstrip()})
                    )
                else:  # find the rows that are to blame
                    retries += len(rows)
                    waiting.extendleft(rows[row : row + 1] for row in reversed(range(len(rows))))
        return Assessed(*joined(parts), seconds, retries)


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
        supervisor.release()
