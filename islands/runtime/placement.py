"""Whether a run evaluates where its islands are, or in a pool. It never affects the result."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from islands.archipelago.archipelago import Archipelago, Slice
from islands.core.ordering import Failure
from islands.core.types import Plain
from islands.runtime.executor import Executor
from islands.runtime.pool import Pool
from islands.runtime.settings import Work

COSTLY_EVALUATION, COSTLY_GENERATION = 0.001, 0.01
SUSPICION_SECONDS = 5


@dataclass
class ObjectiveProfile:
    """What is known of an objective. The runs of a sweep share it."""

    seconds_each: float | None = None
    has_crashed: bool = False
    lost_actors: int = 0
    suspect_until: float = 0.0


class OpenPool(NamedTuple):
    pool: Pool
    replenish: Callable[[], bool]
    """Replaces lost workers. Call it often."""
    close: Callable[[bool], None]
    """Is told whether the workers are fit to use again."""


class Placement(ABC):
    """The user's code starts in a pool, where it is timed and can crash safely."""

    def __init__(self, work: Work, profile: ObjectiveProfile) -> None:
        self.work, self._profile = work, profile
        self._is_pooled = False

    @abstractmethod
    def slots(self) -> int:
        """How many evaluations this run may do at once."""

    @abstractmethod
    def inline(self, state: Plain | None) -> Executor: ...

    @abstractmethod
    def open_pool(self, journal: Plain | None) -> OpenPool: ...

    def pooled(self, state: Plain | None) -> Executor:
        pool, replenish, close = self.open_pool(state["journal"] if state else None)
        return Executor(
            Archipelago.in_one_process(self.work.spec, state, pool, self.work.callback),
            replenish,
            close,
            pool.drain,
        )

    def executor(self, state: Plain | None, after_loss: bool) -> Executor:
        if after_loss and self.work.spec.problem.is_user_code and not self._is_pooled:
            # If the objective killed the actor, the pool will meet the same point again.
            known = self._profile
            known.suspect_until = time.monotonic() + SUSPICION_SECONDS * 2**known.lost_actors
            known.lost_actors += 1
        self._is_pooled = self._wants_pool()
        return self.pooled(state) if self._is_pooled else self.inline(state)

    def should_move(self, progress: Slice) -> bool:
        known = self._profile
        known.seconds_each = progress.activity.seconds_each or known.seconds_each
        known.has_crashed |= any(s.failures[Failure.CRASH] for s in progress.statuses)
        return self._wants_pool() != self._is_pooled

    def _wants_pool(self) -> bool:
        known, spec = self._profile, self.work.spec
        if self.work.needs_isolation or known.has_crashed or time.monotonic() < known.suspect_until:
            return True
        if known.seconds_each is None:
            return spec.problem.is_user_code
        seconds = known.seconds_each * (1 if self._is_pooled else 0.3)  # so that it does not dither
        if spec.problem.is_user_code and seconds > COSTLY_EVALUATION:
            return True
        generation = seconds * spec.islands[0].population
        at_work = 1 if spec.allocator else len(spec.islands)  # it may give one island everything
        return generation > COSTLY_GENERATION and at_work < self.slots()
