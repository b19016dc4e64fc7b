"""Transports to one worker that evaluates: a supervised process, or this one."""

import contextlib
import math
import os
import subprocess
import sys
from multiprocessing.connection import Pipe
from typing import Any

from islands.core.evaluations import Evaluations
from islands.errors import RunFailed
from islands.problems.problem import Problem, timed_evaluations
from islands.runtime.faults import WorkerLost
from islands.runtime.supervisor import Batch, Setup

_THREAD_COUNTS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
# It detaches itself, because Ray kills an actor's children before they can clean up.
_START = """
import os, sys
if os.fork() == 0:
    from islands.runtime.supervisor import main
    main(int(sys.argv[1]))
"""


def thread_limits(cpus: float) -> dict[str, str]:
    return {f"{library}_NUM_THREADS": str(math.ceil(cpus)) for library in _THREAD_COUNTS}


class Sandbox:
    """A supervisor's parent. It can be loaded with one problem after another."""

    def __init__(self, cpus: float) -> None:
        self._limits = thread_limits(cpus)
        self._connection, theirs = Pipe()
        subprocess.run(
            [sys.executable, "-P", "-u", "-c", _START, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            env=os.environ | self._limits,
            start_new_session=True,
            check=True,
        )
        theirs.close()

    def is_alive(self) -> bool:
        return not self._connection.poll()  # between calls, only its end can be read

    def load(self, setup: Setup) -> None:
        setup.workspace.environment.update(self._limits)
        self._ask(setup)

    def assess(self, batch: Batch) -> Evaluations:
        assessed: Evaluations = self._ask(batch)
        return assessed

    def send(self, worker: int, method: str, *arguments: Any) -> None:
        with contextlib.suppress(OSError):  # `receive` reports it
            self._connection.send(*arguments)

    def receive(self, timeout: float | None) -> dict[int, Any]:
        try:
            found = {0: self._connection.recv()} if self._connection.poll(timeout) else {}
        except (EOFError, OSError):
            raise WorkerLost("The process that supervises evaluations has died.") from None
        if isinstance(found.get(0), ImportError):
            raise RunFailed(str(found[0]))
        return found

    def close(self) -> None:
        """Returns when the supervisor has cleaned up and gone."""
        with self._connection, contextlib.suppress(EOFError, OSError):
            self._connection.send(None)
            while True:
                self._connection.recv_bytes()

    def _ask(self, message: object) -> Any:
        self.send(0, "", message)
        return self.receive(None)[0]


class InThisProcess:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def send(self, worker: int, method: str, *arguments: Any) -> None:
        ((self._genomes, self._occasion),) = arguments

    def receive(self, timeout: float) -> dict[int, Any]:
        return {0: timed_evaluations(self._problem, self._genomes, self._occasion)}

    def close(self) -> None:
        pass
