"""How many evaluations each island gets in each epoch, and with which settings."""

import copy
from collections.abc import Iterable

from islands.algorithms.allocation import Allocation, IslandStats
from islands.archipelago.spec import UNLIMITED, RunSpec
from islands.core.streams import spawn
from islands.core.types import Plain

_ALLOCATOR_STREAM = 2


class Schedule:
    def __init__(self, spec: RunSpec, state: Plain | None) -> None:
        self._allocator, self._every = spec.allocator, spec.migration.every
        self._budget = spec.budget() or UNLIMITED
        self._first = [island.population for island in spec.islands]
        batches = list(map(spec.batch_of, spec.islands))
        self._even = Allocation(batches, [None] * len(batches))
        self._state: Plain = copy.deepcopy(state or {}) or {
            "stream": spawn(spec.seed, _ALLOCATOR_STREAM),
            "memory": {},
            "ordered": self._first,
            # The allocator is asked once for an epoch, but a restored run repeats open plans.
            "open": {},
        }

    def save(self) -> Plain:
        return copy.deepcopy(self._state)

    def forget(self, epoch: int) -> None:
        self._state["open"].pop(epoch, None)

    def terms(
        self, epoch: int, stats: list[IslandStats]
    ) -> Iterable[tuple[int, int, int, Plain | None]]:
        """For each island: its batch, its evaluations at the end, those allowed, its settings."""
        starts, batches, settings = self._allocation(epoch, stats)
        ends = _after(starts, batches, self._every if epoch else 1)
        allowed = ends
        if sum(ends) > self._budget:
            allowed = _after(starts, _shares(max(self._budget - sum(starts), 0), batches), 1)
        return zip(batches, ends, allowed, settings, strict=True)

    def _allocation(
        self, epoch: int, stats: list[IslandStats]
    ) -> tuple[list[int], list[int], list[Plain | None]]:
        state, even = self._state, self._even
        if epoch == 0:
            return [0] * len(self._first), self._first, even.settings
        if self._allocator is None:
            return _after(self._first, even.batches, (epoch - 1) * self._every), *even
        if epoch not in state["open"]:
            allocation = self._allocator.allocate(state["memory"], stats, even, state["stream"])
            state["open"][epoch] = state["ordered"], *allocation
            state["ordered"] = _after(state["ordered"], allocation.batches, self._every)
        starts, batches, settings = state["open"][epoch]
        return starts, batches, settings


def _after(starts: list[int], batches: list[int], generations: int) -> list[int]:
    return [start + generations * batch for start, batch in zip(starts, batches, strict=True)]


def _shares(evaluations: int, batches: list[int]) -> list[int]:
    """Each island's part of so many evaluations, taken by generation, then island."""
    generations, left = divmod(evaluations, sum(batches))
    shares = []
    for batch in batches:
        shares.append(generations * batch + min(batch, left))
        left -= min(batch, left)
    return shares
