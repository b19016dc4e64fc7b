"""Who leaves an island, and whom the newcomers replace."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Le

from islands.algorithms.algorithm import Population
from islands.core.jit import kernel
from islands.core.ordering import VIOLATION, beats, copy_row, ranked
from islands.core.streams import distinct
from islands.core.types import Count, CountOrZero, Genomes, Scores, Stream

SOURCE, ADMITTED = -2, -1


class Migrants(NamedTuple):
    genomes: Genomes
    papers: Scores
    """Each migrant's score, then its source island and whether it was admitted."""


@dataclass(frozen=True)
class Migration:
    every: Count
    size: CountOrZero
    lag: Annotated[int, Ge(0), Le(1000)]
    leave: Literal["best", "random", "record"]
    replace: Literal["worst", "worse", "random"]

    def emigrants(
        self, population: Population, record: Population, island: int, stream: Stream
    ) -> Migrants:
        """Copies of those who leave. Failed genomes never do. `record` is the best so far."""
        genomes, scores = population.genomes, population.scores
        if self.leave == "record":
            genomes = np.concatenate([record.genomes, genomes])
            scores = np.concatenate([record.scores, scores])
        at_random = self.leave == "random"
        return Migrants(*_emigrants(genomes, scores, self.size, at_random, island, stream))

    def admit(self, population: Population, migrants: Migrants, stream: Stream) -> Scores:
        """Put migrants in the population, best first, and return their stamped papers."""
        papers = migrants.papers.copy()
        at_random, only_worse = self.replace == "random", self.replace == "worse"
        _admit(
            population.genomes,
            population.scores,
            migrants.genomes,
            papers,
            at_random,
            only_worse,
            stream,
        )
        return papers


@kernel
def _emigrants(
    genomes: Genomes, scores: Scores, size: int, at_random: bool, island: int, stream: Stream
) -> tuple[Genomes, Scores]:
    rows = distinct(stream, len(scores), len(scores)) if at_random else ranked(scores, size, False)
    leaving = np.empty((size, genomes.shape[1]), genomes.dtype)
    papers = np.zeros((size, scores.shape[1] + 2))
    count = 0
    for row in rows:
        if count < size and scores[row, VIOLATION] < math.inf:
            copy_row(leaving, count, genomes, row)
            for column in range(scores.shape[1]):
                papers[count, column] = scores[row, column]
            papers[count, SOURCE] = island
            count += 1
    return leaving[:count], papers[:count]


@kernel
def _admit(
    genomes: Genomes,
    scores: Scores,
    migrants: Genomes,
    papers: Scores,
    at_random: bool,
    only_worse: bool,
    stream: Stream,
) -> None:
    size = len(scores)
    newcomers = ranked(papers, size, False)
    places = distinct(stream, size, size) if at_random else ranked(scores, len(newcomers), True)
    best = ranked(scores, 1, False)[0]
    admitted = 0
    for place in places:
        if admitted == len(newcomers):
            break
        newcomer = newcomers[admitted]
        # The island's own best gives way only to a better one, whatever the policy.
        if (only_worse or place == best) and not beats(papers, newcomer, scores, place):
            continue
        copy_row(genomes, place, migrants, newcomer)
        copy_row(scores, place, papers, newcomer)
        papers[newcomer, ADMITTED] = 1.0
        admitted += 1
