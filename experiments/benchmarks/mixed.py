"""Floats, integers and choices with 500 evaluations: auto beside random search and Optuna's TPE."""

import ioh
import numpy as np
import optuna
from scipy.stats import wilcoxon

import islands
from experiments.benchmarks.common import QUICK, header, in_parallel, row

BUDGET, FUNCTIONS, INSTANCES = 500, range(1, 25), (6, 7)
LEVELS = 5
SPACE = {
    "x": islands.Float(-5, 5),
    "y": islands.Float(-5, 5),
    "rate": islands.Float(1e-5, 1e5, log=True),
    "i": islands.Int(-5, 5),
    "j": islands.Int(-20, 20),
    "k": islands.Int(1, 1024, log=True),
    "a": islands.Choice(list("abcde")),
    "b": islands.Choice(list("abcde")),
}


def objective_of(function, instance):
    """A BBOB function of 8 variables, less its optimum. A choice's order tells nothing."""
    problem = ioh.get_problem(function, instance, len(SPACE))
    rng = np.random.default_rng([function, instance])
    a_at, b_at = (
        dict(zip("abcde", rng.permutation(np.linspace(-4, 4, LEVELS)), strict=True)) for _ in "ab"
    )

    def objective(x, y, rate, i, j, k, a, b):
        point = [x, y, np.log10(rate), i, j / 4, np.log2(k) - 5, a_at[a], b_at[b]]
        return problem(point) - problem.optimum.y

    return objective


def ours(function, instance, algorithm, **config):
    config |= QUICK | {"algorithm": algorithm}
    objective = objective_of(function, instance)
    seed = 100 * instance + function
    return islands.minimize(
        objective, SPACE, evaluations=BUDGET, seed=seed, config=config
    ).best_value


def tpe(function, instance):
    def suggest(trial, name, variable):
        if isinstance(variable, islands.Choice):
            return trial.suggest_categorical(name, variable.choices)
        draw = trial.suggest_int if isinstance(variable, islands.Int) else trial.suggest_float
        return draw(name, variable.low, variable.high, log=variable.log)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    objective = objective_of(function, instance)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=100 * instance + function))
    study.optimize(lambda t: objective(**{n: suggest(t, n, v) for n, v in SPACE.items()}), BUDGET)
    return study.best_value


def main():
    cases = [(function, instance) for function in FUNCTIONS for instance in INSTANCES]
    auto = np.array(in_parallel(ours, [(*case, "auto") for case in cases]))
    peers = {
        "random search": in_parallel(ours, [(*case, "random") for case in cases]),
        "Optuna's TPE": in_parallel(tpe, cases),
    }
    header("auto against", "wins", "losses", "their error over ours, geometric mean", "Wilcoxon p")
    for name, theirs in peers.items():
        logs = np.log(theirs / auto)
        wins, losses = (logs > 0).sum(), (logs < 0).sum()
        row(name, wins, losses, f"{np.exp(logs.mean()):.2f}", f"{wilcoxon(logs).pvalue:.1g}")
