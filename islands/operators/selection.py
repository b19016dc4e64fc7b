import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.ordering import VALUE, VIOLATION, beats, ranked
from islands.core.streams import below, half_words, scaled, uniform
from islands.core.types import Count, Floats, Indices, Scores, Stream
from islands.errors import BadInput
from islands.operators.operator import KernelSelection
from islands.spaces.space import Space


@dataclass(frozen=True)
class Truncation(KernelSelection):
    """Parents drawn evenly from the best `keep`: by default, a fifth of the population."""

    keep: Count | None

    def check(self, space: Space, population: int) -> None:
        if self.keep is not None and self.keep > population:
            raise BadInput(f"selection.keep={self.keep} is more than population={population}.")

    def call(self, population: int) -> Call:
        return Call(_truncate, (self.keep or max(1, population // 5),))


@dataclass(frozen=True)
class Tournament(KernelSelection):
    """Each parent is the best of `size` rows, drawn with replacement."""

    size: Annotated[int, Ge(1), Le(10**6)]

    def call(self, population: int) -> Call:
        return Call(_tournaments, (self.size,))


@dataclass(frozen=True)
class Rank(KernelSelection):
    """Linear ranking: the best is drawn `pressure` times as often as the median."""

    pressure: Annotated[float, Ge(1), Le(2)]

    def call(self, population: int) -> Call:
        return Call(_by_rank, (self.pressure,))


@dataclass(frozen=True)
class Roulette(KernelSelection):
    """Chances in proportion to the lead over the worst, among the rows of least violation."""

    def call(self, population: int) -> Call:
        return Call(_by_lead)


@kernel
def _truncate(scores: Scores, count: int, stream: Stream, keep: int) -> Indices:
    best = ranked(scores, keep, False)
    return np.array([best[below(stream, len(best))] for _ in range(count)])


@kernel
def _tournaments(scores: Scores, count: int, stream: Stream, size: int) -> Indices:
    parents, draws = np.empty(count, np.int64), half_words(stream, count)
    for i in range(count):
        parents[i] = scaled(draws[i], len(scores))
    for _ in range(size - 1):
        draws = half_words(stream, count)
        for i in range(count):
            rival = scaled(draws[i], len(scores))
            parents[i] += (rival - parents[i]) * beats(scores, rival, scores, parents[i])
    return parents


@kernel
def _by_rank(scores: Scores, count: int, stream: Stream, pressure: float) -> Indices:
    order = ranked(scores, len(scores), False)
    weights = np.empty(len(scores))
    for place in range(len(order)):
        weights[order[place]] = pressure - 2 * (pressure - 1) * place / max(len(order) - 1, 1)
    return _spin(weights, count, stream)


@kernel
def _by_lead(scores: Scores, count: int, stream: Stream) -> Indices:
    best = ranked(scores, 1, False)[0]
    least, worst = scores[best, VIOLATION], -math.inf
    for i in range(len(scores)):
        if scores[i, VIOLATION] == least:
            worst = max(worst, scores[i, VALUE])
    # Halved, so that the difference of two finite values is finite.
    greatest_lead = worst / 2 - scores[best, VALUE] / 2
    weights = np.zeros(len(scores))
    for i in range(len(scores)):
        if scores[i, VIOLATION] == least:
            lead = worst / 2 - scores[i, VALUE] / 2
            weights[i] = lead / greatest_lead if greatest_lead > 0 else 1.0
    return _spin(weights, count, stream)


@kernel
def _spin(weights: Floats, count: int, stream: Stream) -> Indices:
    edges = np.cumsum(weights)
    pointers = np.array([uniform(stream) * edges[-1] for _ in range(count)])
    return np.searchsorted(edges[:-1], pointers, side="right")
