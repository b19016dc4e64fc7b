"""Keeping a pool supplied with actors, as some die and as nodes join."""

import time
from collections.abc import Callable

from islands.runtime.actor_pool import ActorPool
from islands.runtime.actors import Actor, ObjectRef, answers, unpack
from islands.runtime.executor import Controls
from islands.runtime.faults import WorkerLost
from islands.runtime.pool import Pool
from islands.runtime.sandbox import Sandbox
from islands.runtime.settings import Evaluation, Work
from islands.runtime.shipping import Workspace, pickled
from islands.runtime.supervisor import Setup
from islands.runtime.transport import ActorTransport
from islands.runtime.warm_up import warm_up

PATIENCE_SECONDS = 5
"""How long the first workers wait for the rest."""
_sandboxes: list[Sandbox] = []


def _sandbox(
    payload: tuple[bytes, int | None, int, bytes | None], evaluation: Evaluation
) -> Sandbox:
    """Load the problem into this actor's supervisor process, which stays for the next run."""
    if not (_sandboxes and _sandboxes[0].is_alive()):
        _sandboxes[:] = [Sandbox(evaluation.cpus)]
    problem, batch, columns, spec = payload
    if spec is not None:  # if the objective proves cheap, this actor will hold islands next
        warm_up(unpack(spec))
    _sandboxes[0].load(Setup(problem, batch, columns, evaluation, Workspace.here()))
    return _sandboxes[0]


class PoolWorkers:
    def __init__(
        self,
        work: Work,
        pool: Pool,
        transport: ActorTransport,
        actor_pool: ActorPool,
        cpus: float,
        wanted: Callable[[], int],
    ) -> None:
        self._pool, self._transport, self._actor_pool, self._wanted = (
            pool,
            transport,
            actor_pool,
            wanted,
        )
        self._evaluation, self._cpus = work.evaluation, cpus
        spec = None if work.needs_isolation else pickled(work.spec, with_own_code=True)
        problem = work.spec.problem
        payload = pickled(problem, with_own_code=True), problem.batch, problem.score_columns, spec
        self._payload = actor_pool.share(pickled(payload, with_own_code=False))
        self._joining: dict[Actor, ObjectRef] = {}
        self._working: dict[int, Actor] = {}
        self._failed_starts = 0

    def start(self, controls: Controls) -> None:
        started = time.monotonic()
        self.replenish()
        while not self._working or (
            self._joining and time.monotonic() - started < PATIENCE_SECONDS
        ):
            controls.waiting_for_actors(time.monotonic() - started)
            self.replenish(timeout=0.05)

    def replenish(self, timeout: float = 0) -> bool:
        """Replace lost workers. Returns False: a move would lose the evaluations under way."""
        while self._pool.lost:
            self._actor_pool.release([self._working.pop(self._pool.lost.pop())], reusable=False)
        for actor, call in list(self._joining.items()):
            try:
                if answers([call], timeout) is not None:
                    worker = self._transport.add(actor)
                    self._working[worker] = actor
                    self._pool.add_worker(worker)
                    del self._joining[actor]
                    self._failed_starts = 0
            except WorkerLost:
                del self._joining[actor]
                self._actor_pool.release([actor], reusable=False)
                self._failed_starts += 1
                if not self._working and self._failed_starts > self._wanted():
                    raise
        missing = self._wanted() - len(self._working) - len(self._joining)
        if missing > 0:
            for actor in self._actor_pool.acquire(missing, self._cpus, self._evaluation.gpus):
                self._joining[actor] = actor.load(_sandbox, self._payload, self._evaluation)
        return False

    def release(self, reusable: bool) -> None:
        busy = self._pool.busy_workers()
        self._transport.close()
        self._actor_pool.release(list(self._joining), reusable=False)
        for worker, actor in self._working.items():
            self._actor_pool.release([actor], reusable=reusable and worker not in busy)
