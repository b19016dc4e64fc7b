"""Lines to a group of actors, with one call under way on each at most.

A Ray call costs about a millisecond, which is an epoch of a cheap problem. So on a private Ray the
same messages go over Unix sockets, in a folder that only this user can enter.
"""

import select
import socket
import uuid
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol

from islands.runtime.actors import Actor, Call, answers, pack, unpack
from islands.runtime.faults import WorkerLost
from islands.runtime.ray_session import ray


class Lines(Protocol):
    round_seconds: float
    """What a call to every actor costs, as measured."""

    def send(self, actor: int, method: str, *arguments: Any) -> None: ...

    def receive(self, timeout: float) -> dict[int, Any]:
        """The answers that have come, by actor. Waits for one."""

    def close(self) -> None: ...


class RayLines:
    def __init__(self, actors: Sequence[Actor]) -> None:
        self.round_seconds = 0.001 + 0.0004 * len(actors)
        self._actors = actors
        self._calls: dict[Call, int] = {}

    def send(self, actor: int, method: str, *arguments: Any) -> None:
        self._calls[self._actors[actor].call(method, *arguments)] = actor

    def receive(self, timeout: float) -> dict[int, Any]:
        calls = list(self._calls)
        done, waiting = ray.wait(calls, timeout=timeout)
        if done and waiting:
            done, _ = ray.wait(calls, num_returns=len(calls), timeout=0)
        return dict(zip(map(self._calls.pop, done), answers(done) or [], strict=True))

    def close(self) -> None:
        pass


class SocketLines:
    def __init__(self, actors: Sequence[Actor], folder: Path) -> None:
        self.round_seconds = 0.0001 + 0.00008 * len(actors)
        self._connections: list[Connection] = []
        self._serving: list[Call] = []
        self._poll = select.poll()
        path = folder / uuid.uuid4().hex[:8]
        with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
            for actor in actors:
                self._serving.append(actor.serve(str(path)))
                while not select.select([listener], [], [], 0.5)[0]:
                    answers(self._serving[-1:], timeout=0)  # raises if the actor is dead
                self._connections.append(Connection(listener.accept()[0].detach()))
                self._poll.register(self._connections[-1], select.POLLIN)
        path.unlink()
        self._actor_of = {line.fileno(): k for k, line in enumerate(self._connections)}

    def send(self, actor: int, method: str, *arguments: Any) -> None:
        try:
            self._connections[actor].send_bytes(pack((method, arguments)))
        except OSError:
            raise self._cause(actor) from None

    def receive(self, timeout: float) -> dict[int, Any]:
        found = {}
        for descriptor, _ in self._poll.poll(timeout * 1000):
            actor = self._actor_of[descriptor]
            try:
                found[actor] = unpack(self._connections[actor].recv_bytes())
            except (EOFError, OSError):
                raise self._cause(actor) from None
        return found

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _cause(self, actor: int) -> WorkerLost:
        """Ray knows why an actor hung up, and raises it."""
        answers([self._serving[actor]], timeout=10)
        return WorkerLost("An actor hung up.")
