"""From the keywords of `minimize`, `maximize` and `Optimizer` to the keys of a config."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from islands.config.overrides import Overrides, flatten
from islands.errors import BadInput, did_you_mean
from islands.problems.function import Arguments
from islands.problems.problem import Problem

_OF_FUNCTIONS = (
    "space",
    "args",
    "constraints",
    "equalities",
    "objectives",
    "reference",
    "vectorized",
)
_KEYS = {name: f"problem.{name}" for name in _OF_FUNCTIONS}
_KEYS |= {name: f"stop.{name}" for name in ("evaluations", "seconds", "target")}
_KEYS |= {name: name for name in ("seed", "initial", "algorithm", "topology", "migration")}
_KEYS["timeout"] = "evaluation.timeout"
_OURS = {
    ("x0",): "initial=[x0]",
    ("init",): "initial=[...]",
    ("bounds",): "the second argument, `space`",
    ("maxiter", "niter"): 'evaluations=N, or config={"stop.generations": N}',
    ("maxfev", "maxfun", "n_trials", "n_calls", "budget"): "evaluations=N",
    ("method", "strategy"): 'algorithm="cmaes", or another name',
    ("popsize", "population"): 'config={"population": N}',
    ("islands",): 'config={"islands": N}',
    ("tol", "atol"): 'target=VALUE, or config={"stop.stagnation": GENERATIONS}',
    ("rng", "random_state"): "seed=N",
    ("workers", "n_jobs"): 'config={"runtime.cpus": N}; by default all CPUs are used',
    ("integrality",): "islands.Int(low, high) in the space",
    ("options",): "config={...}",
    ("disp",): "callback=print",
    ("jac", "hess", "polish"): "nothing: slopes are estimated where they help",
}
"""What to use in place of a keyword of scipy or Optuna."""


def overrides_for(
    objective: Any,
    maximize: bool | list[bool],
    config: Mapping[str, Any] | None,
    unknown: Mapping[str, Any],
    **keywords: Any,
) -> Overrides:
    for name in unknown:
        ours = next((own for names, own in _OURS.items() if name in names), None)
        hint = f"Use {ours}." if ours else did_you_mean(name, [*keywords, "callback", "config"])
        raise UnknownKeyword(f"There is no keyword {name}. {hint}")
    keywords = {name: value for name, value in keywords.items() if value is not None}
    if "args" in keywords:
        keywords["args"] = as_arguments(keywords["args"])
    given = {_KEYS[name]: value for name, value in keywords.items()}
    if isinstance(objective, Problem):
        _check_problem(objective, maximize, keywords)
        given["problem"] = objective
    elif "space" not in keywords:
        raise BadInput("Give the space after the function, such as [(-5, 5), (0, 1)].")
    else:
        given |= {"problem": "function", "problem.target": objective, "problem.maximize": maximize}
    further = flatten(config or {})
    for key in given.keys() & further.keys():
        raise BadInput(f"{key} is given twice: by an argument and in `config`.")
    return given | further


class UnknownKeyword(BadInput, TypeError):
    """Also what Python raises for a keyword that a function does not take."""


def as_arguments(args: Any) -> Any:
    """Only numbers are recorded. As in scipy, what is not a tuple is one argument."""
    values = args if isinstance(args, tuple) else (args,)
    is_plain = all(type(v) in (bool, int, float) and np.isfinite(float(v)) for v in values)
    return list(values) if is_plain else Arguments(values)


def _check_problem(problem: Problem, maximize: bool | list[bool], keywords: Overrides) -> None:
    for name in keywords.keys() & _OF_FUNCTIONS:
        raise BadInput(f"A Problem states its own {name}, so leave that argument out.")
    if np.all(np.not_equal(problem.maximize, maximize)):
        wanted = "maximize" if np.all(problem.maximize) else "minimize"
        raise BadInput(f"This Problem has maximize={problem.maximize}, so call islands.{wanted}.")
