"""CMA-ES with BIPOP restarts (Hansen, 2009)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le

from islands.algorithms.algorithm import Algorithm
from islands.algorithms.cmaes import distribution
from islands.algorithms.cmaes.distribution import AGE, SIGMA, arrays_of
from islands.algorithms.record import gap, is_flat, note_record, score_of
from islands.algorithms.state import State
from islands.core.evaluations import Evaluations
from islands.core.ordering import ranked
from islands.core.streams import numpy_generator
from islands.core.types import Count, Floats, Plain, Probability, Score, Stream
from islands.errors import BadInput
from islands.spaces.bounds import bounds_of
from islands.spaces.box import Box

MOST_FULL_BY_DEFAULT, MOST_FULL = 100, 5000
MOST_GENES = 5_000_000
"""In one generation. Restarts stop growing here."""
LEAST_DEVIATION, MOST_DEVIATION = 1e-14, 1e12
HOPELESS = 0.1
"""A descent is given up when its values vary by this share of their distance from the record."""
OVERTAKEN = 0.03
"""A large descent that has narrowed by this since the record last moved is only repeating it."""
LEAST_GRAINS = 0.3
"""An integer's deviation stays large enough to reach its neighbours."""
FROM_RECORD = 0.2
"""The share of small restarts that begin at the record."""
SMALL_DECADES, LARGE_DECADES = 2, 0.5
"""How far below `sigma` a restart's step size may begin."""


@dataclass(frozen=True)
class CMAES(Algorithm):
    """Descents from a Gaussian that learns its shape. Migrants never disturb a descent.

    A migrant can become the record, which ends hopeless descents and is a start for small ones.
    """

    spaces = (Box,)
    sigma: Annotated[float, Gt(0), Le(10)]
    offspring: Annotated[Count, Ge(4)] | None
    growth: Annotated[float, Ge(1), Le(100)]
    leap: Annotated[float, Ge(0), Le(1000)]
    small_share: Probability
    diagonal: bool | None

    def check(self, space: Box, population: int) -> None:
        if self.diagonal is False and space.length > MOST_FULL:
            raise BadInput(f"algorithm.diagonal=false takes at most {MOST_FULL:,} variables.")

    def begin(self, state: State[Box]) -> None:
        memory = state.memory
        first = self.offspring or max(len(state.genomes), 4)
        note_record(state)
        memory |= {"first": first, "large": first, "spent": [0, 0], "is_small": False}
        memory["least_large"] = self.leap * math.sqrt(state.horizon / state.space.length)
        self._start(memory, state.space, memory["record"][0], self.sigma, first)

    def ask(self, state: State[Box]) -> Floats:
        memory = state.memory
        note_record(state)
        if memory["is_over"]:
            self._restart(memory, state.space, state.stream)
        own = arrays_of(memory["distribution"])
        return distribution.sample(own, bounds_of(state.space), state.stream)

    def tell(self, state: State[Box], batch: Evaluations) -> None:
        memory, scores = state.memory, batch.scores
        note_record(state)
        own, order = arrays_of(memory["distribution"]), ranked(scores, len(scores), False)
        deviation = distribution.update(own, order, memory["width"], memory["least"])
        state.population = batch
        memory["spent"][memory["is_small"]] += len(scores)
        best, median = score_of(scores, order[0]), score_of(scores, order[len(order) // 2])
        is_in_range = memory["least_deviation"] <= deviation < MOST_DEVIATION
        memory["is_over"] = not is_in_range or _has_ended(memory, best, median)

    def metrics(self, state: State[Box]) -> dict[str, float]:
        own = state.memory["distribution"]
        return {"step_size": float(own["numbers"][SIGMA]), "offspring": len(own["draws"])}

    def _restart(self, memory: Plain, space: Box, stream: Stream) -> None:
        large, small = memory["spent"]
        memory["is_small"] = small < self.small_share * (large + small)
        start, sigma = space.sample(1, stream)[0], self.sigma
        size, reach, origin = numpy_generator(stream).random(3).tolist()
        if memory["is_small"]:
            count = memory["first"] * max(memory["large"] / memory["first"] / 2, 1) ** size**2
            sigma *= 10 ** (-SMALL_DECADES * reach)
            start = memory["record"][0] if origin < FROM_RECORD else start
        else:
            most = max(MOST_GENES // space.length, memory["first"])
            grown = max(memory["large"] * self.growth, memory["least_large"])
            count = memory["large"] = min(grown, most)
            sigma *= 10 ** (-LARGE_DECADES * reach)
        self._start(memory, space, start, sigma, round(count))

    def _start(self, memory: Plain, space: Box, start: Floats, sigma: float, count: int) -> None:
        n = space.length
        diagonal = n > MOST_FULL_BY_DEFAULT if self.diagonal is None else self.diagonal
        mean = distribution.unfolded(start, space.low, space.high, space.width)
        grains = space.grain(start)
        memory |= {
            "distribution": distribution.new_distribution(mean, sigma, count, diagonal),
            "width": space.width,
            "least": LEAST_GRAINS * grains / np.where(grains > 0, space.width, 1),
            "least_deviation": LEAST_DEVIATION * bool(np.any((grains == 0) & (space.width > 0))),
            "is_over": False,
            "lowest": [math.inf, math.inf],
            "highest": [-math.inf, -math.inf],
            "best_median": [math.inf, math.inf],
            "gained_at": 0,
            "last_record": score_of(memory["record_score"]),
            "span_at_record": 0.0,
        }


def _has_ended(memory: Plain, best: Score, median: Score) -> bool:
    """Judged after each window of generations, by the span of their best and median scores."""
    own = memory["distribution"]
    (count, n), age = own["draws"].shape, int(own["numbers"][AGE])
    lowest, highest = min(best, tuple(memory["lowest"])), max(median, tuple(memory["highest"]))
    memory["lowest"], memory["highest"] = lowest, highest
    if median < tuple(memory["best_median"]):
        memory["best_median"], memory["gained_at"] = median, age
    if age % (3 + 10 * n // count):
        return False
    memory["lowest"], memory["highest"] = (math.inf, math.inf), (-math.inf, -math.inf)
    span, record = gap(highest, lowest), score_of(memory["record_score"])
    if gap(tuple(memory["last_record"]), record) > OVERTAKEN * span:
        memory["span_at_record"] = span
    memory["last_record"] = record
    is_overtaken = count > memory["first"] and span < OVERTAKEN * memory["span_at_record"]
    return (
        is_flat(span, lowest)
        or is_overtaken
        or span < HOPELESS * gap(lowest, record) < math.inf
        or age - memory["gained_at"] > 50 + 30 * n**1.5 / count
    )
