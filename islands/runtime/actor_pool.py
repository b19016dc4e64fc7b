"""The actors of one command, and the room that the cluster has for them."""

import math
import threading
import time
from collections.abc import Sequence
from typing import Any

from islands.runtime.actors import Actor
from islands.runtime.ray_session import Session, ray
from islands.runtime.shipping import Workspace

RECOUNT_SECONDS, IDLE_SECONDS = 1, 2


class ActorPool:
    """On a private Ray, actors that ran none of the user's code are kept for the next command."""

    _kept: tuple[Session | None, list[Actor]] = (None, [])

    def __init__(
        self, session: Session, cpu_limit: int | None, workspace: Workspace | None
    ) -> None:
        self.session = session
        self._cpu_limit = cpu_limit or math.inf
        self._workspace = None if workspace is None else ray.put(workspace)
        self._lock = threading.Lock()
        owner, kept = ActorPool._kept
        self._spare = kept if owner is session else []
        ActorPool._kept = (None, [])
        if workspace is not None:  # an actor enters the folder and the environment as it starts
            for actor in self._spare:
                actor.kill()
            self._spare = []
        self._acquired: list[Actor] = []
        self._is_closed = False
        self._idle_since = math.inf
        self._nodes: tuple[float, list[dict[str, float]]] = -math.inf, []
        self._taken_by_others = 0.0
        if session.scratch is None:
            total, free = ray.cluster_resources(), ray.available_resources()
            self._taken_by_others = total.get("CPU", 0) - free.get("CPU", 0)

    def room_for(self, cpus: float, gpus: float) -> int:
        """How many such actors fit now. It changes as nodes join and leave."""
        counted, nodes = self._nodes
        is_fixed = self.session.scratch and nodes
        if not is_fixed and time.monotonic() > counted + RECOUNT_SECONDS:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            self._nodes = time.monotonic(), nodes
            self._release_idle()
        fitting = sum(
            int(min(node.get("CPU", 0) / cpus, node.get("GPU", 0) / gpus if gpus else math.inf))
            for node in nodes
        )
        ours = sum(node.get("CPU", 0) for node in nodes) - self._taken_by_others
        return min(fitting, int(min(max(ours, cpus), self._cpu_limit) / cpus))

    def share(self, content: bytes) -> Any:
        """Something that many actors can be given, and that is copied to a node once."""
        return content if len(content) < 50_000 else ray.put(content)

    def acquire(self, count: int, cpus: float, gpus: float = 0) -> list[Actor]:
        with self._lock:
            if self._is_closed:
                raise KeyboardInterrupt  # a thread of a sweep that has been stopped
            for actor in self._spare:
                if actor.resources != (cpus, gpus):
                    actor.kill()
            fitting = [actor for actor in self._spare if actor.resources == (cpus, gpus)]
            actors, self._spare = fitting[:count], fitting[count:]
            for _ in range(count - len(actors)):
                actors.append(Actor(self.session, cpus, gpus, self._workspace))
            self._acquired += actors
            return actors

    def release(self, actors: Sequence[Actor], *, reusable: bool) -> None:
        """Take actors back. Those that may be dead or still busy are not `reusable`."""
        with self._lock:
            self._acquired = [actor for actor in self._acquired if actor not in actors]
            if reusable and not self._is_closed:
                self._spare += actors
                self._idle_since = time.monotonic()
                return
        for actor in actors:
            actor.kill()

    def close(self) -> None:
        self._is_closed = True
        self.release(self._acquired, reusable=False)
        hold_gpus = any(actor.resources[1] for actor in self._spare)
        if self.session.scratch and self._workspace is None and not hold_gpus:
            ActorPool._kept = self.session, self._spare
        else:
            self.release(self._spare, reusable=False)

    def _release_idle(self) -> None:
        """On a cluster that has shrunk, a spare actor may hold the CPU that another waits for."""
        if time.monotonic() - self._idle_since > IDLE_SECONDS:
            with self._lock:
                idle, self._spare = self._spare, []
            self.release(idle, reusable=False)
