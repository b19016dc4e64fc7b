import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from islands.core.jit import kernel
from islands.core.ordering import VALUE, VIOLATION, beats, ranked
from islands.core.streams import below, uniform
from islands.core.types import Count, Floats, Indices, Scores, Stream
from islands.errors import BadInput
from islands.operators.operator import Selection
from islands.spaces.space import Space


@dataclass(frozen=True)
class Truncation(Selection):
    """Parents drawn evenly from the best `keep`: by default, a fifth of the population."""

    keep: Count | None

    def check(self, space: Space, population: int) -> None:
        if self.keep is not None and self.keep > population:
            raise BadInput(f"selection.keep={self.keep} is more than population={population}.")

    def select(self, scores: Scores, count: int, stream: Stream) -> Indices:
        return _truncate(scores, count, self.keep or max(1, len(scores) // 5), stream)


@dataclass(frozen=True)
class Tournament(Selection):
    """Each parent is the best of `size` rows, drawn with replacement."""

    size: Annotated[int, Ge(1), Le(10**6)]

    def select(self, scores: Scores, count: int, stream: Stream) -> Indices:
        return _tournaments(scores, count, self.size, stream)


@dataclass(frozen=True)
class Rank(Selection):
    """Linear ranking: the best is drawn `pressure` times as often as the median."""

    pressure: Annotated[float, Ge(1), Le(2)]

    def select(self, scores: Scores, count: int, stream: Stream) -> Indices:
        return _spin(_rank_weights(scores, self.pressure), count, stream)


@dataclass(frozen=True)
class Roulette(Selection):
    """Chances in proportion to the lead over the worst, among the rows of least violation."""

    def select(self, scores: Scores, count: int, stream: Stream) -> Indices:
        return _spin(_lead_weights(scores), count, stream)


@kernel
def _truncate(scores: Scores, count: int, keep: int, stream: Stream) -> Indices:
    best = ranked(scores, keep, False)
    parents = np.empty(count, np.int64)
    for i in range(count):
        parents[i] = best[below(stream, len(best))]
    return parents


@kernel
def _tournaments(scores: Scores, count: int, size: int, stream: Stream) -> Indices:
    parents = np.empty(count, np.int64)
    for i in range(count):
        winner = below(stream, len(scores))
        for _ in range(size - 1):
            rival = below(stream, len(scores))
            winner = rival if beats(scores, rival, scores, winner) else winner
        parents[i] = winner
    return parents


@kernel
def _rank_weights(scores: Scores, pressure: float) -> Floats:
    order = ranked(scores, len(scores), False)
    weights = np.empty(len(scores))
    for place in range(len(order)):
        weights[order[place]] = pressure - 2 * (pressure - 1) * place / max(len(order) - 1, 1)
    return weights


@kernel
def _lead_weights(scores: Scores) -> Floats:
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
    return weights


@kernel
def _spin(weights: Floats, count: int, stream: Stream) -> Indices:
    edges = np.cumsum(weights)
    parents = np.empty(count, np.int64)
    for i in range(count):
        pointer = uniform(stream) * edges[-1]
        parents[i] = min(np.searchsorted(edges, pointer, side="right"), len(edges) - 1)
    return parents
