from abc import ABC, abstractmethod
from typing import Any, ClassVar

from islands.core.types import Genomes, Indices, Scores, Stream
from islands.spaces.space import Space


class Part:
    """An algorithm or an operator. It holds settings only, and its constructor declares them."""

    spaces: ClassVar[tuple[type[Space], ...]] = (Space,)
    """The kinds of genome that it can work on."""

    def check(self, space: Any, population: int) -> None:
        """Raise `BadInput` if the settings do not suit this space or population size."""


class Selection(Part, ABC):
    @abstractmethod
    def select(self, scores: Scores, count: int, stream: Stream) -> Indices:
        """The rows of `count` parents."""


class Crossover(Part, ABC):
    parents: ClassVar[int] = 2

    @abstractmethod
    def cross(self, genomes: Genomes, rows: Indices, space: Any, stream: Stream) -> Genomes:
        """New genomes: a child of each `parents` consecutive rows."""


class Mutation(Part, ABC):
    @abstractmethod
    def mutate(self, genomes: Genomes, space: Any, stream: Stream) -> None:
        """Change the genomes in place, and leave them in the space."""
