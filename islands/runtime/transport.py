"""Calls to a group of actors, with at most one under way on each.

A Ray call costs about a millisecond, which is an epoch of a cheap problem. So on a private Ray the
same messages go over Unix sockets, in a folder that only this user can enter.
"""

import contextlib
import select
import socket
import uuid
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from islands.runtime.actors import Actor, ObjectRef, answers, pack, unpack
from islands.runtime.faults import WorkerLost
from islands.runtime.ray_session import Session, ray


def _answer(call: ObjectRef) -> Any:
    try:
        found = answers([call], timeout=30)
    except WorkerLost as loss:
        return loss
    return found[0] if found else WorkerLost("An actor does not answer.")


class RayTransport:
    def __init__(self) -> None:
        self._actors: list[Actor] = []
        self._calls: dict[ObjectRef, int] = {}

    def round_seconds(self, actors: int) -> float:
        """What a call to each of that many actors costs, as measured."""
        return 0.001 + 0.0004 * actors

    def add(self, actor: Actor) -> int:
        self._actors.append(actor)
        return len(self._actors) - 1

    def send(self, worker: int, method: str, *arguments: Any) -> None:
        self._calls[self._actors[worker].call(method, *arguments)] = worker

    def receive(self, timeout: float) -> dict[int, Any]:
        calls = list(self._calls)
        done, waiting = ray.wait(calls, timeout=timeout)
        if done and waiting:
            done, _ = ray.wait(calls, num_returns=len(calls), timeout=0)
        return {self._calls.pop(call): _answer(call) for call in done}

    def close(self) -> None:
        pass


class SocketTransport:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._connections: list[Connection] = []
        self._serving: list[ObjectRef] = []
        self._worker_of: dict[int, int] = {}
        self._poll = select.poll()

    def round_seconds(self, actors: int) -> float:
        return 0.0002 + 0.0002 * actors

    def add(self, actor: Actor) -> int:
        path = self._folder / uuid.uuid4().hex[:8]
        with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
            serving = actor.serve(str(path))
            while not wait([listener], 0.2):
                answers([serving], timeout=0)  # raises if the actor is dead
            connection = Connection(listener.accept()[0].detach())
        path.unlink()
        self._poll.register(connection, select.POLLIN)
        self._worker_of[connection.fileno()] = len(self._connections)
        self._connections.append(connection)
        self._serving.append(serving)
        return len(self._connections) - 1

    def send(self, worker: int, method: str, *arguments: Any) -> None:
        with contextlib.suppress(OSError):  # `receive` reports it
            self._connections[worker].send_bytes(pack((method, arguments)))

    def receive(self, timeout: float) -> dict[int, Any]:
        found = {}
        for descriptor, _ in self._poll.poll(timeout * 1000):
            worker = self._worker_of[descriptor]
            try:
                found[worker] = unpack(self._connections[worker].recv_bytes())
            except (EOFError, OSError):
                self._poll.unregister(descriptor)
                # Ray knows why the actor hung up.
                found[worker] = _answer(self._serving[worker]) or WorkerLost("An actor hung up.")
        return found

    def close(self) -> None:
        for connection in self._connections:
            connection.close()


ActorTransport = RayTransport | SocketTransport


def transport_for(session: Session) -> ActorTransport:
    return RayTransport() if session.scratch is None else SocketTransport(session.scratch)
