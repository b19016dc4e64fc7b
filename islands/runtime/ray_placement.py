"""Choosing where on Ray a run's islands go. The choice affects speed and nothing else."""

import functools
import math

from islands.archipelago.archipelago import Archipelago
from islands.archipelago.model import Model
from islands.core.types import Plain
from islands.runtime.actors import Actor, Troupe
from islands.runtime.lines import Lines, RayLines, SocketLines
from islands.runtime.ray_session import Session
from islands.runtime.remote import Gathered, SpreadCrew, spread, whole_run
from islands.runtime.settings import OnRay
from islands.runtime.stage import Stage, Surroundings

ROUNDS_TO_JUDGE = 10


class RayPlacement:
    """`actors` fixes their number. A run with a `share` uses no more than that many."""

    def __init__(
        self,
        model: Model,
        troupe: Troupe,
        actors: int | None,
        surroundings: Surroundings,
        share: int | None,
    ) -> None:
        self._model, self._troupe, self._surroundings = model, troupe, surroundings
        self._fixed_count = actors
        self._share = share
        self._is_too_cheap_to_spread = False

    def stage(self, state: Plain | None, after_loss: bool) -> Stage:
        count = self._actor_count()
        actors = self._troupe.hire(count, self._cpus_each(count))
        try:
            stage = self._gathered(actors, state) if count == 1 else self._spread(actors, state)
        except BaseException:
            self._troupe.release(actors, sound=False)
            raise
        hang_up = stage.leave

        def leave(sound: bool) -> None:
            hang_up(sound)
            self._troupe.release(actors, sound=sound)

        stage.leave = leave
        return stage

    def _actor_count(self) -> int:
        if self._is_too_cheap_to_spread:
            return 1
        wanted = self._share or self._fixed_count or int(self._troupe.capacity())
        return min(wanted, len(self._model.islands))

    def _cpus_each(self, count: int) -> float:
        # More whole CPUs than there are would wait for ever.
        count = (self._fixed_count or 1) if self._share else count
        return (
            1 if count == 1 else min(1, math.floor(1000 * self._troupe.capacity() / count) / 1000)
        )

    def _gathered(self, actors: list[Actor], state: Plain | None) -> Stage:
        factory = functools.partial(whole_run, self._model, state)
        return Stage(Gathered(actors[0], factory, self._surroundings))

    def _spread(self, actors: list[Actor], state: Plain | None) -> Stage:
        spread(self._model, actors, state, self._surroundings)
        folder = self._troupe.session.scratch
        lines: Lines = SocketLines(actors, folder) if folder else RayLines(actors)
        crew = SpreadCrew(len(self._model.islands), len(actors), lines)

        def should_move() -> bool:
            if self._fixed_count is None and crew.shifts >= ROUNDS_TO_JUDGE * len(actors):
                saved_each_round = crew.cpu_seconds / crew.shifts * (len(actors) - 1)
                self._is_too_cheap_to_spread = saved_each_round < lines.round_seconds
            return self._is_too_cheap_to_spread

        return Stage(Archipelago(self._model, crew, state), should_move, lambda _: lines.close())


class RayRuntime:
    is_remote = True

    def __init__(self, settings: OnRay) -> None:
        self._actors = settings.actors
        self._troupe = Troupe(Session.open(settings), settings.cpus)

    def lanes(self) -> int:
        return self._actors or int(self._troupe.capacity())

    def place(self, model: Model, surroundings: Surroundings, share: int | None) -> RayPlacement:
        return RayPlacement(model, self._troupe, self._actors, surroundings, share)

    def close(self, *, keep_actors: bool) -> None:
        self._troupe.disband(keep=keep_actors)
