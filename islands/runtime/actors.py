"""Ray actors. Each holds one object at a time, and runs its methods on request."""

import contextlib
import functools
import io
import math
import pickle
import threading
from collections.abc import Callable, Sequence
from multiprocessing.connection import Client
from typing import Any

import cloudpickle
import numpy as np

from islands.runtime.faults import WorkerLost
from islands.runtime.ray_session import Session, ray, set_environment

Call = Any
"""A Ray object reference."""
LOSSES = (
    ray.exceptions.RayActorError,
    ray.exceptions.ObjectLostError,
    ray.exceptions.OutOfMemoryError,
    ray.exceptions.NodeDiedError,
    ray.exceptions.WorkerCrashedError,
)


def _array(content: bytearray, dtype: str, shape: tuple[int, ...]) -> Any:
    return np.ndarray(shape, dtype, content)


class _Pickler(pickle.Pickler):
    """Ray's way with small arrays is slow, and leaves them read-only. numpy's is slow too."""

    dispatch_table = {  # noqa: RUF012
        np.ndarray: lambda a: (_array, (bytearray(a.tobytes()), a.dtype.str, a.shape))
    }


def pack(message: Any) -> bytes:
    _Pickler(buffer := io.BytesIO(), protocol=5).dump(message)
    return buffer.getvalue()


unpack = pickle.loads


class IslandsActor:
    def __init__(self, environment: dict[str, str | None]) -> None:
        set_environment(environment)
        self._subject: Any = None

    def load(self, factory: bytes) -> bytes:
        self._subject = None
        self._subject = pickle.loads(factory)()
        return pack(None)

    def call(self, message: bytes) -> bytes:
        method, arguments = unpack(message)
        return pack(getattr(self._subject, method)(*arguments))

    def serve(self, path: str) -> bytes:
        """Take calls over a Unix socket, until the driver hangs up."""
        with Client(path, "AF_UNIX") as line, contextlib.suppress(EOFError):
            while True:
                line.send_bytes(self.call(line.recv_bytes()))
        return pack(None)


class Actor:
    def __init__(self, session: Session, cpus: float, gpus: float) -> None:
        self.resources = cpus, gpus
        # Never restarted by Ray: it would come back empty, and answer wrongly with no error.
        self._handle = (
            _remote_class()
            .options(
                num_cpus=cpus, num_gpus=gpus, scheduling_strategy="SPREAD", enable_task_events=False
            )
            .remote(session.restored_environment)
        )

    def load(self, factory: Callable[[], object]) -> Call:
        return self._handle.load.remote(cloudpickle.dumps(factory))

    def call(self, method: str, *arguments: Any) -> Call:
        return self._handle.call.remote(pack((method, arguments)))

    def serve(self, path: str) -> Call:
        return self._handle.serve.remote(path)

    def kill(self) -> None:
        if ray.is_initialized():
            ray.kill(self._handle)


@functools.cache
def _remote_class() -> Any:
    return ray.remote(max_restarts=0, max_task_retries=0)(IslandsActor)


def answers(calls: Sequence[Call], timeout: float | None = None) -> list[Any] | None:
    """What the calls returned, or None if they are not all done in time."""
    try:
        return [unpack(answer) for answer in ray.get(list(calls), timeout=timeout)]
    except ray.exceptions.GetTimeoutError:
        return None
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except LOSSES as error:
        raise WorkerLost(str(error)) from None


class Troupe:
    """Hands out actors. On a private Ray they are kept between runs, with their kernels loaded."""

    _kept: tuple[Session | None, list[Actor]] = (None, [])

    def __init__(self, session: Session, cpu_limit: int | None) -> None:
        self.session = session
        self._cpu_limit = cpu_limit or math.inf
        self._lock = threading.Lock()
        owner, kept = Troupe._kept
        self._spare = kept if owner is session else []
        Troupe._kept = (None, [])
        self._hired: list[Actor] = []
        self._others = self._used_by_others()

    def capacity(self, resource: str = "CPU") -> float:
        """How much of the cluster is ours to use now. It grows when nodes join."""
        total = float(ray.cluster_resources().get(resource, 0)) - self._others.get(resource, 0)
        return max(min(total, self._cpu_limit), 1) if resource == "CPU" else total

    def hire(self, count: int, cpus: float = 1, gpus: float = 0) -> list[Actor]:
        with self._lock:
            for actor in self._spare:
                if actor.resources != (cpus, gpus):
                    actor.kill()
            fitting = [actor for actor in self._spare if actor.resources == (cpus, gpus)]
            actors, self._spare = fitting[:count], fitting[count:]
            actors += [Actor(self.session, cpus, gpus) for _ in range(count - len(actors))]
            self._hired += actors
            return actors

    def release(self, actors: Sequence[Actor], *, sound: bool) -> None:
        """Take actors back. Those that may be dead or still busy are not `sound`."""
        with self._lock:
            self._hired = [actor for actor in self._hired if actor not in actors]
            if sound:
                self._spare += actors
                return
        for actor in actors:
            actor.kill()

    def disband(self, *, keep: bool) -> None:
        self.release(self._hired, sound=False)
        if keep and self.session.scratch:
            Troupe._kept = self.session, self._spare
        else:
            self.release(self._spare, sound=False)

    def _used_by_others(self) -> dict[str, float]:
        if self.session.scratch:
            return {}
        free = ray.available_resources()
        return {name: total - free.get(name, 0) for name, total in ray.cluster_resources().items()}
