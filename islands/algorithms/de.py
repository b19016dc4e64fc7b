from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from islands.algorithms.one_on_one import OneOnOne
from islands.algorithms.state import State
from islands.core.calls import Call
from islands.core.jit import helper, kernel
from islands.core.streams import COIN_SIDES, coins, half_words, scaled
from islands.core.types import Floats, Probability, Scores, Stream
from islands.errors import BadInput
from islands.spaces.bounds import Bounds, bounds_of, pulled_inside
from islands.spaces.box import Box


@dataclass(frozen=True)
class DifferentialEvolution(OneOnOne):
    """Storn and Price's DE/rand/1/bin."""

    spaces = (Box,)
    F: Annotated[float, Gt(0), Le(2)]
    CR: Probability

    def check(self, space: Box, population: int) -> None:
        if population < 4:
            raise BadInput(f"algorithm=de needs a population of at least 4, not {population}.")

    def call(self, state: State[Box]) -> Call:
        return Call(_trials, (self.F, self.CR, bounds_of(state.space)))


@helper
def _three_others(
    row: int, count: int, x: np.uint32, y: np.uint32, z: np.uint32
) -> tuple[int, int, int]:
    """Different rows, from three draws: each is chosen among the rest, and steps over the taken."""
    a, b, c = scaled(x, count - 1), scaled(y, count - 2), scaled(z, count - 3)
    c += c >= b
    b, c = b + (b >= a), c + (c >= a)
    return a + (a >= row), b + (b >= row), c + (c >= row)


@kernel
def _trials(
    genomes: Floats, scores: Scores, stream: Stream, weight: float, rate: float, bounds: Bounds
) -> Floats:
    (count, length), (low, high, _) = genomes.shape, bounds
    trials = np.empty((count, length))
    tosses = coins(stream, count, length)
    threshold = max(round(rate * COIN_SIDES), 1)
    draws = half_words(stream, 4 * count)
    for i in range(count):
        tosses[i, scaled(draws[4 * i], length)] = 0  # at least one gene comes from the mutant
    for i in range(count):
        x, y, z = draws[4 * i + 1], draws[4 * i + 2], draws[4 * i + 3]
        base, plus, minus = _three_others(i, count, x, y, z)
        for j in range(length):
            own = genomes[i, j]
            gene = genomes[base, j] + weight * (genomes[plus, j] - genomes[minus, j])
            gene = pulled_inside(gene, own, low[j], high[j])
            trials[i, j] = gene if tosses[i, j] < threshold else own
    return trials
