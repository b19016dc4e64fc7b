"""NSGA-II on the islands, beside pymoo's and pygmo's with the same total population."""

from statistics import median

import moocore
import numpy as np
import pygmo
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy.stats import mannwhitneyu

import islands
from experiments.benchmarks.common import header, row, timed

POPULATION, EVALUATIONS, SEEDS = 100, 25_000, range(20)
VARIABLES = {"zdt1": 30, "zdt2": 30, "zdt3": 30, "zdt4": 10, "zdt6": 10, "dtlz1": 7, "dtlz2": 12}


def with_islands(name, seed):
    result = islands.run({"problem": name, "seed": seed, "stop.evaluations": EVALUATIONS})
    return result.front.filter(regex="^f").to_numpy(), result.seconds_evolving


def with_pymoo(name, seed):
    problem, search = get_problem(name, n_var=VARIABLES[name]), NSGA2(POPULATION)
    result, seconds = timed(minimize, problem, search, ("n_eval", EVALUATIONS), seed=seed)
    return result.F, seconds


def with_pygmo(name, seed):
    number, variables = int(name[-1]), VARIABLES[name]
    problem = pygmo.zdt(number, variables) if name[0] == "z" else pygmo.dtlz(number, variables, 3)
    search = pygmo.nsga2(EVALUATIONS // POPULATION - 1, 0.9, 15, 1 / variables, 20, seed)
    first = pygmo.population(problem, POPULATION, seed=seed)
    population, seconds = timed(pygmo.algorithm(search).evolve, first)
    return population.get_f(), seconds


def main():
    volumes = ["hypervolume: islands", "pymoo", "pygmo", "p, against pymoo"]
    header("problem", *volumes, "islands, ms", "times faster than pymoo", "than pygmo")
    for name in VARIABLES:
        reference = np.full(2 if name[0] == "z" else 3, 0.55 if name == "dtlz1" else 1.1)
        volumes, times = [], []
        for search in (with_islands, with_pymoo, with_pygmo):
            fronts, seconds = zip(*(search(name, seed) for seed in SEEDS), strict=True)
            volumes.append([moocore.hypervolume(front, reference) for front in fronts])
            times.append(median(seconds))
        row(
            name,
            *(f"{median(own):.4f}" for own in volumes),
            f"{mannwhitneyu(*volumes[:2]).pvalue:.0e}",
            f"{1000 * times[0]:.0f}",
            *(f"{theirs / times[0]:.1f}" for theirs in times[1:]),
        )
