from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from islands.core.calls import Call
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


class Hyperparameter(NamedTuple):
    """A setting that meta-evolution may turn. If the limits are integers, so is the setting."""

    value: float
    low: float
    high: float

    def nearest(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        return round(value) if isinstance(self.low, int) else value


class Mutation(Part, ABC):
    def hyperparameters(self, space: Any) -> dict[str, Hyperparameter]:
        return {}

    @abstractmethod
    def mutate(self, genomes: Genomes, space: Any, stream: Stream) -> None:
        """Change the genomes in place, and leave them in the space."""


class KernelSelection(Selection):
    @abstractmethod
    def call(self, population: int) -> Call:
        """A kernel of (scores, count, stream)."""

    def select(self, scores: Scores, count: int, stream: Stream) -> Indices:
        rows: Indices = self.call(len(scores))(scores, count, stream)
        return rows


class KernelCrossover(Crossover):
    @abstractmethod
    def call(self, space: Any) -> Call:
        """A kernel of (genomes, rows, stream)."""

    def cross(self, genomes: Genomes, rows: Indices, space: Any, stream: Stream) -> Genomes:
        children: Genomes = self.call(space)(genomes, rows, stream)
        return children


class KernelMutation(Mutation):
    @abstractmethod
    def call(self, space: Any) -> Call:
        """A kernel of (genomes, stream)."""

    def mutate(self, genomes: Genomes, space: Any, stream: Stream) -> None:
        self.call(space)(genomes, stream)
