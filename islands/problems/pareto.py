"""Test problems with several objectives: Zitzler, Deb and Thiele's, and theirs with Laumanns."""

import math
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Ge, Le

from islands.core.jit import kernel, summing_kernel
from islands.core.types import Floats, Genomes
from islands.errors import BadInput
from islands.problems.problem import MOST_OBJECTIVES, CompiledProblem
from islands.spaces.box import Box
from islands.spaces.strings import Bits

Variables = Annotated[int, Ge(2), Le(10**6)]
BEYOND = 1.1
"""The default reference point, as a multiple of the true front's worst values."""


class _ZDT(CompiledProblem):
    number: ClassVar[int]

    def __init__(self, dimension: Variables, reference: list[float] | None = None) -> None:
        low, high = (-5.0, 5.0) if self.number == 4 else (0.0, 1.0)
        self.space = Box([0.0] + [low] * (dimension - 1), [1.0] + [high] * (dimension - 1))
        self.set_objectives(2, False, reference or [BEYOND, BEYOND])

    def evaluate(self, genomes: Floats) -> Floats:
        return _zdt(genomes, self.number)


class ZDT1(_ZDT):
    number = 1


class ZDT2(_ZDT):
    number = 2


class ZDT3(_ZDT):
    number = 3


class ZDT4(_ZDT):
    number = 4


class ZDT6(_ZDT):
    number = 6


class ZDT5(CompiledProblem):
    """The first variable is 30 bits, and each other is a deceptive block of 5."""

    def __init__(self, dimension: Variables, reference: list[float] | None = None) -> None:
        self.space = Bits(25 + 5 * dimension)
        self.set_objectives(2, False, reference or [BEYOND * 31, BEYOND * (dimension - 1)])

    def evaluate(self, genomes: Genomes) -> Floats:
        first = 1.0 + genomes[:, :30].sum(axis=1)
        ones = genomes[:, 30:].reshape(len(genomes), -1, 5).sum(axis=2)
        return np.column_stack([first, np.where(ones < 5, 2 + ones, 1).sum(axis=1) / first])


class _DTLZ(CompiledProblem):
    number: ClassVar[int]
    further: ClassVar[int] = 10
    """The usual count of variables that set the distance from the front."""

    def __init__(
        self,
        objectives: Annotated[int, Ge(2), Le(MOST_OBJECTIVES)] = 3,
        dimension: Variables | None = None,
        reference: list[float] | None = None,
    ) -> None:
        dimension = dimension or objectives - 1 + self.further
        if dimension < objectives:
            raise BadInput(f"problem.dimension must be at least problem.objectives={objectives}.")
        self.space = Box([0.0] * dimension, [1.0] * dimension)
        worst = [0.5 if self.number == 1 else 1.0] * objectives
        worst[-1] *= 2 * objectives if self.number == 7 else 1
        self.set_objectives(objectives, False, reference or [BEYOND * value for value in worst])

    def evaluate(self, genomes: Floats) -> Floats:
        return _dtlz(genomes, self.number, self.objectives)


class DTLZ1(_DTLZ):
    number, further = 1, 5


class DTLZ2(_DTLZ):
    number = 2


class DTLZ3(_DTLZ):
    number = 3


class DTLZ4(_DTLZ):
    number = 4


class DTLZ5(_DTLZ):
    number = 5


class DTLZ6(_DTLZ):
    number = 6


class DTLZ7(_DTLZ):
    number, further = 7, 20


@summing_kernel
def _zdt(genomes: Floats, number: int) -> Floats:
    values, rest = np.empty((len(genomes), 2)), genomes.shape[1] - 1
    for i in range(len(genomes)):
        first, total = genomes[i, 0], 0.0
        for x in genomes[i, 1:]:
            total += x * x + 10 - 10 * math.cos(4 * math.pi * x) if number == 4 else x
        g = 1 + total if number == 4 else 1 + 9 * total / rest
        if number == 6:
            first = 1 - math.exp(-4 * first) * math.sin(6 * math.pi * first) ** 6
            g = 1 + 9 * (total / rest) ** 0.25
        h = 1 - ((first / g) ** 2 if number in (2, 6) else math.sqrt(first / g))
        if number == 3:
            h -= first / g * math.sin(10 * math.pi * first)
        values[i, 0], values[i, 1] = first, g * h
    return values


@kernel
def _dtlz(genomes: Floats, number: int, objectives: int) -> Floats:
    values, last = np.empty((len(genomes), objectives)), objectives - 1
    for i in range(len(genomes)):
        g = 0.0
        for x in genomes[i, last:]:
            if number in (1, 3):
                g += 100 * (1 + (x - 0.5) ** 2 - math.cos(20 * math.pi * (x - 0.5)))
            else:
                g += x**0.1 if number == 6 else x if number == 7 else (x - 0.5) ** 2
        size = (1 + g) / 2 if number == 1 else 1 + g
        if number == 7:
            size = (2 + 9 * g / (genomes.shape[1] - last)) * objectives
        for j in range(last):
            x = genomes[i, j]
            if number == 1:
                values[i, last - j], size = size * (1 - x), size * x
            elif number == 7:
                values[i, j], size = x, size - x * (1 + math.sin(3 * math.pi * x))
            else:
                x = x**100.0 if number == 4 else x
                x = (1 + 2 * g * x) / (2 + 2 * g) if number > 4 and j > 0 else x
                values[i, last - j] = size * math.sin(x * math.pi / 2)
                size *= math.cos(x * math.pi / 2)
        values[i, last if number == 7 else 0] = size
    return values
