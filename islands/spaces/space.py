from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from islands.core.columns import as_array_if_numeric
from islands.core.types import Columns, Genomes, Stream

MOST_COLUMNS = 1000
"""A longer vector is one column of a table."""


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

    def contains(self, genomes: Genomes) -> NDArray[np.bool_]:
        """Whether each row is a genome of this space."""
        low, high = getattr(self, "low", -np.inf), getattr(self, "high", np.inf)
        return np.asarray(np.all((low <= genomes) & (genomes <= high), axis=1))

    def table(self, genomes: Genomes) -> Columns:
        """The solutions by column: under their names, as x1, x2 and so on, or as one column x."""
        solutions = list(map(self.decode, genomes))
        if isinstance(first := solutions[0], dict):
            return {str(name): [own.get(name) for own in solutions] for name in first}
        if all(isinstance(own, list) and len(own) == len(first) for own in solutions):
            flat = as_array_if_numeric([value for own in solutions for value in own])
            if isinstance(flat, np.ndarray):
                return numbered(flat.reshape(len(solutions), -1))
        return {"x": solutions}


def numbered(vectors: NDArray[Any]) -> Columns:
    if vectors.shape[1] > MOST_COLUMNS:
        return {"x": vectors}
    return {f"x{number}": column for number, column in enumerate(vectors.T, 1)}


class Points(Space):
    """A space for the user's function."""

    names: list[str] | None = None
    """The keywords by which a point is passed. With none, it is one argument."""
    suggestions: ClassVar[Mapping[str, str]] = {}
    """The operators that suit it, if those for real numbers do not."""
    identifying_key: ClassVar[str | None] = None
    """An argument by which its description is told from a variable of the same name."""
    own_code: tuple[Any, ...] = ()
    """The user's functions that are part of it."""

    @abstractmethod
    def rows(self, genomes: Genomes) -> Any:
        """The points as the function gets them, in a new array or list."""
