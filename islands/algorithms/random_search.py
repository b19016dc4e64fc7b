from dataclasses import dataclass

from islands.algorithms.algorithm import Algorithm, Population
from islands.core.types import Genomes, Scores, Stream
from islands.spaces.space import Space


@dataclass(frozen=True)
class RandomSearch(Algorithm):
    """Single-step selection: every generation is a fresh sample."""

    several_objectives = True

    def survivors(self, population: int) -> int:
        return 0

    def ask(self, population: Population, space: Space, stream: Stream) -> Genomes:
        return space.sample(len(population.genomes), stream)

    def tell(self, population: Population, genomes: Genomes, scores: Scores) -> None:
        population.genomes, population.scores = genomes, scores
