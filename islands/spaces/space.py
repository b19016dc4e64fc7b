from abc import ABC, abstractmethod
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
