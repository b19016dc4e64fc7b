"""How each of scipy's methods is called."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import optimize
from scipy.optimize import _cobyqa_py

from islands.adapters.objective import Objective
from islands.adapters.scipy.options import parameters_of, with_whole_limits
from islands.core.types import Floats

_FEASIBILITY_TOLERANCES = {
    "SLSQP": ("ftol", 1e-6),
    "COBYLA": ("catol", 1.5e-8),
    "COBYQA": ("feasibility_tol", 1e-8),
    "trust-constr": ("gtol", 1e-8),
}
"""For the local methods that take constraints: the option for the violation that they allow."""


def run(method: str, objective: Objective, seed: int, options: Mapping[str, Any]) -> None:
    options = with_whole_limits(options)
    if method == "differential_evolution":
        _differential_evolution(objective, seed, options)
    elif method == "dual_annealing":
        bounds = optimize.Bounds(*objective.finite_bounds())
        optimize.dual_annealing(objective.merit, bounds, x0=objective.start, rng=seed, **options)
    elif method == "direct":
        _direct(objective, options)
    elif method == "COBYQA" and hasattr(_cobyqa_py, "COBYQA_LOCK"):
        # scipy holds this lock for a whole run, so a second island would wait for ever.
        with objective.releasing(_cobyqa_py.COBYQA_LOCK):
            _minimize(method, objective, objective.start, options)
    else:
        _minimize(method, objective, objective.start, options)


def _differential_evolution(objective: Objective, seed: int, options: dict[str, Any]) -> None:
    (low, high), start = objective.finite_bounds(), objective.start
    # scipy rescales x0. The rounding could put it out of bounds, or make it a new point.
    rounding = np.minimum(4 * np.spacing(np.maximum(abs(low), abs(high))), (high - low) / 2)

    def scores(columns: Floats) -> tuple[Floats, Floats]:
        points = np.atleast_2d(columns.T)
        is_start = (abs(points - start) <= 2 * rounding).all(axis=1, keepdims=True)
        return objective.scores(np.where(is_start, start, points))

    def violations(columns: Floats) -> Floats:
        return scores(columns)[0].reshape(1, *columns.shape[1:])

    def feasible_values(columns: Floats) -> Floats:
        violations, values = scores(columns)
        return np.where(violations > 0, math.inf, values)

    # The total violation ranks points as the run does, with its tolerance for equalities.
    is_constrained = objective.has_constraints
    constraints = [optimize.NonlinearConstraint(violations, -math.inf, 0)] if is_constrained else []
    found = optimize.differential_evolution(
        feasible_values,
        optimize.Bounds(low, high),
        x0=np.clip(start, low + rounding, high - rounding),
        constraints=constraints,
        rng=seed,
        vectorized=True,
        updating="deferred",
        **options | {"polish": False},
    )
    # scipy's own polish would see only the total violation. It also uses trust-constr, which
    # raises if there are more equalities than variables, and would so end a run at its last step.
    if options.get("polish", True):
        _minimize("SLSQP" if is_constrained else "L-BFGS-B", objective, found.x, {})


def _direct(objective: Objective, options: dict[str, Any]) -> None:
    """DIRECT has no seed and begins at the centre, so every descent would repeat the first.

    So the box is centred on the start, and what sticks out wraps around to the other side.
    """
    low, high = objective.finite_bounds()
    width = high - low

    def merit(offset: Floats) -> float:
        point = objective.start + offset * width
        return objective.merit(point + width * (point < low) - width * (point > high))

    optimize.direct(merit, [(-0.5, 0.5)] * len(width), **options)


def _minimize(method: str, objective: Objective, start: Floats, options: dict[str, Any]) -> None:
    def map_as_batch(function: Callable[[Floats], Any], points: Iterable[Floats]) -> list[Any]:
        points = list(points)
        objective.scores(points)
        return list(map(function, points))

    function, constraints = objective.merit, []
    if objective.has_constraints:
        function, constraints = objective.value, _constraints(method, objective, options)
    own = {name: value for name, value in options.items() if name != "tol"}
    if "workers" in parameters_of(method):  # for finite differences, from scipy 1.16
        own["workers"] = map_as_batch
    optimize.minimize(
        function,
        np.clip(start, objective.low, objective.high),
        method=method,
        # Otherwise trust-constr steps outside, where clipping would show it no slope.
        bounds=optimize.Bounds(objective.low, objective.high, method == "trust-constr"),
        constraints=constraints,
        tol=options.get("tol"),
        options=own,
    )


def _constraints(method: str, objective: Objective, options: dict[str, Any]) -> list[Any]:
    # A run allows no violation at all, so the method aims inside by as much as it would allow.
    option, default = _FEASIBILITY_TOLERANCES[method]
    margin = min(options.get(option) or default, default)
    constraints = []
    if objective.constraint_count:
        constraints.append(optimize.NonlinearConstraint(objective.constraints, -math.inf, -margin))
    if objective.equality_count:
        constraints.append(optimize.NonlinearConstraint(objective.equalities, 0, 0))
    return constraints
