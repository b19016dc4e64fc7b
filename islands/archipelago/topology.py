"""Which island sends migrants to which."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from islands.archives.report import Migrants
from islands.core.rng import Rng
from islands.core.streams import distinct
from islands.core.types import Count, CountOrZero
from islands.errors import BadInput

Edge = tuple[int, int]
_TOPOLOGY_STREAM = 1
MOST_FULLY_CONNECTED = 1024


class Topology(ABC):
    """Which island sends migrants to which. A subclass writes `connect`."""

    changes: ClassVar[bool] = False
    """Whether the edges are drawn anew for every migration."""
    needs_single_best: ClassVar[bool] = False

    def deliver(
        self, emigrants: list[Migrants | None], sources: list[list[int]]
    ) -> list[Migrants | None]:
        """Those who arrive on each island."""
        return [_together([emigrants[source] for source in own]) for own in sources]

    @abstractmethod
    def connect(self, islands: int, rng: Rng) -> Iterable[Edge]:
        """Pairs of source and destination. Loops and repeats are dropped."""

    def sources(self, islands: int, seed: int, epoch: int) -> list[list[int]]:
        """For each island, those that send to it."""
        senders: list[list[int]] = [[] for _ in range(islands)]
        edges = {(a, b) for a, b in self.connect(islands, Rng(seed, _TOPOLOGY_STREAM, epoch))}
        for source, destination in sorted(edges):
            if not (0 <= source < islands and 0 <= destination < islands):
                raise BadInput(
                    f"{type(self).__name__} connects {source} to {destination}, but the islands "
                    f"are numbered 0 to {islands - 1}."
                )
            if source != destination:
                senders[destination].append(int(source))
        return senders


@dataclass(frozen=True)
class Isolated(Topology):
    def connect(self, islands: int, rng: Rng) -> Iterable[Edge]:
        return []


@dataclass(frozen=True)
class Ring(Topology):
    """One way: each island sends to the next."""

    def connect(self, islands: int, rng: Rng) -> Iterable[Edge]:
        return [(island, (island + 1) % islands) for island in range(islands)]


@dataclass(frozen=True)
class Torus(Topology):
    """The squarest grid that the islands fill, wrapped; each sends to its four neighbours."""

    def connect(self, islands: int, rng: Rng) -> Iterable[Edge]:
        rows = max(r for r in range(1, math.isqrt(islands) + 1) if islands % r == 0)
        columns = islands // rows
        for island in range(islands):
            row, column = divmod(island, columns)
            for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                yield island, (row + down) % rows * columns + (column + right) % columns


@dataclass(frozen=True)
class Star(Topology):
    """Island 0 exchanges with every other."""

    def connect(self, islands: int, rng: Rng) -> Iterable[Edge]:
        return [edge for island in range(islands) for edge in ((0, island), (island, 0))]


@dataclass(frozen=True)
class Full(Topology):
    def connect(self, islands: int, rng: Rng) -> Iterable[Edge]:
        if islands > MOST_FULLY_CONNECTED:
            raise BadInput(f"topology=full joins at most {MOST_FULLY_CONNECTED:,} islands.")
        return itertools.permutations(range(islands), 2)


@dataclass(frozen=True)
class Broadcast(Isolated):
    """The island with the best emigrant sends to every other."""

    needs_single_best = True

    def deliver(
        self, emigrants: list[Migrants | None], sources: list[list[int]]
    ) -> list[Migrants | None]:
        groups = [group for group in emigrants if group is not None and len(group[1])]
        leading = min(groups, key=lambda group: min(group[1].tolist()), default=None)
        return [None if group is leading else leading for group in emigrants]


@dataclass(frozen=True)
class Random(Topology):
    """Each island sends to `degree` others, drawn anew for every migration."""

    changes = True
    degree: Count

    def connect(self, islands: int, rng: Rng) -> Iterable[Edge]:
        for island in range(islands):
            for offset in distinct(rng.stream, islands - 1, min(self.degree, islands - 1)).tolist():
                yield island, (island + 1 + offset) % islands


@dataclass(frozen=True)
class Custom(Topology):
    edges: list[tuple[CountOrZero, CountOrZero]]

    def connect(self, islands: int, rng: Rng) -> Iterable[Edge]:
        for source, destination in self.edges:
            if max(source, destination) >= islands or source == destination:
                raise BadInput(
                    f"topology.edges holds [{source}, {destination}], but an edge must join two "
                    f"different islands, and islands={islands} are numbered 0 to {islands - 1}."
                )
        return self.edges


def _together(groups: list[Migrants | None]) -> Migrants | None:
    if len(groups) == 1:
        return groups[0]
    present = [group for group in groups if group is not None]
    if not present:
        return None
    genomes, scores, sources = zip(*present, strict=True)
    return np.concatenate(genomes), np.concatenate(scores), [*itertools.chain(*sources)]
