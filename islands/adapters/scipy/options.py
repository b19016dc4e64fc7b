"""Which options each of scipy's methods takes. scipy itself only warns of an unknown one."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

from scipy import optimize
from scipy.optimize import _minimize

from islands.errors import BadInput, did_you_mean

_IRREGULAR_NAMES = {"trust-constr": "trustregion_constr"}
_REFUSED = {
    "the problem gives that": (
        *("fun", "func", "args", "bounds", "constraints", "integrality"),
        *("jac", "grad", "hess", "hessp"),
    ),
    "use initial": ("x0", "initial_simplex"),
    "use seed": ("seed", "rng"),
    "the run decides how points are evaluated": ("workers", "vectorized", "updating"),
    "the run reports its own progress": (
        *("callback", "disp", "iprint", "verbose", "mesg_num", "return_all"),
    ),
    "scipy would drop the bounds of the local search": ("minimizer_kwargs",),
}
_REASONS = {name: reason for reason, names in _REFUSED.items() for name in names}


@functools.cache
def parameters_of(method: str) -> frozenset[str]:
    """Read from the installed scipy, since they change between its versions."""
    if hasattr(optimize, method):
        return frozenset(inspect.signature(getattr(optimize, method)).parameters)
    name = _IRREGULAR_NAMES.get(method, method.lower().replace("-", ""))
    own = inspect.signature(getattr(_minimize, f"_minimize_{name}")).parameters
    return frozenset(own.keys() - {"unknown_options"} | {"tol"})


def check_names(method: str, options: Mapping[str, Any]) -> None:
    allowed = parameters_of(method) - _REASONS.keys()
    for name in options:
        if name in _REASONS:
            raise BadInput(f"algorithm.options.{name} cannot be set: {_REASONS[name]}.")
        if name not in allowed:
            hint = did_you_mean(name, allowed)
            raise BadInput(f"scipy's {method} has no algorithm.options.{name}. {hint}")
    if not isinstance(options.get("init", ""), str):
        raise BadInput("algorithm.options.init must be a name. For known points, use initial.")
    for name in ("polish", "no_local_search", "adaptive"):  # scipy would take any text as true
        if not isinstance(options.get(name, True), bool):
            raise BadInput(f"algorithm.options.{name} must be true or false.")


def with_whole_limits(options: Mapping[str, Any]) -> dict[str, Any]:
    """A limit such as maxiter=1e4 is read as a float, which some methods refuse."""
    return {
        name: int(value)
        if name.startswith("max") and isinstance(value, float) and value.is_integer()
        else value
        for name, value in options.items()
    }
