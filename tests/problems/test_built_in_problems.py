import numpy as np
import pytest
from scipy.optimize import rosen

from islands.core.streams import spawn
from islands.problems.binary import OneMax, Trap
from islands.problems.continuous import Ackley, Rastrigin, Rosenbrock, Sphere


def ackley(x):
    funnel, ripples = np.sqrt(np.mean(x**2)), np.mean(np.cos(2 * np.pi * x))
    return -20 * np.exp(-0.2 * funnel) - np.exp(ripples) + 20 + np.e


@pytest.mark.parametrize("dimension", [2, 7, 30])
@pytest.mark.parametrize(
    ("kind", "formula"),
    [
        (Sphere, lambda x: x @ x),
        (Rosenbrock, rosen),
        (Rastrigin, lambda x: np.sum(10 + x**2 - 10 * np.cos(2 * np.pi * x))),
        (Ackley, ackley),
        (OneMax, np.sum),
    ],
)
def test_kernels_agree_with_the_textbook(kind, formula, dimension):
    problem = kind(dimension)
    genomes = problem.space.sample(200, spawn(0))
    assert problem.evaluate(genomes) == pytest.approx(list(map(formula, genomes)), rel=1e-13)


def test_traps_lead_away_from_the_optimum():
    problem = Trap(8, 4)
    strings = ["11111111", "00000000", "10000000", "11101111"]
    values = problem.evaluate(np.array([problem.space.encode(bits) for bits in strings]))
    assert values.tolist() == [8, 6, 5, 4]
