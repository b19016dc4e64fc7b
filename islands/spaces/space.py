from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from islands.core.types import Genomes, Stream


class Space(ABC):
    """The genomes that a problem can evaluate."""

    kind: ClassVar[str]
    """What messages call these genomes."""
    length: int

    @abstractmethod
    def sample(self, count: int, stream: Stream) -> Genomes:
        """Random genomes."""

    @abstractmethod
    def decode(self, genome: Genomes) -> Any:
        """One genome as the user knows it, in types that JSON can hold."""

    @abstractmethod
    def encode(self, solution: Any) -> Genomes:
        """The genome of a solution. Raises `BadInput` if it is not in this space."""


class Points(Space):
    """A space for the user's function."""

    names: list[str] | None = None
    """The keywords by which a point is passed. With none, it is one argument."""
    suggestions: ClassVar[Mapping[str, str]] = {}
    """The operators that suit it, if those for real numbers do not."""
    own_code: tuple[Any, ...] = ()
    """The user's functions that are part of it."""

    @abstractmethod
    def rows(self, genomes: Genomes) -> Any:
        """The points as the function gets them, in a new array or list."""
