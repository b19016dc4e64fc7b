"""The classic test functions on real vectors. Each has the minimum 0."""

import math

import numpy as np

from islands.core.calls import Call
from islands.core.elementary import sine_of_pi_times
from islands.core.jit import fused_kernel, summing_kernel
from islands.core.types import Dimension, Floats
from islands.errors import BadInput
from islands.problems.problem import KernelProblem
from islands.spaces.box import Box


@fused_kernel
def _sines_of_pi_times(genomes: Floats) -> Floats:
    """sin(pi x), up to its sign."""
    flat = genomes.ravel()
    sines = np.empty(len(flat))
    for i in range(len(flat)):
        sines[i] = sine_of_pi_times(flat[i] - np.rint(flat[i]))
    return sines.reshape(genomes.shape)


@summing_kernel
def _sums_of_squares(rows: Floats) -> Floats:
    sums = np.empty(len(rows))
    for i in range(len(rows)):
        total = 0.0
        for j in range(rows.shape[1]):
            total += rows[i, j] * rows[i, j]
        sums[i] = total
    return sums


@summing_kernel
def _rosenbrock(genomes: Floats) -> Floats:
    values = np.empty(len(genomes))
    for i in range(len(genomes)):
        total = 0.0
        for j in range(genomes.shape[1] - 1):
            x, following = genomes[i, j], genomes[i, j + 1]
            total += 100.0 * (following - x * x) ** 2 + (1.0 - x) ** 2
        values[i] = total
    return values


@summing_kernel
def _rastrigin(genomes: Floats) -> Floats:
    values, ripples = _sums_of_squares(genomes), _sums_of_squares(_sines_of_pi_times(genomes))
    for i in range(len(values)):
        values[i] += 20.0 * ripples[i]  # 10 - 10 cos(2 pi x) = 20 sin(pi x)^2
    return values


@summing_kernel
def _ackley(genomes: Floats) -> Floats:
    values, ripples = _sums_of_squares(genomes), _sums_of_squares(_sines_of_pi_times(genomes))
    dimension = genomes.shape[1]
    for i in range(len(values)):
        funnel = math.expm1(-0.2 * math.sqrt(values[i] / dimension))
        values[i] = -20.0 * funnel - math.e * math.expm1(-2.0 * ripples[i] / dimension)
    return values


class _OnCube(KernelProblem):
    bounds: tuple[float, float]

    def __init__(self, dimension: Dimension) -> None:
        low, high = self.bounds
        self.space = Box([low] * dimension, [high] * dimension)


class Sphere(_OnCube):
    bounds = (-5.12, 5.12)
    call = Call(_sums_of_squares)


class Rosenbrock(_OnCube):
    bounds = (-5.0, 10.0)
    call = Call(_rosenbrock)

    def __init__(self, dimension: Dimension) -> None:
        if dimension < 2:
            raise BadInput("problem.dimension must be at least 2 for Rosenbrock's function.")
        super().__init__(dimension)


class Rastrigin(_OnCube):
    bounds = (-5.12, 5.12)
    call = Call(_rastrigin)


class Ackley(_OnCube):
    bounds = (-32.768, 32.768)
    call = Call(_ackley)
