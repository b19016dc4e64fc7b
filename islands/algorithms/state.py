from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from islands.core.population import Population
from islands.core.rng import Rng
from islands.core.types import Genomes, Plain, Scores, Stream
from islands.spaces.space import Space

SpaceType = TypeVar("SpaceType", bound=Space)


@dataclass(slots=True, eq=False)
class State(Generic[SpaceType]):
    """What an algorithm knows on one island. A checkpoint holds all of it that can change."""

    space: SpaceType
    size: int
    """The island's `population` setting."""
    horizon: int
    """The evaluations that the island may expect in all."""
    rng: Rng
    stream: Stream
    """The random state that operators and `space.sample` take."""
    initial: Genomes | None
    """The user's starting points."""
    genomes: Genomes
    scores: Scores
    memory: Plain = field(default_factory=dict)
    """Whatever else the algorithm carries from one generation to the next."""
    cache: dict[str, Any] = field(default_factory=dict)
    """Any objects that can be rebuilt from the memory. It is empty after a resume."""

    @property
    def population(self) -> Population:
        """The `genomes` with their `scores`. Emigrants come from it, and immigrants join it."""
        return Population(self.genomes, self.scores)

    @population.setter
    def population(self, population: Population) -> None:
        self.genomes, self.scores = population.genomes.copy(), population.scores.copy()

    def sample(self, count: int) -> Genomes:
        """Random genomes of the space."""
        return self.space.sample(count, self.stream)
