from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from islands.core.types import Genomes, Plain, Scores, Stream
from islands.operators.operator import Part


@dataclass
class Population:
    """An algorithm's whole state. Migrants leave from its rows, and arrive in them."""

    genomes: Genomes
    scores: Scores
    memory: Plain = field(default_factory=dict)
    """Whatever else the algorithm carries from one generation to the next."""


class Algorithm(Part, ABC):
    """The island evaluates a random first population, and then alternates `ask` and `tell`."""

    def batch_size(self, population: int) -> int:
        """The evaluations that a generation takes."""
        return population

    @abstractmethod
    def ask(self, population: Population, space: Any, stream: Stream) -> Genomes:
        """The genomes to evaluate next, in a new array."""

    @abstractmethod
    def tell(self, population: Population, genomes: Genomes, scores: Scores) -> None:
        """Update the population from the scores of what was asked."""
