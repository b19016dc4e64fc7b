"""The default search on BBOB, beside BIPOP-CMA-ES and pygmo's self-adaptive DE; and its ablation.

A score is the share of 51 targets, 1e2 down to 1e-8 above the optimum, that the runs reach.
"""

import ioh
import numpy as np
import pygmo
from modcma import c_maes

import islands
from experiments.benchmarks.common import QUICK, header, in_parallel, row

TARGETS = np.logspace(2, -8, 51)
HELD_OUT = range(6, 16)
CASES = [  # variables, evaluations, instances
    (10, 10_000, HELD_OUT),
    (10, 100_000, HELD_OUT),
    (5, 50_000, HELD_OUT[:5]),
    (20, 200_000, HELD_OUT[:5]),
]
ABLATIONS = {
    "without migration": {"topology": "none"},
    "without reallocation": {"algorithm.reallocate": False},
    "without mixing: one island of CMA-ES": {"islands": 1},
}


def ours(problem, budget, seed, **config):
    islands.minimize(
        lambda rows: problem(rows.tolist()),
        [(-5, 5)] * problem.meta_data.n_variables,
        vectorized=True,
        evaluations=budget,
        target=problem.optimum.y + TARGETS[-1],
        seed=seed,
        config=QUICK | config,
    )


def bipop(problem, budget, seed):
    n = problem.meta_data.n_variables
    c_maes.utils.set_seed(seed)
    modules = c_maes.parameters.Modules()
    modules.restart_strategy, modules.active = c_maes.options.RestartStrategy.BIPOP, True
    target = problem.optimum.y + TARGETS[-1]
    limits = {"lb": np.full(n, -5.0), "ub": np.full(n, 5.0)}
    settings = c_maes.Settings(n, modules, target, budget=budget, sigma0=2.0, **limits)
    c_maes.ModularCMAES(c_maes.Parameters(settings)).run(problem)


def self_adaptive_de(problem, budget, seed):
    n = problem.meta_data.n_variables

    class Wrapped:
        def fitness(self, x):
            return [problem(x)]

        def get_bounds(self):
            return [-5] * n, [5] * n

    while (left := budget - problem.state.evaluations) >= 100 and not problem.state.optimum_found:
        seed += 10_000
        search = pygmo.sade(gen=left // 50 - 1, ftol=1e-10, xtol=1e-10, seed=seed)
        pygmo.algorithm(search).evolve(pygmo.population(Wrapped(), 50, seed=seed))


def share_reached(search, config, function, instance, variables, budget):
    problem = ioh.get_problem(function, instance, variables)
    search(problem, budget, 100 * instance + function, **config)
    return np.mean(problem.state.current_best.y - problem.optimum.y <= TARGETS)


def score(search, config, variables, budget, instances):
    runs = [(search, config, f, i, variables, budget) for f in range(1, 25) for i in instances]
    shares = np.reshape(in_parallel(share_reached, runs), (24, -1)).mean(axis=0)
    return f"{shares.mean():.3f} ± {shares.std(ddof=1) / len(shares) ** 0.5:.3f}"


def main():
    header("search", *(f"{n} variables, {budget:,}" for n, budget, _ in CASES))
    row("`islands.minimize`", *(score(ours, {}, *case) for case in CASES))
    row("BIPOP-CMA-ES (modcma)", *(score(bipop, {}, *case) for case in CASES))
    row("self-adaptive DE (pygmo)", *(score(self_adaptive_de, {}, *case) for case in CASES))
    for name, config in ABLATIONS.items():
        row(name, *(score(ours, config, *case) for case in CASES[:2]), "", "")
