"""Keeping a pool supplied with actors, as some die and as nodes join."""

import time
from collections.abc import Callable

from islands.runtime.actors import Actor, Call, answers, unpack
from islands.runtime.faults import WorkerLost
from islands.runtime.lines import ActorLines
from islands.runtime.pool import Pool
from islands.runtime.sandbox import Sandbox
from islands.runtime.settings import Evaluation, Work
from islands.runtime.shipping import Workspace, pickled
from islands.runtime.stage import Surroundings
from islands.runtime.supervisor import Setup
from islands.runtime.troupe import Troupe
from islands.runtime.warm_up import warm_up

PATIENCE_SECONDS = 5
"""How long the first workers wait for the rest."""
_sandboxes: list[Sandbox] = []


def _sandbox(
    parcel: tuple[bytes, int | None, int, bytes | None], evaluation: Evaluation
) -> Sandbox:
    """In an actor. Its supervisor stays for the next run."""
    if not (_sandboxes and _sandboxes[0].is_alive()):
        _sandboxes[:] = [Sandbox(evaluation.cpus)]
    problem, batch, columns, model = parcel
    if model is not None:  # if the objective proves cheap, this actor will hold islands next
        warm_up(unpack(model))
    _sandboxes[0].load(Setup(problem, batch, columns, evaluation, Workspace.here()))
    return _sandboxes[0]


class Staff:
    def __init__(
        self,
        work: Work,
        pool: Pool,
        lines: ActorLines,
        troupe: Troupe,
        cpus: float,
        wanted: Callable[[], int],
    ) -> None:
        self._pool, self._lines, self._troupe, self._wanted = pool, lines, troupe, wanted
        self._evaluation, self._cpus = work.evaluation, cpus
        model = None if work.needs_isolation else pickled(work.model, with_own_code=True)
        problem = work.model.problem
        parcel = pickled(problem, with_own_code=True), problem.batch, problem.score_columns, model
        self._parcel = troupe.share(pickled(parcel, with_own_code=False))
        self._joining: dict[Actor, Call] = {}
        self._working: dict[int, Actor] = {}
        self._false_starts = 0

    def assemble(self, surroundings: Surroundings) -> None:
        started = time.monotonic()
        self.top_up()
        while not self._working or (
            self._joining and time.monotonic() - started < PATIENCE_SECONDS
        ):
            surroundings.waiting_for_actors(time.monotonic() - started)
            self.top_up(timeout=0.05)

    def top_up(self, timeout: float = 0) -> bool:
        """Never asks the run to move: the evaluations under way would be lost."""
        while self._pool.lost:
            self._troupe.release([self._working.pop(self._pool.lost.pop())], sound=False)
        for actor, call in list(self._joining.items()):
            try:
                if answers([call], timeout) is not None:
                    worker = self._lines.add(actor)
                    self._working[worker] = actor
                    self._pool.add_worker(worker)
                    del self._joining[actor]
                    self._false_starts = 0
            except WorkerLost:
                del self._joining[actor]
                self._troupe.release([actor], sound=False)
                self._false_starts += 1
                if not self._working and self._false_starts > self._wanted():
                    raise
        missing = self._wanted() - len(self._working) - len(self._joining)
        if missing > 0:
            for actor in self._troupe.hire(missing, self._cpus, self._evaluation.gpus):
                self._joining[actor] = actor.load(_sandbox, self._parcel, self._evaluation)
        return False

    def dismiss(self, sound: bool) -> None:
        busy = self._pool.busy_workers()
        self._lines.close()
        self._troupe.release(list(self._joining), sound=False)
        for worker, actor in self._working.items():
            self._troupe.release([actor], sound=sound and worker not in busy)
