import numpy as np
import pytest
from helpers import QUICK, quick

import islands

N = 8
TURN = np.linalg.qr(np.random.default_rng(0).normal(size=(N, N)))[0]
SHIFT = np.linspace(-2, 3, N)


def sphere(x):
    return ((x - SHIFT) ** 2).sum(axis=1)


def stretched(x):
    return (((x - SHIFT) * np.logspace(0, 3, N)) ** 2).sum(axis=1)


def turned(x):
    return (((x - SHIFT) @ TURN * np.logspace(0, 3, N)) ** 2).sum(axis=1)


def rippled(x):
    return sphere(x) + 10 * (1 - np.cos(2 * np.pi * (x - SHIFT))).sum(axis=1)


def slope(x):
    return (x + 5).sum(axis=1)


def solve(objective, evaluations, algorithm, seed=0, target=1e-8, **options):
    config = QUICK | {"islands": 1, "algorithm": algorithm}
    config |= {
        k if k in ("population", "islands") else f"algorithm.{k}": v for k, v in options.items()
    }
    budget = {"evaluations": evaluations, "target": target, "seed": seed}
    return islands.minimize(objective, [(-5, 5)] * N, vectorized=True, config=config, **budget)


@pytest.mark.parametrize(
    ("objective", "evaluations", "algorithm", "options"),
    [
        (turned, 6_000, "cmaes", {"population": 10}),
        (stretched, 3_000, "cmaes", {"population": 10, "diagonal": True}),
        (slope, 4_000, "cmaes", {"population": 10}),
        (rippled, 300_000, "cmaes", {"population": 10}),
        (rippled, 40_000, "lshade", {"population": 60}),
        (sphere, 10_000, "pso", {}),
        (sphere, 10_000, "pso", {"neighbours": None}),
        (turned, 2_000, "quasi_newton", {}),
        (slope, 300, "quasi_newton", {}),
        (rippled, 20_000, "quasi_newton", {"hop": True}),
        (rippled, 2_500, "coordinate", {}),
        (sphere, 1_500, "es", {"population": 1, "plus": True, "steps": "one_fifth"}),
        (sphere, 5_000, "es", {"population": 30, "steps": "one"}),
        (stretched, 30_000, "es", {"population": 70, "rho": 2, "recombination": "discrete"}),
        (sphere, 20_000, "es", {"population": 70, "steps": "correlated"}),
        (turned, 3_000, "auto", {"islands": 4}),
        (rippled, 4_000, "auto", {"islands": 4}),
    ],
)
def test_reaches_the_optimum_of_what_it_is_made_for(objective, evaluations, algorithm, options):
    assert solve(objective, evaluations, algorithm, **options).stop_reason == "target"


def test_the_diagonal_form_cannot_learn_a_rotation():
    assert solve(turned, 6_000, "cmaes", population=10, diagonal=True).best_value > 1


def gauge(result, name, island=0):
    readings = result.adaptation
    return readings[(readings.name == name) & (readings.island == island)].value.to_numpy()


def test_bipop_alternates_growing_populations_with_small_ones():
    sizes = gauge(solve(rippled, 60_000, "cmaes", target=None, population=10), "offspring")
    assert {10, 20, 40} <= set(sizes) and (np.diff(sizes) < 0).any()


def test_lshade_shrinks_evenly_to_the_end_of_its_budget():
    sizes = gauge(solve(turned, 5_000, "lshade", target=None, population=50), "size")
    assert sizes.tolist() == pytest.approx(np.linspace(50, 4, 11)[: len(sizes)], abs=1.5)


@pytest.mark.parametrize("algorithm", ["cmaes", "lshade", "pso", "es", "quasi_newton"])
def test_migrants_do_no_harm(algorithm):
    def needed(topology):
        config = {"problem": "sphere", "algorithm": algorithm, "topology": topology}
        config |= {"population": 20, "stop.target": 1e-8, "stop.evaluations": 100_000}
        return np.median([quick(config, seed=seed).evaluations_to_target for seed in range(3)])

    assert needed("ring") < 1.2 * needed("none")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"algorithm": "es", "algorithm.mu": 60}, "cannot be chosen from population=50"),
        ({"algorithm": "es", "algorithm.rho": 9}, "more than the 7 parents"),
        ({"algorithm": "meta", "islands": 1}, "two or more"),
        ({"algorithm": "auto", "island.0.algorithm": "meta"}, "choose one"),
    ],
)
def test_settings_that_cannot_work_are_refused(config, cause):
    with pytest.raises(islands.BadInput, match=cause):
        quick({"problem": "sphere"} | config)
