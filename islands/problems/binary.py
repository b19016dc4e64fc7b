"""Problems on bit strings. Each is maximised, and all ones gives its dimension."""

import numpy as np

from islands.core.calls import Call
from islands.core.jit import kernel
from islands.core.types import Count, Dimension, Floats, Genomes
from islands.errors import BadInput
from islands.problems.problem import KernelProblem
from islands.spaces.strings import Bits


@kernel
def _ones(genomes: Genomes) -> Floats:
    values = np.empty(len(genomes))
    for i in range(len(genomes)):
        ones = 0
        for j in range(genomes.shape[1]):
            ones += np.int64(genomes[i, j]).item()
        values[i] = ones
    return values


@kernel
def _traps(genomes: Genomes, block: int) -> Floats:
    blocks = genomes.shape[1] // block
    ones = _ones(genomes.reshape(len(genomes) * blocks, block))
    values = np.zeros(len(genomes))
    for i in range(len(genomes)):
        for j in range(i * blocks, (i + 1) * blocks):
            values[i] += block if ones[j] == block else block - 1 - ones[j]
    return values


class OneMax(KernelProblem):
    """The number of ones."""

    maximize = True
    call = Call(_ones)

    def __init__(self, dimension: Dimension) -> None:
        self.space = Bits(dimension)


class Trap(KernelProblem):
    """Deceptive blocks: all ones scores `block`, but otherwise each one costs a point."""

    maximize = True

    def __init__(self, dimension: Dimension, block: Count) -> None:
        if dimension % block:
            raise BadInput(
                f"problem.dimension={dimension} is not a multiple of problem.block={block}."
            )
        self.space = Bits(dimension)
        self.block = block

    @property
    def call(self) -> Call:
        return Call(_traps, (self.block,))
