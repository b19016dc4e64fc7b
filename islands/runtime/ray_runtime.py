"""`runtime=ray`: how many actors a run gets, and what each of them holds."""

from collections import defaultdict
from collections.abc import Sequence

from islands.archipelago.archipelago import Archipelago
from islands.core.types import Plain
from islands.errors import BadInput
from islands.runtime.actor_pool import ActorPool
from islands.runtime.actors import Actor
from islands.runtime.executor import Controls, Executor
from islands.runtime.faults import WorkerLost
from islands.runtime.placement import ObjectiveProfile, OpenPool, Placement
from islands.runtime.pool import Pool
from islands.runtime.pool_workers import PoolWorkers
from islands.runtime.ray_session import Session
from islands.runtime.remote import ActorGroup, Gathered, SpreadGroup, wait, whole_run
from islands.runtime.settings import Evaluation, OnRay, Work
from islands.runtime.shipping import Workspace, has_own_code, pickled
from islands.runtime.transport import transport_for

ROUNDS_TO_JUDGE = 10


class RayRuntime:
    is_remote = True

    def __init__(self, settings: OnRay, works: Sequence[Work], controls: Controls) -> None:
        self.controls, self.fixed_actors = controls, settings.actors
        self.has_own_code = any(has_own_code(work.spec) for work in works)
        self._evaluations = {work.evaluation for work in works}
        self._profiles: dict[int, ObjectiveProfile] = defaultdict(ObjectiveProfile)
        session, workspace = Session.open(settings), None
        if self.has_own_code:
            files = {path for work in works for path in work.spec.problem.files}
            workspace = Workspace.here() if session.is_local() else Workspace.packed(files)
        self.actor_pool = ActorPool(session, settings.cpus, workspace)
        for evaluation in self._evaluations:
            if evaluation.reserves and not self.actor_pool.room_for(
                evaluation.cpus, evaluation.gpus
            ):
                raise BadInput(
                    f"No node has evaluation.cpus={evaluation.cpus:g} and "
                    f"evaluation.gpus={evaluation.gpus:g} to give."
                )

    def slots(self) -> int:
        return min(map(self.slots_for, self._evaluations))

    def slots_for(self, evaluation: Evaluation) -> int:
        room = max(self.actor_pool.room_for(evaluation.cpus, evaluation.gpus), 1)
        return (
            min(room, self.fixed_actors or room)
            if evaluation.reserves
            else self.fixed_actors or room
        )

    def cpus_each(self) -> float:
        """The CPUs to reserve for an actor: a fraction, if there are more actors than CPUs."""
        room = max(self.actor_pool.room_for(1, 0), 1)
        return min(1, max(1000 * room // (self.fixed_actors or 1), 1) / 1000)

    def place(self, work: Work, share: int | None) -> Placement:
        profile = self._profiles[id(work.spec.problem)]
        return _RayPlacement(work, profile, self, share)

    def close(self) -> None:
        self.actor_pool.close()


class _RayPlacement(Placement):
    def __init__(
        self, work: Work, profile: ObjectiveProfile, runtime: RayRuntime, share: int | None
    ) -> None:
        super().__init__(work, profile)
        self._runtime, self._controls, self._share = runtime, runtime.controls, share
        self._actor_pool = runtime.actor_pool
        self._is_too_cheap_to_spread = False

    def slots(self) -> int:
        return self._share or self._runtime.slots_for(self.work.evaluation)

    def open_pool(self, journal: Plain | None) -> OpenPool:
        spec, evaluation = self.work.spec, self.work.evaluation
        transport = transport_for(self._actor_pool.session)
        pool = Pool(spec.problem, transport, journal)
        cpus = evaluation.cpus if evaluation.reserves else self._runtime.cpus_each()
        most = sum(island.population for island in spec.islands)
        workers = PoolWorkers(
            self.work, pool, transport, self._actor_pool, cpus, lambda: min(self.slots(), most)
        )
        try:
            workers.start(self._controls)
        except BaseException:
            workers.release(reusable=False)
            raise
        return OpenPool(pool, workers.replenish, workers.release)

    def inline(self, state: Plain | None) -> Executor:
        count = self._actor_count()
        actors = self._actor_pool.acquire(count, self._runtime.cpus_each())
        transport = transport_for(self._actor_pool.session)

        def leave(reusable: bool) -> None:
            transport.close()
            self._actor_pool.release(actors, reusable=reusable)

        try:
            # The callback stays in this process, and the coordinator with it.
            is_gathered = count == 1 and self.work.callback is None
            self._load(actors, state, is_gathered)
            if is_gathered:
                return Executor(Gathered(actors[0]), lambda: self._actor_count() > 1, leave)
            for actor in actors:
                transport.add(actor)
            group = SpreadGroup(len(self.work.spec.islands), count, transport)
        except BaseException:
            leave(reusable=False)
            raise

        def should_move() -> bool:
            may_judge = count > 1 and group.steps >= ROUNDS_TO_JUDGE * count
            if self._runtime.fixed_actors is None and may_judge:
                saved_each_round = group.cpu_seconds / group.steps * (count - 1)
                self._is_too_cheap_to_spread = saved_each_round < transport.round_seconds(count)
            return self._actor_count() != count

        return Executor(
            Archipelago(self.work.spec, group, state, self.work.callback), should_move, leave
        )

    def _actor_count(self) -> int:
        return 1 if self._is_too_cheap_to_spread else min(self.slots(), len(self.work.spec.islands))

    def _load(self, actors: list[Actor], state: Plain | None, is_gathered: bool) -> None:
        """Island i goes to actor i modulo their count, or the whole run to one actor."""
        spec, count = self.work.spec, len(actors)
        shared = self._actor_pool.share(pickled(spec, with_own_code=self._runtime.has_own_code))
        if is_gathered:
            calls = [actors[0].load(whole_run, shared, state)]
        else:
            calls = [
                actor.load(
                    ActorGroup,
                    shared,
                    range(k, len(spec.islands), count),
                    state["islands"][k::count] if state else None,
                )
                for k, actor in enumerate(actors)
            ]

        def while_waiting(seconds: float) -> None:
            self._controls.waiting_for_actors(seconds)
            if self._actor_count() < count:
                raise WorkerLost("A node has left the cluster.")

        wait(calls, while_waiting)
