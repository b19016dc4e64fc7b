"""`islands.minimize` and `islands.maximize`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Never

from islands.algorithms.algorithm import Method
from islands.api.keywords import overrides_for
from islands.api.result import Result
from islands.api.runs import run
from islands.archipelago.migration import Migration
from islands.archipelago.progress import Callback
from islands.archipelago.topology import Topology
from islands.problems.problem import Problem

if TYPE_CHECKING:
    import pandas as pd

Objective = Callable[..., Any]


def minimize(
    objective: Objective | Problem,
    space: Any = None,
    *,
    evaluations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    seed: int | None = None,
    args: Any = None,
    constraints: Objective | Sequence[Objective] | None = None,
    equalities: Objective | Sequence[Objective] | None = None,
    objectives: int | None = None,
    reference: Sequence[float] | None = None,
    vectorized: bool | None = None,
    initial: "Sequence[Any] | pd.DataFrame | str | Path | None" = None,
    algorithm: str | Method | None = None,
    topology: str | Topology | None = None,
    migration: str | Migration | None = None,
    callback: Callback | None = None,
    timeout: float | None = None,
    config: Mapping[str, Any] | None = None,
    config_dir: str | Path | None = None,
    **unknown: Never,
) -> Result:
    """Search `space` for the least value of `objective`.

    Args:
        objective: a function that returns a number or an `Outcome`; or a `Problem`.
        space: a list of (low, high), and the call is `objective(x)`; or a dict of `Float`, `Int`
            and `Choice`, which are passed by keyword; or a `Permutation`. A `Problem` has its own.
        evaluations: the budget, 10,000 unless `seconds` is given.
        seconds: a limit on the time spent searching.
        target: stop at a value this good.
        seed: with the other arguments, it fixes the result.
        args: further arguments of the objective, after `x`.
        constraints: functions, called like the objective, that are <= 0 at a feasible point.
        equalities: likewise, but 0 within `problem.tolerance`, which is 1e-4.
        objectives: how many numbers the objective returns. With several, see `result.front`.
        reference: the point from which the hypervolume of a front is measured.
        vectorized: whether the objective takes a row for each point, or an array for each name.
        initial: points to start from; or points with their values, which are not evaluated again:
            an earlier `result.points`, a file of them, or a list of (point, value).
        algorithm: a name such as "cmaes", or an `Algorithm`.
        topology: a name such as "ring", or a `Topology`.
        migration: a name such as "random", or a `Migration`.
        callback: is given a `Progress` after each epoch, and stops the run by returning True.
        timeout: the seconds after which one evaluation is killed.
        config: any other keys, such as {"islands": 8, "runtime": "local"}.
        config_dir: a folder with your own config groups.

    Returns:
        The result, with `best`, `best_value`, and every evaluation in `points`.

    Raises:
        BadInput: if an argument cannot be used. Nothing has run then.
        RunFailed: if no evaluation gave a value.

    Example:
        >>> result = islands.minimize(lambda x: sum(x**2), [(-5, 5)] * 3, evaluations=2000)
        >>> result.best_value < 1e-6
        True
    """
    return _optimise(maximize=False, **locals())


def maximize(
    objective: Objective | Problem,
    space: Any = None,
    *,
    evaluations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    seed: int | None = None,
    args: Any = None,
    constraints: Objective | Sequence[Objective] | None = None,
    equalities: Objective | Sequence[Objective] | None = None,
    objectives: int | None = None,
    reference: Sequence[float] | None = None,
    vectorized: bool | None = None,
    initial: "Sequence[Any] | pd.DataFrame | str | Path | None" = None,
    algorithm: str | Method | None = None,
    topology: str | Topology | None = None,
    migration: str | Migration | None = None,
    callback: Callback | None = None,
    timeout: float | None = None,
    config: Mapping[str, Any] | None = None,
    config_dir: str | Path | None = None,
    **unknown: Never,
) -> Result:
    """Search `space` for the greatest value of `objective`.

    The arguments, the result and the errors are those of `minimize`.

    Example:
        >>> result = islands.maximize(lambda x: -abs(x[0] - 2), [(-5, 5)], evaluations=500)
        >>> round(result.best[0], 3)
        2.0
    """
    return _optimise(maximize=True, **locals())


def _optimise(callback: Callback | None, config_dir: str | Path | None, **arguments: Any) -> Result:
    return run(overrides_for(**arguments), config_dir=config_dir, callback=callback)
