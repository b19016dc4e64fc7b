"""Ray actors. Each holds one object at a time, and runs its methods on request."""

import contextlib
import functools
import io
import os
import pickle
import select
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import Client
from typing import Any

import numpy as np

from islands.core.environment import set_environment
from islands.errors import BadInput, RunFailed
from islands.runtime.faults import WorkerLost
from islands.runtime.ray_session import Session, ray
from islands.runtime.sandbox import thread_limits
from islands.runtime.shipping import Workspace
from islands.runtime.signals import let_children_be_terminated

ObjectRef = Any
AWAKE_SECONDS = 0.001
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
    """Packs small arrays faster than Ray and numpy do, and unlike Ray leaves them writable."""

    dispatch_table = {  # noqa: RUF012
        np.ndarray: lambda a: (_array, (bytearray(a.tobytes()), a.dtype.str, a.shape))
    }


def pack(message: Any) -> bytes:
    _Pickler(buffer := io.BytesIO(), protocol=5).dump(message)
    return buffer.getvalue()


unpack = pickle.loads


class IslandsActor:
    def __init__(self, environment: dict[str, str | None], workspace: Workspace | None) -> None:
        set_environment(environment)
        let_children_be_terminated()
        if workspace is not None:
            workspace.enter()
            os.environ.update(thread_limits(1))
        self._subject: Any = None

    def load(self, shared: bytes, message: bytes) -> bytes:
        self._subject = None
        factory, arguments = unpack(message)
        self._subject = factory(unpack(shared), *arguments)
        return pack(None)

    def call(self, message: bytes) -> bytes:
        method, arguments = unpack(message)
        return pack(getattr(self._subject, method)(*arguments))

    def serve(self, path: str) -> bytes:
        """Take calls over a Unix socket, until the driver hangs up."""
        with Client(path, "AF_UNIX") as connection, contextlib.suppress(EOFError, ConnectionError):
            incoming = select.poll()
            incoming.register(connection, select.POLLIN)
            while True:
                # Waking from sleep takes as long as a short epoch, so stay awake for a moment.
                sleep_at = time.monotonic() + AWAKE_SECONDS
                while not incoming.poll(0) and time.monotonic() < sleep_at:
                    os.sched_yield()
                connection.send_bytes(self.call(connection.recv_bytes()))
        return pack(None)


class Actor:
    def __init__(self, session: Session, cpus: float, gpus: float, workspace: Any) -> None:
        self.resources = cpus, gpus
        # On a private Ray we count the CPUs ourselves. An idle actor that held one would make the
        # caller's own tasks wait for ever.
        held = 0 if session.scratch else cpus
        options = {"scheduling_strategy": "SPREAD", "enable_task_events": False}
        actor_class = _remote_class().options(num_cpus=held, num_gpus=gpus, **options)
        self._handle = actor_class.remote(session.restored_environment, workspace)

    def load(self, factory: Callable[..., object], shared: Any, *arguments: Any) -> ObjectRef:
        """Make the actor hold factory(what `ActorPool.share` was given, unpickled, *arguments)."""
        return self._handle.load.remote(shared, pack((factory, arguments)))

    def call(self, method: str, *arguments: Any) -> ObjectRef:
        return self._handle.call.remote(pack((method, arguments)))

    def serve(self, path: str) -> ObjectRef:
        return self._handle.serve.remote(path)

    def kill(self) -> None:
        if ray.is_initialized():
            ray.kill(self._handle)


@functools.cache
def _remote_class() -> Any:
    # Never restarted by Ray: it would come back empty, and answer wrongly with no error.
    return ray.remote(max_restarts=0, max_task_retries=0)(IslandsActor)


def answers(calls: Sequence[ObjectRef], timeout: float | None = None) -> list[Any] | None:
    """What the calls returned, or None if they are not all done in time."""
    try:
        return [unpack(answer) for answer in ray.get(list(calls), timeout=timeout)]
    except ray.exceptions.GetTimeoutError:
        return None
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, WorkerLost | RunFailed | BadInput):
            raise error.cause from None
        raise RunFailed(f"An island's own code raised:\n{error}") from None
    except LOSSES as error:
        raise WorkerLost(str(error)) from None
