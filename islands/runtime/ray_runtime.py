"""`runtime=ray`: how many actors a run gets, and what each of them holds."""

from collections import defaultdict
from collections.abc import Sequence

from islands.archipelago.archipelago import Archipelago
from islands.core.types import Plain
from islands.errors import BadInput
from islands.runtime.actors import Actor
from islands.runtime.faults import WorkerLost
from islands.runtime.lines import lines_for
from islands.runtime.placement import OpenPool, Placement, Reputation
from islands.runtime.pool import Pool
from islands.runtime.ray_session import Session
from islands.runtime.remote import ActorCrew, Gathered, SpreadCrew, wait, whole_run
from islands.runtime.settings import Evaluation, OnRay, Work
from islands.runtime.shipping import Workspace, has_own_code, pickled
from islands.runtime.staff import Staff
from islands.runtime.stage import Stage, Surroundings
from islands.runtime.troupe import Troupe

ROUNDS_TO_JUDGE = 10


class RayRuntime:
    is_remote = True

    def __init__(self, settings: OnRay, works: Sequence[Work]) -> None:
        self.fixed_actors = settings.actors
        self.has_own_code = any(has_own_code(work.model) for work in works)
        self._evaluations = {work.evaluation for work in works}
        self._reputations: dict[int, Reputation] = defaultdict(Reputation)
        session, workspace = Session.open(settings), None
        if self.has_own_code:
            files = {path for work in works for path in work.model.problem.files}
            workspace = Workspace.here() if session.is_local() else Workspace.packed(files)
        self.troupe = Troupe(session, settings.cpus, workspace)
        for evaluation in self._evaluations:
            if evaluation.reserves and not self.troupe.room_for(evaluation.cpus, evaluation.gpus):
                raise BadInput(
                    f"No node has evaluation.cpus={evaluation.cpus:g} and "
                    f"evaluation.gpus={evaluation.gpus:g} to give."
                )

    def lanes(self) -> int:
        return min(map(self.lanes_for, self._evaluations))

    def lanes_for(self, evaluation: Evaluation) -> int:
        room = max(self.troupe.room_for(evaluation.cpus, evaluation.gpus), 1)
        return (
            min(room, self.fixed_actors or room)
            if evaluation.reserves
            else self.fixed_actors or room
        )

    def cpus_each(self) -> float:
        """More whole CPUs than there are would wait for ever."""
        room = max(self.troupe.room_for(1, 0), 1)
        return min(1, max(1000 * room // (self.fixed_actors or 1), 1) / 1000)

    def place(self, work: Work, surroundings: Surroundings, share: int | None) -> Placement:
        reputation = self._reputations[id(work.model.problem)]
        return _RayPlacement(work, reputation, self, surroundings, share)

    def close(self) -> None:
        self.troupe.disband()


class _RayPlacement(Placement):
    def __init__(
        self,
        work: Work,
        reputation: Reputation,
        runtime: RayRuntime,
        surroundings: Surroundings,
        share: int | None,
    ) -> None:
        super().__init__(work, reputation)
        self._runtime, self._surroundings, self._share = runtime, surroundings, share
        self._troupe = runtime.troupe
        self._is_too_cheap_to_spread = False

    def lanes(self) -> int:
        return self._share or self._runtime.lanes_for(self.work.evaluation)

    def open_pool(self, journal: Plain | None) -> OpenPool:
        model, evaluation = self.work.model, self.work.evaluation
        lines = lines_for(self._troupe.session)
        pool = Pool(model.problem, lines, journal)
        cpus = evaluation.cpus if evaluation.reserves else self._runtime.cpus_each()
        most = sum(island.population for island in model.islands)
        staff = Staff(self.work, pool, lines, self._troupe, cpus, lambda: min(self.lanes(), most))
        try:
            staff.assemble(self._surroundings)
        except BaseException:
            staff.dismiss(sound=False)
            raise
        return OpenPool(pool, staff.top_up, staff.dismiss)

    def inline(self, state: Plain | None) -> Stage:
        count = self._actor_count()
        actors = self._troupe.hire(count, self._runtime.cpus_each())
        lines = lines_for(self._troupe.session)

        def leave(sound: bool) -> None:
            lines.close()
            self._troupe.release(actors, sound=sound)

        try:
            self._load(actors, state)
            if count == 1:
                return Stage(Gathered(actors[0]), lambda: self._actor_count() > 1, leave)
            for actor in actors:
                lines.add(actor)
            crew = SpreadCrew(len(self.work.model.islands), count, lines)
        except BaseException:
            leave(sound=False)
            raise

        def should_move() -> bool:
            if self._runtime.fixed_actors is None and crew.shifts >= ROUNDS_TO_JUDGE * count:
                saved_each_round = crew.cpu_seconds / crew.shifts * (count - 1)
                self._is_too_cheap_to_spread = saved_each_round < lines.round_seconds(count)
            return self._actor_count() != count

        return Stage(Archipelago(self.work.model, crew, state), should_move, leave)

    def _actor_count(self) -> int:
        return (
            1 if self._is_too_cheap_to_spread else min(self.lanes(), len(self.work.model.islands))
        )

    def _load(self, actors: list[Actor], state: Plain | None) -> None:
        """Island i goes to actor i modulo their count. A single actor gets the planner too."""
        model, count = self.work.model, len(actors)
        shared = self._troupe.share(pickled(model, with_own_code=self._runtime.has_own_code))
        if count == 1:
            calls = [actors[0].load(whole_run, shared, state)]
        else:
            calls = [
                actor.load(
                    ActorCrew,
                    shared,
                    range(k, len(model.islands), count),
                    state["islands"][k::count] if state else None,
                )
                for k, actor in enumerate(actors)
            ]

        def while_waiting(seconds: float) -> None:
            self._surroundings.waiting_for_actors(seconds)
            if self._actor_count() < count:
                raise WorkerLost("A node has left the cluster.")

        wait(calls, while_waiting)
