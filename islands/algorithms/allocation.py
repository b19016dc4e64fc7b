"""Changing the islands' work or settings between epochs, from how they have fared."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from islands.core.types import Plain, Score, Stream


class IslandStats(NamedTuple):
    """One island after an epoch."""

    best: Score
    evaluations: int
    """Those of this epoch."""
    priority: float
    metrics: dict[str, float]


class Allocation(NamedTuple):
    """An epoch's terms, for each island."""

    batches: list[int]
    """The evaluations in a generation. Their sum never changes; an island with none rests."""
    settings: list[Plain | None]
    """What to put in the algorithm's memory."""


class BudgetAllocator(ABC):
    least_islands = 1

    @abstractmethod
    def allocate(
        self, memory: Plain, stats: Sequence[IslandStats], even: Allocation, stream: Stream
    ) -> Allocation:
        """Called once for each epoch, in order. `even` is the allocation without allocator."""
